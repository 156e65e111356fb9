package dev.modelberth.examples.cli;

import picocli.CommandLine.Command;

@Command(name = "teardown", description = "Remove a submission's deployment.")
final class TeardownCommand extends StatusCommand {
  @Override
  String act(Home home, String id) {
    home.registerFor(id);
    home.submissions().teardown(id, "torn down on request");
    return id;
  }
}
