package dev.modelberth.quantize.internal.safetensors;

import dev.modelberth.quantize.Recipe;
import dev.modelberth.quantize.internal.layout.Scheme;
import dev.modelberth.source.internal.families.Role;
import dev.modelberth.source.internal.families.Tensor;
import java.util.List;
import java.util.Optional;

/**
 * How vLLM splits a model's matrices among GPUs, and what that asks of a group size. It cuts the
 * columns of o_proj and down_proj, and the rows of the rest. No group may span two GPUs.
 */
record TensorParallel(String architecture, int gpus) {
  /** The fast kernel, Marlin, works in tiles of this many columns of a dense matrix. */
  private static final int MARLIN_COLUMNS = 128;

  private static final int MARLIN_EXPERT_COLUMNS = 64;

  /**
   * The columns of a kind of matrix.
   *
   * @param owner whose they are, for a message
   */
  record Width(String owner, int columns, boolean split, boolean expert) {
    static Width of(Tensor matrix) {
      Role role = matrix.role();
      String name = matrix.module().substring(matrix.module().lastIndexOf('.') + 1);
      boolean expert = matrix.expert() != Tensor.NONE;
      boolean split =
          switch (role) {
            case ATTENTION_OUTPUT, DOWN, SHARED_DOWN, EXPERT_DOWN -> true;
            default -> false;
          };
      return new Width(expert ? "an expert's" : name + "'s", matrix.columns(), split, expert);
    }
  }

  void requireWholeHeads(Recipe recipe, int heads, int keyValueHeads) {
    if (heads % gpus != 0) {
      throw refusal(recipe.name(), "they can't share its " + heads + " attention heads evenly.");
    }
    if (keyValueHeads % gpus != 0 && gpus % keyValueHeads != 0) {
      throw refusal(
          recipe.name(), "they can't share its " + keyValueHeads + " key-value heads evenly.");
    }
  }

  boolean fits(Width width, int groupSize) {
    return width.columns % (groupSize * (width.split ? gpus : 1)) == 0;
  }

  /** The largest group size that fits every width. */
  Optional<Integer> largestGroup(List<Width> widths) {
    return Scheme.GROUP_SIZES.stream().filter(size -> misfit(widths, size).isEmpty()).findFirst();
  }

  /** Refuses a group size that doesn't fit every width, and says which would. */
  void require(String recipe, int groupSize, List<Width> widths) {
    Optional<Width> misfit = misfit(widths, groupSize);
    if (misfit.isPresent()) {
      String advice =
          largestGroup(widths)
              .map(size -> "Use groupSize(" + size + ").")
              .orElse("No group size fits: use " + (gpus > 1 ? "fewer GPUs, or fp8." : "fp8."));
      throw refusal(
          recipe + " with group size " + groupSize, describe(misfit.get()) + ". " + advice);
    }
  }

  /** A warning, if some width misses the tiles of vLLM's fastest kernel. */
  Optional<String> slowKernel(List<Width> widths) {
    return widths.stream()
        .filter(
            width ->
                !fits(width, width.expert && width.split ? MARLIN_EXPERT_COLUMNS : MARLIN_COLUMNS))
        .findFirst()
        .map(
            width ->
                "The shapes miss the tiles of vLLM's Marlin kernel (%s), so it must pad them or use a slower one."
                    .formatted(describe(width)));
  }

  String describe(Width width) {
    if (!width.split || gpus == 1) {
      return "%s rows have %d columns".formatted(width.owner, width.columns);
    }
    return width.columns % gpus == 0
        ? "each GPU gets %d of %s %d columns"
            .formatted(width.columns / gpus, width.owner, width.columns)
        : "they can't share %s %d columns evenly".formatted(width.owner, width.columns);
  }

  private Optional<Width> misfit(List<Width> widths, int groupSize) {
    return widths.stream().filter(width -> !fits(width, groupSize)).findFirst();
  }

  IllegalArgumentException refusal(String recipe, String reason) {
    String where = gpus == 1 ? "" : " on " + gpus + " GPUs";
    return new IllegalArgumentException(
        "%s can't serve %s%s: %s".formatted(recipe, architecture, where, reason));
  }
}
