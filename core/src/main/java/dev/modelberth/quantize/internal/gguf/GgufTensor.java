package dev.modelberth.quantize.internal.gguf;

import dev.modelberth.source.internal.families.Role;
import dev.modelberth.source.internal.families.Tensor;
import java.util.List;

/** A tensor of a GGUF file, and where its values come from. */
sealed interface GgufTensor {
  String name();

  /** Innermost first, as GGUF lists them. */
  long[] dimensions();

  /**
   * Weights of the checkpoint.
   *
   * @param sources one tensor, or a layer's experts in order, whose rows follow one another
   * @param interleavedHead the head size if rows are reordered within each head, or else 0
   */
  record Copied(String name, List<Tensor> sources, int interleavedHead) implements GgufTensor {
    /** Stands for all the sources, which have one role, layer and shape. */
    Tensor first() {
      return sources.get(0);
    }

    @Override
    public long[] dimensions() {
      Tensor first = first();
      if (first.vector()) {
        return new long[] {first.columns()};
      }
      return first.expert() == Tensor.NONE
          ? new long[] {first.columns(), first.rows()}
          : new long[] {first.columns(), first.rows(), sources.size()};
    }

    /** Whether llama.cpp needs F32 here, whatever the recipe: norms, biases, routers, positions. */
    boolean staysF32() {
      Role role = first().role();
      return !(first().isProjection() || role == Role.EMBEDDING || role == Role.OUTPUT);
    }
  }

  /** An F32 vector that is derived from the config. */
  record Computed(String name, List<Float> values) implements GgufTensor {
    @Override
    public long[] dimensions() {
      return new long[] {values.size()};
    }
  }
}
