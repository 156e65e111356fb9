package dev.modelberth.examples.cli;

import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.ModelSource;
import dev.modelberth.submission.Submission;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Which model a command works on. */
final class ModelOptions {
  @Parameters(
      paramLabel = "REPO_OR_FOLDER",
      description = "A model or an adapter: a Hub repository or a folder.")
  private String repository = "";

  @Option(names = "--revision", paramLabel = "REV", description = "A branch, tag or commit.")
  private @Nullable String revision;

  @Option(
      names = "--base",
      paramLabel = "REPO_OR_FOLDER",
      description = "An adapter's base. Default: the one that its config names.")
  private @Nullable String base;

  ModelSnapshot resolve(ModelSource source) {
    ModelSnapshot snapshot = source.resolve(repository, revision);
    return base == null
        ? source.withBase(snapshot)
        : source.withBase(snapshot, source.resolve(base));
  }

  Submission.Builder submission() {
    Submission.Builder submission = Submission.of(absolute(repository));
    if (revision != null) {
      submission.revision(revision);
    }
    if (base != null) {
      submission.base(absolute(base));
    }
    return submission;
  }

  /** A folder must still be found when the run is resumed from another. */
  private static String absolute(String name) {
    Path folder = Path.of(name);
    return !name.isBlank() && Files.isDirectory(folder)
        ? folder.toAbsolutePath().normalize().toString()
        : name;
  }
}
