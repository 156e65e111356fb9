package dev.modelberth.examples.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "protect", description = "Keep every automatic action off a submission.")
final class ProtectCommand extends StatusCommand {
  @Option(names = "--off", description = "End the protection.")
  private boolean off;

  @Option(names = "--reason", paramLabel = "TEXT", description = "For the submission's history.")
  private String reason = "on request";

  @Override
  String act(Home home, String id) {
    if (off) {
      home.submissions().unprotect(id, reason);
    } else {
      home.submissions().protect(id, reason);
    }
    return id;
  }
}
