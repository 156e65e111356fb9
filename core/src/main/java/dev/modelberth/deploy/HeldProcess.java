package dev.modelberth.deploy;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A child process that has its pid and start time, but does not run its program until released.
 *
 * <p>It starts as a shell that waits for a line from us and then becomes the program. If this JVM
 * dies first, the pipe closes and the shell exits. So no server ever runs without a record.
 */
final class HeldProcess implements AutoCloseable {
  private static final Path SHELL = Path.of("/bin/sh");
  private static final String WAIT = "read -r line || exit 1; ";
  private static final String RUN = "exec \"$@\"";

  /** Out of reach of the terminal's Ctrl-C and hang-up. Here setsid does not fork. */
  private static final String DETACH =
      "trap '' HUP; command -v setsid >/dev/null && exec setsid \"$@\"; ";

  private final Process process;
  private boolean released;

  private HeldProcess(Process process) {
    this.process = process;
  }

  /** Without a POSIX shell the program runs at once. */
  static HeldProcess start(List<String> command, Path log, boolean detached) throws IOException {
    List<String> line = new ArrayList<>();
    if (Files.isExecutable(SHELL)) {
      String script = WAIT + (detached ? DETACH : "") + RUN;
      line.addAll(List.of(SHELL.toString(), "-c", script, "modelberth"));
    }
    line.addAll(command);
    ProcessBuilder builder =
        new ProcessBuilder(line).redirectErrorStream(true).redirectOutput(log.toFile());
    // llama-server reads options from these, which were set for some other server.
    builder
        .environment()
        .keySet()
        .removeIf(name -> name.startsWith("LLAMA_ARG_") || name.equals("LLAMA_API_KEY"));
    return new HeldProcess(builder.start());
  }

  Process process() {
    return process;
  }

  void release() throws IOException {
    try (OutputStream input = process.getOutputStream()) {
      input.write('\n');
    }
    released = true;
  }

  /** Ends the process unless it was released. */
  @Override
  public void close() {
    if (!released) {
      process.destroyForcibly();
    }
  }
}
