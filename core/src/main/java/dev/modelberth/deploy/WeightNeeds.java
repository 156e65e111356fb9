package dev.modelberth.deploy;

import dev.modelberth.quantize.Recipe;
import java.util.Optional;

/**
 * What a deployer's hardware asks of a model's weights, before they are quantized.
 *
 * @param gpuCount the number of GPUs that each tensor is split across, at least 1
 * @param recipe a recipe to use in place of the pipeline's
 */
public record WeightNeeds(int gpuCount, Optional<Recipe> recipe) {
  /** Refuses a count below 1. */
  public WeightNeeds {
    if (gpuCount < 1) {
      throw new IllegalArgumentException("gpuCount must be at least 1, not " + gpuCount + ".");
    }
  }
}
