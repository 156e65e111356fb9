package dev.modelberth.examples;

import java.nio.file.Path;
import java.util.List;

/** Finds the llama-servers that a test's commands started, by the test's own folder. */
public final class Servers {
  private Servers() {}

  public static List<ProcessHandle> under(Path folder) {
    return ProcessHandle.allProcesses()
        .filter(
            process ->
                process
                    .info()
                    .commandLine()
                    .filter(
                        line -> line.contains("llama-server") && line.contains(folder.toString()))
                    .isPresent())
        .toList();
  }
}
