package dev.modelberth.quantize;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.Json;
import dev.modelberth.internal.base.Versions;
import dev.modelberth.quantize.internal.imatrix.ImatrixFile;
import dev.modelberth.quantize.internal.layout.Scheme;
import dev.modelberth.store.ArtifactFormat;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * How to store a model's weights. No recipe needs a GPU, and {@linkplain #calibration(Path)
 * calibration} is optional.
 *
 * <p>Immutable: each option returns a new recipe, as in {@code Recipe.w4a16().groupSize(64)}. An
 * option that doesn't apply to the recipe throws {@link IllegalArgumentException}.
 */
public final class Recipe {
  private static final int VERSION = 1;
  private static final String CALIBRATION = "calibration";
  private static final long DEFAULT_SHARD_BYTES = 4_000_000_000L;

  private static final long ONE_FILE = Long.MAX_VALUE;

  private final Options options;

  /** Never changed once a recipe holds it. */
  private static final class Options {
    final Scheme scheme;

    /** 0 while it is still to be chosen. */
    int groupSize;

    boolean signedScale;
    boolean folding;
    long shardSize;
    boolean preferExisting;
    @Nullable String calibrationHash;
    @Nullable ImatrixFile calibration;

    Options(Scheme scheme) {
      this.scheme = scheme;
      signedScale = scheme == Scheme.W4A16;
      folding = scheme == Scheme.W4A16;
      shardSize =
          scheme.isCompressedTensors() || scheme == Scheme.AS_IS ? DEFAULT_SHARD_BYTES : ONE_FILE;
    }

    Options copy() {
      Options copy = new Options(scheme);
      copy.groupSize = groupSize;
      copy.signedScale = signedScale;
      copy.folding = folding;
      copy.shardSize = shardSize;
      copy.preferExisting = preferExisting;
      copy.calibrationHash = calibrationHash;
      copy.calibration = calibration;
      return copy;
    }
  }

  private Recipe(Options options) {
    this.options = options;
  }

  private static Recipe of(Scheme scheme) {
    return new Recipe(new Options(scheme));
  }

  private Recipe with(Consumer<Options> change) {
    Options changed = options.copy();
    change.accept(changed);
    if (changed.preferExisting && changed.calibrationHash != null) {
      throw new IllegalArgumentException(
          "A recipe can't both prefer an existing repository and have a calibration, which that one would ignore.");
    }
    return new Recipe(changed);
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
    return with(it -> it.groupSize = size);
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
    return with(it -> it.signedScale = on);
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
    require(canFold(), "Folding", "w4a16, w8a16 and calibrated recipes");
    return with(it -> it.folding = on);
  }

  /** The calibration's file. A recipe that was {@linkplain #parse parsed} has only its hash. */
  public Optional<Path> calibration() {
    return imatrix().map(ImatrixFile::path);
  }

  /**
   * Spends precision on the columns whose inputs are large, as llama.cpp's imatrix file gives them.
   * It may be the model's own or that of its base, from a {@code Calibrator} or published. For
   * {@code w4a16}, {@code q4_k_m} and {@code q4_0}; in the last two it also turns {@link #folding}
   * on.
   *
   * <p>The file is checked and hashed now, and must stay as it is while the recipe is used.
   *
   * @throws IllegalArgumentException if the file is missing, or is not an imatrix
   */
  public Recipe calibration(Path imatrix) {
    requireCalibratable();
    ImatrixFile file = ImatrixFile.open(imatrix);
    return calibratedBy(file.sha256(), file);
  }

  /** The SHA-256 of the calibration's file, in hex. It is part of the artifact's id. */
  public Optional<String> calibrationHash() {
    return Optional.ofNullable(options.calibrationHash);
  }

  private Recipe calibratedBy(String sha256, @Nullable ImatrixFile file) {
    requireCalibratable();
    return with(
        it -> {
          it.folding |= !canFold();
          it.calibrationHash = sha256;
          it.calibration = file;
        });
  }

