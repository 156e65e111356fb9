package dev.modelberth.calibration;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.modelberth.internal.base.Threads;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs llama.cpp's {@code llama-imatrix} as a child process, which ends with the call. */
record LlamaImatrix(Path executable, List<String> arguments) {
  private static final String TEXT = "conversations.txt";
  private static final int LINES_KEPT = 12;
  private static final Pattern CHUNKS = Pattern.compile("computing over (\\d{1,9}) chunks");

  /** How it tells of a finished chunk: by its number, and the perplexity so far. */
  private static final Pattern CHUNK_DONE = Pattern.compile("\\[(\\d{1,9})][\\w.+-]+");

  /**
   * Writes {@link Calibrator#FILE} in the folder.
   *
   * @param progress hears how many chunks of how many are done, on this thread
   * @return how many chunks it measured
   */
  int run(
      Path model,
      String text,
      int chunkTokens,
      int mostChunks,
      Path folder,
      BiConsumer<Integer, Integer> progress)
      throws IOException, InterruptedException {
    Files.writeString(folder.resolve(TEXT), text);
    // The text's name goes into the result, so it is given without its folder.
    List<String> command =
        new ArrayList<>(List.of(executable.toString(), "--model", model.toString()));
    command.addAll(List.of("--file", TEXT, "--output", Calibrator.FILE, "--output-format", "gguf"));
    command.addAll(List.of("--parse-special", "--no-escape", "--process-output", "--offline"));
    command.addAll(List.of("--ctx-size", "" + chunkTokens, "--batch-size", "" + chunkTokens));
    command.addAll(List.of("--chunks", "" + mostChunks, "--output-frequency", "" + mostChunks));
    command.addAll(arguments);
    Process process =
        new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true).start();
    BlockingQueue<Optional<String>> output = new LinkedBlockingQueue<>();
    Thread reader = new Thread(() -> read(process, output), "modelberth-imatrix");
    reader.start();
    try {
      return follow(process, output, progress);
    } finally {
      process.destroyForcibly().onExit().join();
      Threads.join(reader);
    }
  }

  private int follow(
      Process process,
      BlockingQueue<Optional<String>> output,
      BiConsumer<Integer, Integer> progress)
      throws InterruptedException {
    Deque<String> last = new ArrayDeque<>();
    int chunks = 0;
    for (Optional<String> next = output.take(); next.isPresent(); next = output.take()) {
      Matcher planned = CHUNKS.matcher(next.get());
      Matcher done = CHUNK_DONE.matcher(next.get());
      if (planned.find()) {
        chunks = Integer.parseInt(planned.group(1));
        progress.accept(0, chunks);
      } else if (done.find()) {
        progress.accept(Integer.parseInt(done.group(1)), chunks);
      } else if (!next.get().isBlank()
          && last.add(next.get().strip())
          && last.size() > LINES_KEPT) {
        last.remove();
      }
    }
    int code = process.waitFor();
    if (code != 0 || chunks == 0) {
      throw new CalibrationException(
          "%s exited with code %d%s. Its last lines:\n%s"
              .formatted(
                  executable.getFileName(),
                  code,
                  code == 0 ? " and measured nothing" : "",
                  String.join("\n", last)),
          null);
    }
    return chunks;
  }

  /** Passes on each line, and each report of a chunk, since those share a line. Empty ends it. */
  private static void read(Process process, BlockingQueue<Optional<String>> output) {
    try (Reader in = process.inputReader(UTF_8)) {
      StringBuilder piece = new StringBuilder();
      for (int c; (c = in.read()) >= 0; ) {
        if (c == '\n' || (c == ',' && CHUNK_DONE.matcher(piece).find())) {
          output.add(Optional.of(piece.toString()));
          piece.setLength(0);
        } else {
          piece.append((char) c);
        }
      }
      output.add(Optional.of(piece.toString()));
    } catch (IOException e) {
      output.add(Optional.of("Its output could not be read: " + e));
    } finally {
      output.add(Optional.empty());
    }
  }
}
