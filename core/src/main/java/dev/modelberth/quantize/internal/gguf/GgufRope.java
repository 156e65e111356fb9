package dev.modelberth.quantize.internal.gguf;

import dev.modelberth.source.internal.config.ModelConfig;
import dev.modelberth.source.internal.config.Rope;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Rotary positions in GGUF. Left out or wrong, they load without an error and spoil the model. */
final class GgufRope {
  private GgufRope() {}

  /** Adds the keys, and returns the table of frequency divisors if the scaling needs one. */
  static Optional<GgufTensor> describe(ModelConfig config, String architecture, GgufMetadata keys) {
    Rope rope = config.rope();
    String prefix = architecture + ".rope.";
    boolean partial = rope.dimensions() != config.headDim();
    if (rope.dimensions() % 2 != 0 || (partial && !architecture.equals("glm4moe"))) {
      throw config.invalid(
          "rotates %d of a head's %d dimensions, which llama.cpp's %s can't"
              .formatted(rope.dimensions(), config.headDim(), architecture));
    }
    keys.putU32(prefix + "dimension_count", rope.dimensions());
    keys.putF32(prefix + "freq_base", rope.theta());
    // Dynamic scaling starts beyond the context length, where a server never goes.
    if (rope.type().equals("default") || rope.type().equals("dynamic")) {
      return Optional.empty();
    }
    if (rope.type().equals("llama3") && architecture.equals("llama")) {
      return Optional.of(new GgufTensor.Computed("rope_freqs.weight", llama3Divisors(rope)));
    }
    if (!rope.type().equals("linear") && !isPlainYarn(rope)) {
      throw config.invalid(
          "has %s rope scaling of a kind that GGUF can't express for %s"
              .formatted(rope.type(), architecture));
    }
    keys.putString(prefix + "scaling.type", rope.type());
    keys.putF32(prefix + "scaling.factor", rope.number("factor"));
    if (rope.type().equals("yarn")) {
      double original = rope.number("original_max_position_embeddings", config.contextLength());
      keys.putU32(prefix + "scaling.original_context_length", (int) original);
    }
    return Optional.empty();
  }

  private static boolean isPlainYarn(Rope rope) {
    return rope.type().equals("yarn")
        && rope.number("beta_fast", 32) == 32
        && rope.number("beta_slow", 1) == 1
        && rope.flag("truncate", true)
        && !rope.has("attention_factor")
        && !rope.has("mscale_all_dim");
  }

  /** Long waves are slowed by the factor, short ones are left, and those between are blended. */
  private static List<Float> llama3Divisors(Rope rope) {
    double factor = rope.number("factor");
    double low = rope.number("low_freq_factor");
    double high = rope.number("high_freq_factor");
    double context = rope.number("original_max_position_embeddings");
    List<Float> divisors = new ArrayList<>();
    for (int i = 0; i < rope.dimensions(); i += 2) {
      double wavelength =
          2 * Math.PI * StrictMath.pow(rope.theta(), (double) i / rope.dimensions());
      double turns = context / wavelength;
      double kept = turns <= low ? 0 : turns >= high ? 1 : (turns - low) / (high - low);
      divisors.add((float) (1 / ((1 - kept) / factor + kept)));
    }
    return divisors;
  }
}
