package dev.modelberth.fidelity;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.JsonFormat;
import dev.modelberth.stress.Verdict;
import java.util.Locale;

/** What a {@link FidelityCheck} found. Immutable. */
public final class FidelityResult {
  private static final JsonFormat FORMAT = new JsonFormat("The fidelity check's result", 1);

  /** A mean over the compared tokens, and its 95% interval. */
  public record Estimate(double value, double lower, double upper) {}

  private final Verdict verdict;
  private final String reference;
  private final int conversations;
  private final int tokens;
  private final Estimate divergence;
  private final Estimate agreement;

  FidelityResult(
      Verdict verdict,
      String reference,
      int conversations,
      int tokens,
      Estimate divergence,
      Estimate agreement) {
    this.verdict = verdict;
    this.reference = reference;
    this.conversations = conversations;
    this.tokens = tokens;
    this.divergence = divergence;
    this.agreement = agreement;
  }

  /** Reads what {@link #toJson} wrote. */
  public static FidelityResult parse(String text) {
    JsonNode json = FORMAT.parse(text);
    Verdict.Outcome outcome =
        Verdict.Outcome.valueOf(json.required("verdict").asText().toUpperCase(Locale.ROOT));
    return new FidelityResult(
        new Verdict(outcome, json.required("reason").asText()),
        json.required("reference").asText(),
        json.required("conversations").asInt(),
        json.required("tokens").asInt(),
        read(json.required("kl_divergence")),
        read(json.required("top_token_agreement")));
  }

  public Verdict verdict() {
    return verdict;
  }

  /** The name that the reference was served under. */
  public String reference() {
    return reference;
  }

  public int conversations() {
    return conversations;
  }

  /** At how many positions the two were compared. */
  public int tokens() {
    return tokens;
  }

  /**
   * KL divergence from the reference, in nats. It is taken over the top tokens, so it is at most
   * that over the whole vocabulary.
   */
  public Estimate divergence() {
    return divergence;
  }

  /** How often the two have the same first choice, from 0 to 1. */
  public Estimate agreement() {
    return agreement;
  }

  public String toJson() {
    ObjectNode json =
        FORMAT
            .start()
            .put("verdict", verdict.outcome().toString())
            .put("reason", verdict.reason())
            .put("reference", reference)
            .put("conversations", conversations)
            .put("tokens", tokens);
    write(divergence, json.putObject("kl_divergence"));
    write(agreement, json.putObject("top_token_agreement"));
    return json.toString();
  }

  private static void write(Estimate estimate, ObjectNode json) {
    json.put("value", estimate.value).put("lower", estimate.lower).put("upper", estimate.upper);
  }

  private static Estimate read(JsonNode json) {
    return new Estimate(
        json.required("value").asDouble(),
        json.required("lower").asDouble(),
        json.required("upper").asDouble());
  }

  /** The verdict and the figures. It holds nothing that was said. */
  @Override
  public String toString() {
    return String.format(
        Locale.ROOT,
        "%s Over %,d tokens of %,d replies by %s, KL divergence is %.4f (%.4f to %.4f), and the first choice agrees for %.1f%% (%.1f to %.1f).",
        verdict,
        tokens,
        conversations,
        reference,
        divergence.value,
        divergence.lower,
        divergence.upper,
        100 * agreement.value,
        100 * agreement.lower,
        100 * agreement.upper);
  }
}
