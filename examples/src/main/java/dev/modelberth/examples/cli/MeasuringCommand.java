package dev.modelberth.examples.cli;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.modelberth.stress.Progress;
import dev.modelberth.stress.Report;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that puts load on a server. Ctrl-C ends the load, and what was measured is printed. */
abstract class MeasuringCommand extends Subcommand {
  private static final int SECONDS_TO_SUM_UP = 30;

  @Mixin TrafficOptions traffic = new TrafficOptions();

  @Option(names = "--report", paramLabel = "FILE.html", description = "Also write a web page.")
  private @Nullable Path page;

  /** A result in each of its forms. */
  record Measured(String json, Report report, int exit) {}

  abstract Measured measure(Consumer<Progress> listener);

  @Override
  public final Integer call() throws IOException {
    if (page != null) {
      requireWritable(page);
    }
    Thread measuring = Thread.currentThread();
    CompletableFuture<Integer> exit = new CompletableFuture<>();
    Thread onSignal =
        new Thread(
            () -> {
              measuring.interrupt();
              // Only halt can still choose the exit code.
              Runtime.getRuntime()
                  .halt(
                      exit.completeOnTimeout(Exit.FAILED, SECONDS_TO_SUM_UP, TimeUnit.SECONDS)
                          .join());
            });
    Runtime.getRuntime().addShutdownHook(onSignal);
    try {
      exit.complete(show(measureWithProgress()));
      return exit.join();
    } finally {
      exit.complete(Exit.FAILED);
      try {
        Runtime.getRuntime().removeShutdownHook(onSignal);
      } catch (IllegalStateException e) {
        // The hook is running, and ends the process.
      }
    }
  }

  private Measured measureWithProgress() {
    try (ProgressBar bar = new ProgressBar(terminal())) {
      return measure(now -> bar.update(now.phase(), now.done(), now.total(), now.unit()));
    }
  }

  private int show(Measured measured) throws IOException {
    Thread.interrupted(); // Or else the page could not be written.
    if (json()) {
      print(new ObjectMapper().readTree(measured.json()));
    } else {
      out().print(measured.report().text());
    }
    if (page != null) {
      try {
        Path folder = page.toAbsolutePath().resolveSibling("");
        if (!Files.isDirectory(folder)) {
          Files.createDirectories(folder);
        }
        Files.writeString(page, measured.report().html());
        err().println("Wrote " + page);
      } catch (IOException e) {
        err().println("error: Can't write the report to " + page + ": " + e.getMessage());
        return Exit.FAILED;
      }
    }
    return measured.exit();
  }

  /** Before the load, which may take hours. */
  private static void requireWritable(Path file) {
    Path existing = file.toAbsolutePath();
    while (!Files.exists(existing) && existing.getParent() != null) {
      existing = existing.getParent();
    }
    boolean isFolder = Files.isDirectory(existing);
    String fault =
        Files.exists(file) ? (isFolder ? "a folder" : "") : (isFolder ? "" : "not a folder");
    if (!fault.isEmpty() || !Files.isWritable(existing)) {
      throw new IllegalArgumentException(
          "Can't write the report to "
              + file
              + ": "
              + existing
              + " is "
              + (fault.isEmpty() ? "read-only" : fault)
              + ".");
    }
  }
}