  private void requireCalibratable() {
    require(scheme().takesCalibration(), "A calibration", "w4a16, q4_k_m and q4_0");
  }

  Optional<ImatrixFile> imatrix() {
    return Optional.ofNullable(options.calibration);
  }

  boolean canFold() {
    return scheme().hasGroups() || calibrationHash().isPresent();
  }

  /** Plain rounding, as llm-compressor does it: no signed scale and no folding. */
  public Recipe plain() {
    require(scheme().hasGroups(), "The plain rule", "w4a16 and w8a16");
    return signedScale(false).folding(false);
  }

  /** The most bytes of tensors in one file. */
  public long shardSize() {
    return options.shardSize;
  }

  /**
   * Sets the most bytes of tensors in one file; a larger tensor gets a file of its own. The default
   * is 4 GB for safetensors, and one file for GGUF. Files are what pods share, and what a host with
   * many cores writes side by side.
   */
  public Recipe shardSize(long bytes) {
    require(scheme() != Scheme.AS_IS, "A shard size", "the recipes that quantize");
    if (bytes < 1) {
      throw new IllegalArgumentException("The shard size must be positive, not " + bytes + ".");
    }
    return with(it -> it.shardSize = bytes);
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
    return with(it -> it.preferExisting = on);
  }

  /** Versioned JSON, which {@link #parse} reads. */
  public String toJson() {
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    json.put("version", VERSION).put("name", name());
    groupSize().ifPresent(size -> json.put("group_size", size));
    if (scheme().hasGroups()) {
      json.put("signed_scale", signedScale());
    }
    calibrationHash().ifPresent(hash -> json.put(CALIBRATION, hash));
    if (canFold()) {
      json.put("folding", folding());
    }
    if (scheme().isCompressedTensors()
        || (format() == ArtifactFormat.GGUF && shardSize() != ONE_FILE)) {
      json.put("shard_size", shardSize());
    }
    if (prefersExisting()) {
      json.put("prefer_existing", true);
    }
    return json.toString();
  }

  /**
   * Reads {@link #toJson}. Only {@code name} is required, and an unknown key is refused. A
   * calibrated recipe can plan, but runs only once it is given its {@linkplain #calibration(Path)
   * file} again.
   */
  public static Recipe parse(String text) {
    JsonNode json = Json.parse("The recipe", text);
    Versions.require("The recipe", json.path("version").asInt(VERSION), VERSION);
    Recipe recipe = named(json.path("name").asText());
    if (json.has(CALIBRATION)) {
      JsonNode hash = json.get(CALIBRATION);
      recipe =
          recipe.calibratedBy(
              typed(CALIBRATION, hash, hash.asText().matches("[0-9a-f]{64}")).asText(), null);
    }
    for (Map.Entry<String, JsonNode> option : json.properties()) {
      recipe = recipe.with(option.getKey(), option.getValue());
    }
    return recipe;
  }

  private Recipe with(String key, JsonNode value) {
    return switch (key) {
      case "version", "name", CALIBRATION -> this;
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
    return other instanceof Recipe recipe && toJson().equals(recipe.toJson());
  }

  @Override
  public int hashCode() {
    return toJson().hashCode();
  }

  /** The name, and the options that shape the weights. */
  @Override
  public String toString() {
    if (!canFold()) {
      return name();
    }
    String group = options.groupSize == 0 ? "" : "group size " + options.groupSize + ", ";
    return "%s (%s%s)".formatted(name(), group, rule());
  }

  /** The rounding rule in words, as a manifest records it. */
  String rule() {
    List<String> words = new ArrayList<>();
    if (signedScale()) {
      words.add("signed scale");
    }
    if (folding()) {
      words.add("folded columns");
    }
    if (calibrationHash().isPresent()) {
      words.add("calibrated");
    }
    return words.isEmpty() ? "plain" : String.join(", ", words);
  }
}
