package dev.modelberth.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.fixtures.JavaProcess;
import java.nio.file.Files;
import java.nio.file.Path;

/** A program that has ended, and what it printed to either stream. */
public record Ran(int exit, String output) {
  /** Runs a main class in a JVM of its own, in that folder. */
  public static Ran main(Class<?> main, Path folder, String... arguments) throws Exception {
    return process(JavaProcess.of(main, arguments), folder);
  }

  public static Ran process(ProcessBuilder program, Path folder) throws Exception {
    Path output = Files.createTempFile(folder, "output", ".txt");
    Process process =
        program
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      return new Ran(process.waitFor(), Files.readString(output));
    } finally {
      process.destroy();
    }
  }

  /** The output of a program that must have succeeded. */
  public String succeeded() {
    assertThat(exit).as(output).isZero();
    return output;
  }
}
