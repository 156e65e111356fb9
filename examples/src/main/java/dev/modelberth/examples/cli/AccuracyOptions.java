package dev.modelberth.examples.cli;

import dev.modelberth.quantize.Recipe;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code submit} that make its weights more accurate, or check that they are. */
final class AccuracyOptions {
  @Option(
      names = "--calibration",
      paramLabel = "FILE",
      description =
          "An imatrix of the model or its base, for w4a16, q4_k_m or q4_0. See calibrate.")
  private @Nullable Path calibration;

  @Option(
      names = "--fidelity",
      paramLabel = "R",
      description = "Compare the model with itself in this recipe, such as bf16.")
  private @Nullable String reference;

  @Option(
      names = "--max-kl",
      paramLabel = "NATS",
      description = "The most KL divergence that --fidelity passes. Default: 0.1")
  private @Nullable Double maxDivergence;

  /**
   * Null if none was given. A calibration is copied into the home, where a resumed run finds it.
   */
  @Nullable Accuracy chosen(Recipe recipe, Path home) {
    if (maxDivergence != null && reference == null) {
      throw new IllegalArgumentException(
          "--max-kl needs --fidelity, which names the recipe to compare with.");
    }
    if (calibration == null) {
      return reference == null ? null : new Accuracy(null, reference, maxDivergence);
    }
    String hash = recipe.calibration(calibration).calibrationHash().orElseThrow();
    Path copy = Accuracy.calibrationFile(home, hash);
    if (!Files.exists(copy)) {
      CalibrateCommand.copy(calibration, copy);
    }
    return new Accuracy(hash, reference, maxDivergence);
  }
}
