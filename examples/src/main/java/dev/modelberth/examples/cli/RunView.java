package dev.modelberth.examples.cli;

import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.RunListener;
import dev.modelberth.pipeline.StageResult;

/** Shows runs as they go, on standard error. */
final class RunView implements RunListener, AutoCloseable {
  private final ProgressBar bar;

  RunView(Terminal terminal) {
    this.bar = new ProgressBar(terminal);
  }

  @Override
  public void onEvent(RunEvent event) {
    switch (event.type()) {
      case PROGRESS ->
          event
              .progress()
              .ifPresent(
                  progress ->
                      bar.update(
                          event.stage(), progress.done(), progress.total(), progress.unit()));
      case RUN_STARTED -> bar.println("run " + event.runId() + " started");
      // The result says why, once.
      case STAGE_ENDED ->
          event
              .result()
              .ifPresent(
                  stage ->
                      bar.println(
                          stage.outcome() == StageResult.Outcome.SKIPPED
                              ? stage.toString()
                              : new StageResult(
                                      stage.name(),
                                      stage.outcome(),
                                      stage.started(),
                                      stage.duration(),
                                      "")
                                  .toString()));
      case LOG -> {
        // A server's own output is stored, for the events command.
        if (!event.message().startsWith("| ")) {
          bar.println(event.toString());
        }
      }
      case RUN_RESUMED, RUN_SUSPENDED, WARNING, RESOURCE_LEAKED -> bar.println(event.toString());
      default -> {}
    }
  }

  void warn(String message) {
    bar.println("warning: " + message);
  }

  @Override
  public void close() {
    bar.close();
  }
}
