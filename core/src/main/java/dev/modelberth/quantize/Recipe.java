package dev.modelberth.quantize;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.Json;
import dev.modelberth.internal.base.Versions;
import dev.modelberth.quantize.internal.layout.Scheme;
import dev.modelberth.store.ArtifactFormat;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * How to store a model's weights. No recipe needs a GPU or calibration data.
 *
 * <p>Immutable: each option returns a new recipe, as in {@code Recipe.w4a16().groupSize(64)}. An
 * option that doesn't apply to the recipe throws {@link IllegalArgumentException}.
 */
public final class Recipe {
  private static final int VERSION = 1;
  private static final long DEFAULT_SHARD_BYTES = 4_000_000_000L;

  private final Options options;

  /** A group size of 0 is still to be chosen. */
  private record Options(
      Scheme scheme,
      int groupSize,
      boolean signedScale,
      boolean folding,
      long shardSize,
      boolean preferExisting) {}

  private Recipe(
      Scheme scheme, int group, boolean signed, boolean folding, long shard, boolean existing) {
    options = new Options(scheme, group, signed, folding, shard, existing);
  }

  private static Recipe of(Scheme scheme) {
    boolean tuned = scheme == Scheme.W4A16;
    return new Recipe(scheme, 0, tuned, tuned, DEFAULT_SHARD_BYTES, false);
  }

  /** 4-bit weights for vLLM, with a {@linkplain #signedScale signed scale} and {@link #folding}. */
  public static Recipe w4a16() {
    return of(Scheme.W4A16);
  }

  /** 8-bit integer weights for vLLM. */
  public static Recipe w8a16() {
    return of(Scheme.W8A16);
  }

  /** 8-bit float weights for vLLM, which quantizes the activations as it runs. */
  public static Recipe fp8() {
    return of(Scheme.FP8);
  }

  /** Unquantized GGUF, for llama.cpp. */
  public static Recipe bf16() {
    return of(Scheme.BF16);
  }

  /** llama.cpp's {@code q8_0}: 8.5 bits a weight, and close to lossless. */
  public static Recipe q8() {
    return of(Scheme.Q8_0);
  }

  /** llama.cpp's {@code q4_0}: about 4.5 bits a weight. */
  public static Recipe q4() {
    return of(Scheme.Q4_0);
  }

  /** llama.cpp's {@code q4_k_m}: about 4.9 bits a weight, with far less loss than {@link #q4}. */
  public static Recipe q4km() {
    return of(Scheme.Q4_K_M);
  }

  /** Copies safetensors weights of any architecture, such as ones quantized elsewhere. */
  public static Recipe asIs() {
    return of(Scheme.AS_IS);
  }

  /** The names that {@link #named} takes. */
  public static List<String> names() {
    return Arrays.stream(Scheme.values()).map(scheme -> scheme.label).toList();
  }

  /** The recipe of that name, in any case, with hyphens or underscores. */
  public static Recipe named(String name) {
    String wanted = name.strip().toUpperCase(Locale.ROOT).replace('-', '_');
    for (Scheme scheme : Scheme.values()) {
      if (scheme.name().equals(wanted)) {
        return of(scheme);
      }
    }
    throw new IllegalArgumentException(
        "No recipe is named '%s'. Use one of: %s.".formatted(name, String.join(", ", names())));
  }

  /** The name, such as {@code w4a16}. */
  public String name() {
    return scheme().label;
  }

  /**
   * The format that it writes. {@link #asIs} says {@code SAFETENSORS}; only a {@linkplain
   * QuantizationPlan#format plan} knows if the source is compressed-tensors.
   */
  public ArtifactFormat format() {
    if (scheme() == Scheme.AS_IS) {
      return ArtifactFormat.SAFETENSORS;
    }
    return scheme().isCompressedTensors() ? ArtifactFormat.COMPRESSED_TENSORS : ArtifactFormat.GGUF;
  }

  /** How many weights share a scale, if that is fixed. */
  public OptionalInt groupSize() {
    return options.groupSize == 0 ? OptionalInt.empty() : OptionalInt.of(options.groupSize);
  }

  /**
   * Fixes how many weights share a scale: 32, 64 or 128. Smaller is more accurate and a little
   * larger. By default a plan takes the largest that the model's shapes and the GPU count allow.
   */
  public Recipe groupSize(int size) {
    require(scheme().hasGroups(), "A group size", "w4a16 and w8a16");
    if (!Scheme.GROUP_SIZES.contains(size)) {
      throw new IllegalArgumentException(
          "vLLM takes a group size of 32, 64 or 128, not " + size + ".");
    }
    return new Recipe(scheme(), size, signedScale(), folding(), shardSize(), prefersExisting());
  }

  /** Whether scales may be negative. */
  public boolean signedScale() {
    return options.signedScale;
  }

  /**
   * Whether to put each group's extreme weight exactly on the lowest level, which makes half of the
   * scales negative. Turn it off for a vLLM that runs with {@code VLLM_MARLIN_INPUT_DTYPE=int8}.
   */
  public Recipe signedScale(boolean on) {
    require(scheme().hasGroups(), "The choice of scale", "w4a16 and w8a16");
    return new Recipe(scheme(), options.groupSize, on, folding(), shardSize(), prefersExisting());
  }

