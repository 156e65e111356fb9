package dev.modelberth.score;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * What a {@link Classifier} made of one text. Both maps are by label, in the model's order.
 *
 * @param probabilities each from 0 to 1. They add up to 1 unless the labels are independent
 * @param logits the model's raw outputs. Empty where the server classifies, and keeps them
 */
public record Classification(Map<String, Double> probabilities, Map<String, Double> logits) {
  public Classification {
    probabilities = Collections.unmodifiableMap(new LinkedHashMap<>(probabilities));
    logits = Collections.unmodifiableMap(new LinkedHashMap<>(logits));
  }

  /** The probability of a label. Throws {@link IllegalArgumentException} if there is no such. */
  public double probability(String label) {
    Double probability = probabilities.get(label);
    if (probability == null) {
      throw new IllegalArgumentException(
          "The classifier has no label " + label + ". It has " + probabilities.keySet() + ".");
    }
    return probability;
  }
}
