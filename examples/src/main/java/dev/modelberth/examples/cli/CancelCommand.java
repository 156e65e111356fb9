package dev.modelberth.examples.cli;

import dev.modelberth.pipeline.Run;
import picocli.CommandLine.Command;

@Command(
    name = "cancel",
    description = "Cancel a run, on whichever host it is, and wait for its clean-up.")
final class CancelCommand extends StatusCommand {
  @Override
  String act(Home home, String id) {
    Run run = home.berth().run(id);
    home.registerFor(run.submissionId());
    run.cancel();
    run.await();
    return run.submissionId();
  }
}
