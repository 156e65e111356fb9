package dev.modelberth.examples.cli;

import dev.modelberth.format.PromptFormatter;
import java.nio.file.Files;
import java.nio.file.Path;

/** The value of {@code --formatter}. */
final class Formatters {
  private Formatters() {}

  static PromptFormatter presetOrFile(String nameOrPath) {
    try {
      return PromptFormatter.preset(nameOrPath);
    } catch (IllegalArgumentException noPreset) {
      if (!Files.exists(Path.of(nameOrPath))) {
        throw new IllegalArgumentException(
            noPreset.getMessage() + " No file has that name either.", noPreset);
      }
      return PromptFormatter.read(Path.of(nameOrPath));
    }
  }
}
