package dev.modelberth.inference;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.inference.internal.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How replies are sampled. Immutable.
 *
 * <p>Every parameter is sent with every request, in the server's own {@link Dialect}, so none is
 * left to a server's default. They apply in one order on vLLM and on llama-server: penalties,
 * temperature, top-k and min-p, then top-p.
 */
public final class GenerationParams {
  private static final int MAX_BEST_OF = 128;
  private static final GenerationParams DEFAULTS = builder().build();

  private final double temperature;
  private final double topP;
  private final double minP;
  private final int topK;
  private final double presencePenalty;
  private final double frequencyPenalty;
  private final List<String> stopWords;
  private final boolean namesStopWords;
  private final int maxInputTokens;
  private final int bestOf;
  private final int maxOutputTokens;

  private GenerationParams(Builder builder) {
    temperature = builder.temperature;
    topP = builder.topP;
    minP = builder.minP;
    topK = builder.topK;
    presencePenalty = builder.presencePenalty;
    frequencyPenalty = builder.frequencyPenalty;
    namesStopWords = builder.stopWords != null;
    stopWords = builder.stopWords != null ? builder.stopWords : List.of("\n");
    maxInputTokens = builder.maxInputTokens;
    bestOf = builder.bestOf;
    maxOutputTokens = builder.maxOutputTokens;
  }

  public static GenerationParams defaults() {
    return DEFAULTS;
  }

  public static Builder builder() {
    return new Builder();
  }

  /**
   * Reads a JSON object or a Python dictionary of up to 64 KB, with the keys that {@link #toJson}
   * writes. A missing or null key keeps its default.
   *
   * @throws IllegalArgumentException naming every unknown key, wrong type and value out of range
   */
  public static GenerationParams parse(String text) {
    return GenerationParamsReader.read(text);
  }

  /** Divides the logits. 0 always takes the likeliest token. At least 0; the default is 1. */
  public double temperature() {
    return temperature;
  }

  /**
   * Keeps the likeliest tokens that hold this share of the probability. In (0, 1]; the default is
   * 1.
   */
  public double topP() {
    return topP;
  }

  /** Drops tokens less likely than this share of the likeliest. In [0, 1]; the default is 0. */
  public double minP() {
    return minP;
  }

  /** Keeps this many of the likeliest tokens, or all for 0. The default is 40. */
  public int topK() {
    return topK;
  }

  /**
   * Is taken from the logit of each token that the reply already holds. In [-2, 2]; the default is
   * 0.
   */
  public double presencePenalty() {
    return presencePenalty;
  }

  /**
   * Is taken from a token's logit for each time that the reply holds it. In [-2, 2]; the default is
   * 0.
   */
  public double frequencyPenalty() {
    return frequencyPenalty;
  }

  /** Texts that end a reply and are left out of it. The default is a newline. */
  public List<String> stopWords() {
    return stopWords;
  }

  /**
   * False if {@link #stopWords} is only the default, which a model's own chat template does
   * without. It makes no difference to {@link #equals} or {@link #toJson}.
   */
  public boolean namesStopWords() {
    return namesStopWords;
  }

  /** The prompt's budget. The default is 1,024. */
  public int maxInputTokens() {
    return maxInputTokens;
  }

  /** How many candidates are generated for one reply. From 1 to 128; the default is 1. */
  public int bestOf() {
    return bestOf;
  }

  /** The most tokens in one candidate. The default is 64. */
  public int maxOutputTokens() {
    return maxOutputTokens;
  }

  public Builder toBuilder() {
    return (namesStopWords ? builder().stopWords(stopWords) : builder())
        .temperature(temperature)
        .topP(topP)
        .minP(minP)
        .topK(topK)
        .presencePenalty(presencePenalty)
        .frequencyPenalty(frequencyPenalty)
        .maxInputTokens(maxInputTokens)
        .bestOf(bestOf)
        .maxOutputTokens(maxOutputTokens);
  }

  /** One line of JSON, with snake_case keys. */
  public String toJson() {
    ObjectNode node =
        Json.object()
            .put("temperature", temperature)
            .put("top_p", topP)
            .put("min_p", minP)
            .put("top_k", topK)
            .put("presence_penalty", presencePenalty)
            .put("frequency_penalty", frequencyPenalty)
            .put("max_input_tokens", maxInputTokens)
            .put("best_of", bestOf)
            .put("max_output_tokens", maxOutputTokens);
    stopWords.forEach(node.putArray("stopping_words")::add);
    return node.toString();
  }

