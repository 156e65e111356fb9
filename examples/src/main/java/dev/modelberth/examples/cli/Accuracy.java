package dev.modelberth.examples.cli;

import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import dev.modelberth.Pipeline;
import dev.modelberth.deploy.Deployer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.store.ArtifactStore;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The stored form of {@link AccuracyOptions}.
 *
 * @param calibration the hash of a file in the home
 * @param reference the recipe of the fidelity check's reference
 */
@JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
record Accuracy(
    @Nullable String calibration, @Nullable String reference, @Nullable Double maxDivergence) {
  static Path calibrationFile(Path home, String hash) {
    return home.toAbsolutePath().resolve("pipelines").resolve(hash + ".imatrix");
  }

  Recipe calibrate(Recipe recipe, Path home) {
    return calibration == null ? recipe : recipe.calibration(calibrationFile(home, calibration));
  }

  void addCheck(Pipeline.Builder pipeline, ArtifactStore store, Deployer deployer) {
    if (reference == null) {
      return;
    }
    if (!deployer.needsArtifact()) {
      throw new IllegalArgumentException(
          "--fidelity deploys a reference, which an existing server can't do.");
    }
    pipeline.fidelity(
        Recipe.named(reference),
        store,
        deployer,
        check -> maxDivergence == null ? check : check.maxDivergence(maxDivergence));
  }
}
