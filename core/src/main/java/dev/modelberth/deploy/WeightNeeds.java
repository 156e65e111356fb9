package dev.modelberth.deploy;

import java.util.Optional;

/**
 * What a deployer's hardware asks of a model's weights, before they are quantized.
 *
 * @param gpuCount the number of GPUs that each tensor is split across, at least 1
 * @param recipeJson a recipe to use in place of the pipeline's, as {@code Recipe.toJson()} gives it
 */
public record WeightNeeds(int gpuCount, Optional<String> recipeJson) {
  /** Refuses a count below 1. */
  public WeightNeeds {
    if (gpuCount < 1) {
      throw new IllegalArgumentException("gpuCount must be at least 1, not " + gpuCount + ".");
    }
  }
}
