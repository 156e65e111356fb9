package dev.modelberth.quantize.internal.gguf;

import dev.modelberth.source.internal.config.ModelConfig;
import dev.modelberth.source.internal.config.Rope;
import dev.modelberth.source.internal.families.GgufProfile;
import java.util.ArrayList;
import java.util.List;

/** Rotary positions in GGUF. Left out or wrong, they load without an error and spoil the model. */
final class GgufRope {
  private GgufRope() {}

  /** Adds the keys, and returns the tables of frequency divisors that the scaling needs. */
  static List<GgufTensor> describe(ModelConfig config, GgufProfile profile, GgufMetadata keys) {
    String architecture = profile.name();
    Rope rope = config.rope();
    String prefix = architecture + ".rope.";
    if (rope.dimensions() % 2 != 0) {
      throw config.invalid(
          "rotates %d of a head's %d dimensions, which llama.cpp's %s can't"
              .formatted(rope.dimensions(), config.headDim(), architecture));
    }
    keys.putU32(prefix + "dimension_count", rope.dimensions());
    keys.putF32(prefix + "freq_base", rope.theta());
    // Dynamic scaling starts beyond the context length, where a server never goes.
    if (rope.type().equals("default") || rope.type().equals("dynamic")) {
      return List.of();
    }
    if (rope.overridesOriginalContext() && !rope.type().equals("linear")) {
      profile.corrections().add("original context");
    }
    if (rope.type().equals("longrope") && architecture.equals("phi3")) {
      int original = rope.originalContext();
      double factor =
          Math.max(1, rope.number("factor", (double) config.contextLength() / original));
      double usual = Math.sqrt(1 + StrictMath.log(factor) / StrictMath.log(original));
      keys.putU32(prefix + "scaling.original_context_length", original);
      keys.putF32(prefix + "scaling.attn_factor", rope.number("attention_factor", usual));
      profile.note(
          "With a context over %d tokens, llama.cpp uses LongRoPE's long factors for short texts too, where transformers doesn't."
              .formatted(original));
      return List.of(
          new GgufTensor.Computed("rope_factors_long.weight", rope.factors("long_factor")),
          new GgufTensor.Computed("rope_factors_short.weight", rope.factors("short_factor")));
    }
    if (rope.type().equals("llama3") && architecture.equals("llama")) {
      return List.of(new GgufTensor.Computed("rope_freqs.weight", llama3Divisors(rope)));
    }
    if (!rope.type().equals("linear") && !isPlainYarn(rope, architecture.equals("deepseek2"))) {
      throw config.invalid(
          "has %s rope scaling of a kind that GGUF can't express for %s"
              .formatted(rope.type(), architecture));
    }
    keys.putString(prefix + "scaling.type", rope.type());
    keys.putF32(prefix + "scaling.factor", rope.number("factor"));
    if (rope.type().equals("yarn")) {
      keys.putU32(prefix + "scaling.original_context_length", rope.originalContext());
      if (rope.has("mscale_all_dim")) {
        keys.putF32(prefix + "scaling.yarn_log_multiplier", 0.1 * rope.number("mscale_all_dim"));
      }
    }
    return List.of();
  }

  /**
   * DeepSeek moves the whole of YaRN's temperature into the softmax, where llama.cpp has it too.
   */
  private static boolean isPlainYarn(Rope rope, boolean deepSeek) {
    return rope.type().equals("yarn")
        && rope.number("beta_fast", 32) == 32
        && rope.number("beta_slow", 1) == 1
        && rope.flag("truncate", true)
        && !rope.has("attention_factor")
        && (deepSeek
            ? rope.number("mscale", 0) == 1 && rope.number("mscale_all_dim", 0) == 1
            : !rope.has("mscale_all_dim"));
  }

  /** Long waves are slowed by the factor, short ones are left, and those between are blended. */
  private static List<Float> llama3Divisors(Rope rope) {
    double factor = rope.number("factor");
    double low = rope.number("low_freq_factor");
    double high = rope.number("high_freq_factor");
    double context = rope.originalContext();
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
