package dev.modelberth.kubernetes.internal;

import dev.modelberth.quantize.Recipe;
import dev.modelberth.quantize.internal.imatrix.ImatrixArtifact;
import dev.modelberth.quantize.internal.imatrix.ImatrixFile;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import java.nio.file.Path;
import java.util.Map;

/** Takes a recipe's calibration from the host to an upload Job's pods, through their store. */
public final class JobCalibration {
  private JobCalibration() {}

  /** Stores the file under its hash, if the recipe has one. */
  public static void send(Recipe recipe, ArtifactStore store) {
    recipe
        .calibration()
        .ifPresent(
            path -> {
              ImatrixFile file = ImatrixFile.open(path);
              if (!recipe.calibrationHash().orElseThrow().equals(file.sha256())) {
                throw file.changed();
              }
              ImatrixArtifact.store(file, id(file.sha256()), Map.of(), store);
            });
  }

  /** The recipe with its file, which is fetched into the folder. */
  public static Recipe receive(Recipe recipe, ArtifactStore store, Path folder) {
    if (recipe.calibrationHash().isEmpty()) {
      return recipe;
    }
    String id = id(recipe.calibrationHash().get());
    Artifact sent =
        Artifacts.in(store)
            .find(id)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "The host's calibration is missing from %s. Submit the model again."
                            .formatted(Artifacts.in(store).location(id))));
    return recipe.calibration(ImatrixArtifact.fetch(sent, store, folder));
  }

  private static String id(String sha256) {
    return "imatrix-" + sha256.substring(0, 20);
  }
}
