package dev.modelberth.source.internal.adapter;

import dev.modelberth.source.internal.families.Tensor;

/**
 * What an adapter adds to one projection: the product of B and A. B has the scale in it, since
 * engines differ in which of peft's ways to set one they read.
 *
 * @param module the projection, as the base's artifact names it
 */
public record LowRankFactors(String module, Tensor a, Tensor b) {
  public int rank() {
    return a.rows();
  }
}
