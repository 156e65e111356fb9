package dev.modelberth.examples.cli;

import dev.modelberth.submission.StoredSubmission;
import picocli.CommandLine.Parameters;

/** A command that does something to one submission, and prints the status that it leaves. */
abstract class StatusCommand extends Subcommand {
  @Parameters(paramLabel = "ID", description = "The submission.")
  private String id = "";

  /** Does it, and returns the submission's id. */
  abstract String act(Home home, String id);

  @Override
  public final Integer call() {
    try (Home home = Home.open(this)) {
      StoredSubmission stored = home.submissions().get(act(home, id));
      if (json()) {
        print(ListCommand.summary(stored));
      } else {
        out().println(stored.id() + " is " + ListCommand.status(stored));
      }
      return Exit.OK;
    }
  }
}