  /** Whether columns are rescaled. */
  public boolean folding() {
    return options.folding;
  }

  /**
   * Whether to even out the columns of each matrix before rounding, and fold the inverse into the
   * norm or matrix that feeds it. The model computes the same function, and rounding loses less.
   */
  public Recipe folding(boolean on) {
    require(scheme().hasGroups(), "Folding", "w4a16 and w8a16");
    return new Recipe(
        scheme(), options.groupSize, signedScale(), on, shardSize(), prefersExisting());
  }

  /** Plain rounding, as llm-compressor does it: no signed scale and no folding. */
  public Recipe plain() {
    require(scheme().hasGroups(), "The plain rule", "w4a16 and w8a16");
    return signedScale(false).folding(false);
  }

  /** The most bytes of tensors in one safetensors file. */
  public long shardSize() {
    return options.shardSize;
  }

  /**
   * Sets the most bytes of tensors in one file, 4 GB by default; a larger tensor gets a file of its
   * own. Files are what pods share and what an interrupted upload keeps.
   */
  public Recipe shardSize(long bytes) {
    require(scheme().isCompressedTensors(), "A shard size", "w4a16, w8a16 and fp8");
    if (bytes < 1) {
      throw new IllegalArgumentException("The shard size must be positive, not " + bytes + ".");
    }
    return new Recipe(
        scheme(), options.groupSize, signedScale(), folding(), bytes, prefersExisting());
  }

  /** Whether a published {@code <repository>-W4A16} is taken in place of quantizing. */
  public boolean prefersExisting() {
    return options.preferExisting;
  }

  /**
   * Whether to copy {@code <repository>-W4A16}, where that exists and fits, in place of quantizing.
   * Nothing proves that its weights came from the repository, so this trusts their common owner.
   */
  public Recipe preferExisting(boolean on) {
    require(scheme() == Scheme.W4A16, "Preferring an existing repository", "w4a16");
    return new Recipe(scheme(), options.groupSize, signedScale(), folding(), shardSize(), on);
  }

  /** Versioned JSON, which {@link #parse} reads. */
  public String toJson() {
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    json.put("version", VERSION).put("name", name());
    groupSize().ifPresent(size -> json.put("group_size", size));
    if (scheme().hasGroups()) {
      json.put("signed_scale", signedScale()).put("folding", folding());
    }
    if (scheme().isCompressedTensors()) {
      json.put("shard_size", shardSize());
    }
    if (prefersExisting()) {
      json.put("prefer_existing", true);
    }
    return json.toString();
  }

  /** Reads {@link #toJson}. Only {@code name} is required, and an unknown key is refused. */
  public static Recipe parse(String text) {
    JsonNode json = Json.parse("The recipe", text);
    Versions.require("The recipe", json.path("version").asInt(VERSION), VERSION);
    Recipe recipe = named(json.path("name").asText());
    for (Map.Entry<String, JsonNode> option : json.properties()) {
      recipe = recipe.with(option.getKey(), option.getValue());
    }
    return recipe;
  }

  private Recipe with(String key, JsonNode value) {
    return switch (key) {
      case "version", "name" -> this;
      case "group_size" -> groupSize(typed(key, value, value.isInt()).intValue());
      case "shard_size" -> shardSize(typed(key, value, value.isInt() || value.isLong()).asLong());
      case "signed_scale" -> signedScale(typed(key, value, value.isBoolean()).booleanValue());
      case "folding" -> folding(typed(key, value, value.isBoolean()).booleanValue());
      case "prefer_existing" -> preferExisting(typed(key, value, value.isBoolean()).booleanValue());
      default -> throw new IllegalArgumentException("A recipe has no option '" + key + "'.");
    };
  }

  private static JsonNode typed(String key, JsonNode value, boolean fits) {
    if (!fits) {
      throw new IllegalArgumentException("A recipe's " + key + " can't be " + value + ".");
    }
    return value;
  }

  Scheme scheme() {
    return options.scheme;
  }

  private void require(boolean applies, String option, String recipes) {
    if (!applies) {
      throw new IllegalArgumentException(
          "%s applies to %s, not to %s.".formatted(option, recipes, name()));
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Recipe recipe && options.equals(recipe.options);
  }

  @Override
  public int hashCode() {
    return toJson().hashCode();
  }

  /** The name, and the options that shape the weights. */
  @Override
  public String toString() {
    if (!scheme().hasGroups()) {
      return name();
    }
    String group = options.groupSize == 0 ? "" : "group size " + options.groupSize + ", ";
    return "%s (%s%s)".formatted(name(), group, rule());
  }

  /** The rounding rule in words, as a manifest records it. */
  String rule() {
    if (signedScale()) {
      return folding() ? "signed scale, folded columns" : "signed scale";
    }
    return folding() ? "folded columns" : "plain";
  }
}
