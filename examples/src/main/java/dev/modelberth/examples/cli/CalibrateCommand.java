package dev.modelberth.examples.cli;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.calibration.CalibrationPlan;
import dev.modelberth.calibration.Calibrator;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.score.ConversationSet;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Makes an imatrix file, which the home keeps for the next time. */
@Command(
    name = "calibrate",
    description = "Measure a model's activations on conversations, for --calibration.",
    sortOptions = false)
final class CalibrateCommand extends Subcommand {
  @Mixin private ModelOptions model = new ModelOptions();

  @Option(
      names = "--to",
      required = true,
      paramLabel = "FILE",
      description = "The imatrix file to write.")
  private Path to = Path.of("");

  @Option(
      names = "--conversations",
      paramLabel = "FILE",
      description = "JSON Lines, one conversation a line. Default: a built-in set")
  private @Nullable Path conversations;

  @Option(
      names = "--formatter",
      paramLabel = "F",
      description =
          "model, a preset or a file. Default: chatml, or the model's own template if that is another")
  private @Nullable String formatter;

  @Option(names = "--tokens", paramLabel = "N", description = "The most to measure. Default: 16384")
  private @Nullable Integer tokens;

  @Option(
      names = "--max-input-tokens",
      paramLabel = "N",
      description = "What each conversation is cut to. Default: 1024")
  private int maxInputTokens = 1024;

  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "For llama-imatrix. Default: every core.")
  private int threads = Runtime.getRuntime().availableProcessors();

  @Override
  public Integer call() throws InterruptedException {
    Path target = target();
    try (ProgressBar bar = new ProgressBar(terminal());
        ArtifactStore store = ArtifactStore.folder(home().resolve("artifacts"));
        ModelSource source = ModelSource.localOrHub(home().resolve("cache"))) {
      Calibrator calibrator =
          options()
              .progress((done, total, unit) -> bar.update("calibrate", done, total, unit))
              .build();
      store.check();
      CalibrationPlan plan = calibrator.plan(model.resolve(source));
      plan.warnings().forEach(warning -> bar.println("note: " + warning));
      Path work = home().resolve("calibration");
      Quantizer.Result result = calibrator.run(plan, store, work);
      copy(Calibrator.file(result.artifact(), store, work), target);
      bar.close();
      show(plan, result, target);
    }
    return Exit.OK;
  }

  /** Checked first, since the work takes minutes. */
  private Path target() {
    Path target = to.toAbsolutePath().normalize();
    if (Files.isDirectory(target)) {
      throw new IllegalArgumentException("--to takes a file, and " + target + " is a folder.");
    }
    try {
      Files.createDirectories(target.getParent());
    } catch (IOException e) {
      throw new IllegalArgumentException("Can't make the folder of " + target + ": " + e, e);
    }
    return target;
  }

  private Calibrator.Builder options() {
    if (threads < 1) {
      throw new IllegalArgumentException("Threads must be at least 1, not " + threads + ".");
    }
    Calibrator.Builder options =
        Calibrator.builder().maxInputTokens(maxInputTokens).arguments("--threads", "" + threads);
    if (conversations != null) {
      options.conversations(ConversationSet.read(conversations));
    }
    if (formatter != null) {
      options.formatter(Formatters.presetOrFile(formatter));
    }
    return tokens == null ? options : options.tokens(tokens);
  }

  /** The target is whole, or as it was. */
  static void copy(Path file, Path target) {
    Path partial = target.resolveSibling("." + UUID.randomUUID() + ".partial");
    try {
      Files.createDirectories(target.getParent());
      try {
        Files.move(Files.copy(file, partial), target, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(partial);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Can't write " + target + ": " + e, e);
    }
  }

  private void show(CalibrationPlan plan, Quantizer.Result result, Path target) {
    Artifact made = result.artifact();
    if (json()) {
      ObjectNode json =
          object()
              .put("location", target.toString())
              .put("tokens", Long.parseLong(requireNonNull(made.facts().get("tokens"))))
              .put("sha256", made.files().get(0).sha256())
              .put("reused", result.reused());
      plan.warnings().forEach(json.putArray("warnings")::add);
      print(json);
    } else {
      out().println((result.reused() ? "Reused " : "Measured ") + plan);
      out().println("Stored in " + target);
    }
  }
}
