package dev.modelberth.kubernetes.internal.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Turns overlapping readings of a timestamped log into lines that each come once.
 *
 * <p>A reading can only start at a whole second, and standard output and error are stamped apart,
 * so stamps repeat and can step back. The cursor therefore starts each reading a little early, and
 * skips exactly those lines that it remembers from that stretch.
 */
final class LogCursor {
  static final int MAX_LINE_BYTES = 16 << 10;

  private record Mark(Instant time, int textHash) {}

  private final Consumer<String> lines;
  private final Deque<Mark> recent = new ArrayDeque<>();
  private final Map<Mark, Integer> toSkip = new HashMap<>();
  private final ByteArrayOutputStream partial = new ByteArrayOutputStream();
  private Instant restartAt = Instant.MIN;
  private String lastLeftOver = "";
  private boolean advanced;

  LogCursor(Consumer<String> lines) {
    this.lines = lines;
  }

  /** Prepares for another reading, and returns the time to ask for. Empty means from the start. */
  Optional<Instant> rewind() {
    lastLeftOver = partial.toString(UTF_8);
    partial.reset();
    advanced = false;
    toSkip.clear();
    recent.stream()
        .filter(mark -> !mark.time().isBefore(restartAt))
        .forEach(mark -> toSkip.merge(mark, 1, Integer::sum));
    return recent.isEmpty() ? Optional.empty() : Optional.of(restartAt);
  }

  void accept(byte[] bytes) {
    int start = 0;
    for (int i = 0; i < bytes.length; i++) {
      if (bytes[i] == '\n') {
        append(bytes, start, i);
        endLine();
        start = i + 1;
      }
    }
    append(bytes, start, bytes.length);
  }

  /** Whether this reading has brought a new line. */
  boolean advanced() {
    return advanced;
  }

  /**
   * Whether this reading, which has ended, got as far as the last and no further. A last line
   * without a line break is then taken, as two readings agree that it was not cut.
   */
  boolean confirmsEnd() {
    boolean cutShort = !recent.isEmpty() && toSkip.containsKey(recent.getLast());
    if (advanced || cutShort || !partial.toString(UTF_8).equals(lastLeftOver)) {
      return false;
    }
    endLine();
    return true;
  }

  private void append(byte[] bytes, int from, int to) {
    partial.write(bytes, from, Math.min(to - from, MAX_LINE_BYTES - partial.size()));
  }

  private void endLine() {
    String line = partial.toString(UTF_8);
    partial.reset();
    int space = line.indexOf(' ');
    Instant time;
    try {
      time = Instant.parse(space < 0 ? line : line.substring(0, space));
    } catch (DateTimeParseException e) {
      return; // Not the container's: a kubelet writes its own errors into the stream, unstamped.
    }
    String text = space < 0 ? "" : line.substring(space + 1);
    Mark mark = new Mark(time, text.hashCode());
    if (toSkip.containsKey(mark)) {
      toSkip.computeIfPresent(mark, (same, count) -> count == 1 ? null : count - 1);
      return;
    }
    remember(mark);
    advanced = true;
    lines.accept(text.endsWith("\r") ? text.substring(0, text.length() - 1) : text);
  }

  private void remember(Mark mark) {
    recent.addLast(mark);
    Instant second = mark.time().truncatedTo(ChronoUnit.SECONDS).minusSeconds(1);
    restartAt = second.isAfter(restartAt) ? second : restartAt;
    while (recent.size() > 1 && recent.getFirst().time().isBefore(restartAt)) {
      recent.removeFirst();
    }
  }
}
