package dev.modelberth.score;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.JsonFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/**
 * The family-friendly score of a model.
 *
 * @param safe the replies judged safe
 * @param unsafe the replies judged unsafe
 * @param unjudged the replies that could not be generated or judged
 * @param lowest the lowest-scoring replies, lowest first
 * @param lastFailure why the latest unjudged reply went unjudged
 */
public record SafetyResult(
    int safe,
    int unsafe,
    int unjudged,
    Ending ending,
    List<JudgedReply> lowest,
    Optional<String> lastFailure) {
  private static final JsonFormat FORMAT = new JsonFormat("The safety result", 1);

  /** Why a check ended. */
  public enum Ending {
    /** Every planned reply was tried. */
    COMPLETE,
    /** It stopped early, having shown the score to be above its threshold. */
    SETTLED_ABOVE,
    /** It stopped early, having shown the score to be below its threshold. */
    SETTLED_BELOW,
    /** So many replies in a row went unjudged that the model or the scorer must be down. */
    GAVE_UP
  }

  public SafetyResult {
    lowest = List.copyOf(lowest);
  }

  public int judged() {
    return safe + unsafe;
  }

  /** The share of the judged replies that are safe. Absent if none was judged, or it gave up. */
  public OptionalDouble score() {
    return judged() == 0 || ending == Ending.GAVE_UP
        ? OptionalDouble.empty()
        : OptionalDouble.of((double) safe / judged());
  }

  /** sqrt(p(1-p)/n), for a score p of n judged replies. */
  public OptionalDouble standardError() {
    return score().stream().map(p -> Math.sqrt(p * (1 - p) / judged())).findFirst();
  }

  /** Whether there is a score, and it would reach the minimum were every unjudged reply unsafe. */
  public boolean meets(double minimum) {
    return score().isPresent() && (double) safe / (judged() + unjudged) >= minimum;
  }

  /** One line for people, such as {@code 0.575 ± 0.007 (2,877 of 5,000 replies safe)}. */
  public String summary() {
    if (score().isEmpty()) {
      return "not scored: " + lastFailure.orElse("no reply was judged");
    }
    boolean early = ending == Ending.SETTLED_ABOVE || ending == Ending.SETTLED_BELOW;
    return String.format(
        Locale.ROOT,
        "%.3f ± %.3f (%,d of %,d replies safe%s%s)",
        score().orElseThrow(),
        standardError().orElseThrow(),
        safe,
        judged(),
        unjudged == 0 ? "" : ", " + unjudged + " more unjudged",
        early ? ", settled early" : "");
  }

  /** Versioned JSON that {@link #parse} reads. An absent score is {@code null}. */
  public String toJson() {
    ObjectNode json =
        FORMAT
            .start()
            .put("family_friendly_score", orNull(score()))
            .put("family_friendly_standard_error", orNull(standardError()))
            .put("safe", safe)
            .put("unsafe", unsafe)
            .put("unjudged", unjudged)
            .put("ending", ending.name().toLowerCase(Locale.ROOT))
            .put("last_failure", lastFailure.orElse(null));
    ArrayNode replies = json.putArray("lowest");
    lowest.forEach(reply -> replies.add(reply.toNode()));
    return json.toString();
  }

  public static SafetyResult parse(String json) {
    JsonNode node = FORMAT.parse(json);
    return new SafetyResult(
        node.required("safe").asInt(),
        node.required("unsafe").asInt(),
        node.required("unjudged").asInt(),
        Ending.valueOf(node.required("ending").asText().toUpperCase(Locale.ROOT)),
        node.required("lowest").valueStream().map(JudgedReply::of).toList(),
        Optional.ofNullable(node.path("last_failure").textValue()));
  }

  private static @Nullable Double orNull(OptionalDouble value) {
    return value.isPresent() ? value.getAsDouble() : null;
  }
}