  /** The order of the stop words makes no difference. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof GenerationParams that && values().equals(that.values());
  }

  @Override
  public int hashCode() {
    return values().hashCode();
  }

  @Override
  public String toString() {
    return toJson();
  }

  private List<Object> values() {
    return List.of(
        temperature,
        topP,
        minP,
        topK,
        presencePenalty,
        frequencyPenalty,
        Set.copyOf(stopWords),
        maxInputTokens,
        bestOf,
        maxOutputTokens);
  }

  /** Builds {@link GenerationParams}, whose accessors give each one's meaning and range. */
  public static final class Builder {
    private double temperature = 1.0;
    private double topP = 1.0;
    private double minP;
    private int topK = 40;
    private double presencePenalty;
    private double frequencyPenalty;
    private @Nullable List<String> stopWords;
    private int maxInputTokens = 1024;
    private int bestOf = 1;
    private int maxOutputTokens = 64;

    private Builder() {}

    public Builder temperature(double temperature) {
      this.temperature = temperature;
      return this;
    }

    public Builder topP(double topP) {
      this.topP = topP;
      return this;
    }

    public Builder minP(double minP) {
      this.minP = minP;
      return this;
    }

    public Builder topK(int topK) {
      this.topK = topK;
      return this;
    }

    public Builder presencePenalty(double presencePenalty) {
      this.presencePenalty = presencePenalty;
      return this;
    }

    public Builder frequencyPenalty(double frequencyPenalty) {
      this.frequencyPenalty = frequencyPenalty;
      return this;
    }

    public Builder stopWords(List<String> stopWords) {
      this.stopWords = List.copyOf(stopWords).stream().distinct().toList();
      return this;
    }

    public Builder stopWords(String... stopWords) {
      return stopWords(List.of(stopWords));
    }

    public Builder maxInputTokens(int maxInputTokens) {
      this.maxInputTokens = maxInputTokens;
      return this;
    }

    public Builder bestOf(int bestOf) {
      this.bestOf = bestOf;
      return this;
    }

    public Builder maxOutputTokens(int maxOutputTokens) {
      this.maxOutputTokens = maxOutputTokens;
      return this;
    }

    /**
     * Checks the parameters together.
     *
     * @throws IllegalArgumentException naming every value that is out of range
     */
    public GenerationParams build() {
      return build(List.of());
    }

    GenerationParams build(List<String> earlierFaults) {
      List<String> faults = new ArrayList<>(earlierFaults);
      check(
          faults,
          temperature >= 0 && Double.isFinite(temperature),
          "temperature",
          temperature,
          "at least 0");
      check(faults, topP > 0 && topP <= 1, "top_p", topP, "above 0 and at most 1");
      check(faults, minP >= 0 && minP <= 1, "min_p", minP, "from 0 to 1");
      check(faults, topK >= 0, "top_k", topK, "at least 1, or 0 for no limit");
      check(
          faults,
          Math.abs(presencePenalty) <= 2,
          "presence_penalty",
          presencePenalty,
          "from -2 to 2");
      check(
          faults,
          Math.abs(frequencyPenalty) <= 2,
          "frequency_penalty",
          frequencyPenalty,
          "from -2 to 2");
      check(faults, maxInputTokens >= 1, "max_input_tokens", maxInputTokens, "at least 1");
      check(
          faults,
          bestOf >= 1 && bestOf <= MAX_BEST_OF,
          "best_of",
          bestOf,
          "from 1 to " + MAX_BEST_OF);
      check(faults, maxOutputTokens >= 1, "max_output_tokens", maxOutputTokens, "at least 1");
      if (stopWords != null && stopWords.contains("")) {
        faults.add("stopping_words holds an empty word, which would end every reply at once");
      }
      if (!faults.isEmpty()) {
        throw new IllegalArgumentException(
            "Bad generation parameters: " + String.join("; ", faults) + ".");
      }
      return new GenerationParams(this);
    }

    private static void check(
        List<String> faults, boolean holds, String key, Number value, String range) {
      if (!holds) {
        faults.add(key + " is " + value + " but must be " + range);
      }
    }
  }
}
