package dev.modelberth.examples.cli;

import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "resume", description = "Continue a submission whose process was killed.")
final class ResumeCommand extends RunCommand {
  @Parameters(paramLabel = "ID", description = "The submission.")
  private String id = "";

  @Override
  public Integer call() {
    try (Home home = Home.open(this)) {
      Optional<Release> release = home.registerFor(home.berth().run(id).submissionId());
      return follow(home, home.berth().resume(id), release.map(Release::keep).orElse(true));
    }
  }
}
