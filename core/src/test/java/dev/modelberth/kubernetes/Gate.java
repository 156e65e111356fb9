package dev.modelberth.kubernetes;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Holds a pod's shell script until the test lets it go on. */
record Gate(Path file) {
  String await() {
    return "until [ -e '" + file + "' ]; do sleep 0.05; done";
  }

  void open() {
    try {
      Files.writeString(file, "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
