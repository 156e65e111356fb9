package dev.modelberth.score;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Checkpoints in a file. A line counts once its line feed is written, so a kill can't tear one. */
record CheckpointFile(Path file) implements Checkpoints {
  @Override
  public List<String> read() {
    try {
      if (!Files.exists(file)) {
        return List.of();
      }
      String text = new String(Files.readAllBytes(file), UTF_8);
      int end = text.lastIndexOf('\n') + 1;
      // A file of one unfinished line may be someone else's. The check then refuses it.
      return (end == 0 ? text : text.substring(0, end)).lines().toList();
    } catch (IOException e) {
      throw new UncheckedIOException("Could not read the checkpoints in " + file + ": " + e, e);
    }
  }

  @Override
  public void append(String line) {
    // Not a FileChannel, which an interrupt would close halfway through a line.
    try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
      long end = endOfLastLine(out);
      out.setLength(end);
      out.seek(end);
      out.write((line + "\n").getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException("Could not write a checkpoint to " + file + ": " + e, e);
    }
  }

  private static long endOfLastLine(RandomAccessFile in) throws IOException {
    for (long end = in.length(); end > 0; end--) {
      in.seek(end - 1);
      if (in.read() == '\n') {
        return end;
      }
    }
    return 0;
  }
}
