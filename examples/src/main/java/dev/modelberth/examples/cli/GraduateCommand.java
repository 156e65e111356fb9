package dev.modelberth.examples.cli;

import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "graduate",
    description = "Merge an adapter that shares a base, and give it a server of its own.")
final class GraduateCommand extends RunCommand {
  @Parameters(paramLabel = "ID", description = "The submission.")
  private String id = "";

  @Override
  public Integer call() {
    try (Home home = Home.open(this)) {
      Optional<Release> unused = home.registerFor(id);
      return follow(home, home.submissions().graduate(id, "graduated from the command line"), true);
    }
  }
}
