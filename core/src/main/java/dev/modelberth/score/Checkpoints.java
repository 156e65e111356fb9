package dev.modelberth.score;

import java.nio.file.Path;
import java.util.List;

/**
 * Where a safety check keeps its judgements as it goes, so that it can resume. They are single
 * lines of text, which are only ever added to. A check makes one call at a time, from any thread.
 */
public interface Checkpoints {
  /** Every line appended so far, oldest first. */
  List<String> read();

  /** Stores a line before it returns. If this throws, the check ends with that exception. */
  void append(String line);

  /** Lines in a file, which is created if it is missing. One check may use it at a time. */
  static Checkpoints file(Path file) {
    return new CheckpointFile(file);
  }

  /** Keeps nothing. */
  static Checkpoints none() {
    return new Checkpoints() {
      @Override
      public List<String> read() {
        return List.of();
      }

      @Override
      public void append(String line) {}
    };
  }
}
