package dev.modelberth.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;

/** Reads the lines that a server adds to its log, and keeps the last few. */
final class LogFollower {
  private static final int TAIL_LINES = 10;
  private static final int MAX_LINE_LENGTH = 400;

  /** Of a longer backlog, such as an adopted server's, only the end is read. */
  private static final int MAX_BACKLOG_BYTES = 256 << 10;

  private final Path log;
  private final Consumer<String> listener;
  private final Deque<String> tail = new ArrayDeque<>();
  private long position;

  LogFollower(Path log, Consumer<String> listener) {
    this.log = log;
    this.listener = listener;
  }

  /** Passes on the lines that were completed since the last call. */
  void poll() {
    read(false);
  }

  /** The last lines, an unfinished one included. */
  List<String> tail() {
    read(true);
    return List.copyOf(tail);
  }

  private void read(boolean toTheEnd) {
    byte[] bytes;
    try (RandomAccessFile file = new RandomAccessFile(log.toFile(), "r")) {
      long length = file.length();
      position = Math.min(length, Math.max(position, length - MAX_BACKLOG_BYTES));
      bytes = new byte[(int) (length - position)];
      file.seek(position);
      file.readFully(bytes);
    } catch (IOException removedMeanwhile) {
      return;
    }
    int end = bytes.length;
    while (!toTheEnd && end > 0 && bytes[end - 1] != '\n') {
      end--;
    }
    position += end;
    new String(bytes, 0, end, UTF_8).lines().filter(line -> !line.isBlank()).forEach(this::accept);
  }

  private void accept(String line) {
    listener.accept(line);
    tail.addLast(line.length() > MAX_LINE_LENGTH ? line.substring(0, MAX_LINE_LENGTH) : line);
    if (tail.size() > TAIL_LINES) {
      tail.removeFirst();
    }
  }
}
