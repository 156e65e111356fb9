package dev.modelberth.replies;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.JsonFormat;
import dev.modelberth.stress.Verdict;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;

/** What a {@link ReplyCheck} found. Immutable. */
public final class ReplyCheckResult {
  private static final JsonFormat FORMAT = new JsonFormat("The reply check's result", 1);

  /** A reply with a fault, and the message that it answered. */
  public record Example(ReplyFault fault, String message, String reply) {}

  private final Verdict verdict;
  private final int replies;
  private final int failed;
  private final int spentOnThinking;
  private final Map<ReplyFault, Integer> counts;
  private final List<Example> examples;

  ReplyCheckResult(
      Verdict verdict,
      int replies,
      int failed,
      int spentOnThinking,
      Map<ReplyFault, Integer> counts,
      List<Example> examples) {
    this.verdict = verdict;
    this.replies = replies;
    this.failed = failed;
    this.spentOnThinking = spentOnThinking;
    this.counts = Map.copyOf(counts);
    this.examples = List.copyOf(examples);
  }

  /** Reads what {@link #toJson} wrote. */
  public static ReplyCheckResult parse(String text) {
    JsonNode json = FORMAT.parse(text);
    Map<ReplyFault, Integer> counts = new EnumMap<>(ReplyFault.class);
    List<Example> examples = new ArrayList<>();
    for (ReplyFault fault : ReplyFault.values()) {
      JsonNode found = json.required("faults").path(fault.toString());
      counts.put(fault, found.path("count").asInt());
      found
          .path("examples")
          .forEach(
              each ->
                  examples.add(
                      new Example(
                          fault, each.path("message").asText(), each.path("reply").asText())));
    }
    Verdict.Outcome outcome =
        Verdict.Outcome.valueOf(json.required("verdict").asText().toUpperCase(Locale.ROOT));
    return new ReplyCheckResult(
        new Verdict(outcome, json.required("reason").asText()),
        json.required("replies").asInt(),
        json.required("failed").asInt(),
        json.required("spent_on_thinking").asInt(),
        counts,
        examples);
  }

  public Verdict verdict() {
    return verdict;
  }

  /** How many replies came, empty ones included. */
  public int replies() {
    return replies;
  }

  /** How many conversations got an error instead. */
  public int failed() {
    return failed;
  }

  /** How many replies are empty because reasoning took all of the output tokens. */
  public int spentOnThinking() {
    return spentOnThinking;
  }

  public int count(ReplyFault fault) {
    return counts.getOrDefault(fault, 0);
  }

  /** Of the {@link #replies}, from 0 to 1. Empty if none came. */
  public OptionalDouble share(ReplyFault fault) {
    return replies == 0
        ? OptionalDouble.empty()
        : OptionalDouble.of((double) count(fault) / replies);
  }

  /** The first three replies that have this fault. */
  public List<Example> examples(ReplyFault fault) {
    return examples.stream().filter(example -> example.fault() == fault).toList();
  }

  public String toJson() {
    ObjectNode json =
        FORMAT
            .start()
            .put("verdict", verdict.outcome().toString())
            .put("reason", verdict.reason())
            .put("replies", replies)
            .put("failed", failed)
            .put("spent_on_thinking", spentOnThinking);
    for (ReplyFault fault : ReplyFault.values()) {
      ObjectNode found =
          json.withObjectProperty("faults")
              .putObject(fault.toString())
              .put("count", count(fault))
              .putNull("share");
      share(fault).ifPresent(share -> found.put("share", share));
      ArrayNode shown = found.putArray("examples");
      examples(fault)
          .forEach(
              each -> shown.addObject().put("message", each.message()).put("reply", each.reply()));
    }
    return json.toString();
  }

  /** The verdict and the counts. It holds nothing that was said. */
  @Override
  public String toString() {
    String faults =
        Arrays.stream(ReplyFault.values())
            .filter(fault -> count(fault) > 0)
            .map(fault -> fault + " " + count(fault))
            .collect(joining(", "));
    return verdict + (faults.isEmpty() ? "" : " Faults: " + faults + ".");
  }
}
