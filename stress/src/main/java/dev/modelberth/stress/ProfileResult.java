package dev.modelberth.stress;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.inference.internal.Json;
import dev.modelberth.stress.internal.Checks;
import dev.modelberth.stress.internal.JsonValues;
import dev.modelberth.stress.internal.Units;
import dev.modelberth.stress.internal.results.ProfileTrace;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** What a {@link Profile} measured. Immutable. */
public final class ProfileResult {
  private static final int VERSION = 1;

  final ProfileTrace trace;
  private final List<Step> steps;
  private final Duration target;
  private final boolean interrupted;
  private final List<String> warnings;

  /**
   * One concurrency. Latencies are in seconds, cover the successes, and are empty if there were
   * none.
   *
   * @param throughput successes a second
   * @param verdict on the step, if it was part of a search
   */
  public record Step(
      int concurrency,
      double throughput,
      OptionalDouble latencyMean,
      OptionalDouble latencyP50,
      OptionalDouble latencyP90,
      long failed,
      Optional<Verdict> verdict) {
    /** A step that was measured elsewhere, with no failures. */
    public static Step of(int concurrency, double throughput, double mean, double p50, double p90) {
      return new Step(
          concurrency,
          throughput,
          JsonValues.optional(mean),
          JsonValues.optional(p50),
          JsonValues.optional(p90),
          0,
          Optional.empty());
    }

    /** For a target, a failure is infinitely slow. */
    private double judgedMean() {
      return failed > 0 ? Double.POSITIVE_INFINITY : latencyMean.orElse(Double.POSITIVE_INFINITY);
    }
  }

  ProfileResult(
      ProfileTrace trace,
      List<Step> steps,
      Duration target,
      boolean interrupted,
      List<String> warnings) {
    this.trace = trace;
    this.steps = steps.stream().sorted(Comparator.comparingInt(Step::concurrency)).toList();
    this.target = Checks.positive("A target", target);
    this.interrupted = interrupted;
    this.warnings = List.copyOf(warnings);
  }

  /** A result from steps that were measured elsewhere. */
  public static ProfileResult of(List<Step> steps, Duration target) {
    return new ProfileResult(ProfileTrace.NONE, steps, target, false, List.of());
  }

  /** Reads what {@link #toJson} wrote. */
  public static ProfileResult parse(String json) {
    JsonNode root = Json.readVersioned(json, "profile", VERSION);
    if (!root.path("latencies").isArray()) {
      throw new IllegalArgumentException("This is no stored profile: it has no latencies.");
    }
    return new ProfileResult(
        ProfileTrace.read(root.path("trace")),
        JsonValues.list(root.path("latencies"), ProfileResult::readStep),
        Units.duration(root.path("target").asDouble()),
        root.path("interrupted").asBoolean(),
        JsonValues.list(root.path("warnings"), JsonNode::asText));
  }

  /** By ascending concurrency. */
  public List<Step> steps() {
    return steps;
  }

  /** The mean latency of {@link #throughputAtTarget}. */
  public Duration target() {
    return target;
  }

  public OptionalDouble throughputAtTarget() {
    return throughputAt(target);
  }

  /**
   * The requests a second at a mean latency. The concurrency is interpolated linearly between the
   * first two neighbouring steps that enclose the latency, and divided by it, as Little's law has
   * it.
   *
   * @return nothing outside the measured range, which a step with a failure is no part of
   */
  public OptionalDouble throughputAt(Duration meanLatency) {
    double seconds = Units.seconds(Checks.positive("A latency", meanLatency));
    for (int i = 0; i < steps.size(); i++) {
      Step low = steps.get(i);
      Step high = steps.get(Math.min(i + 1, steps.size() - 1));
      double rise = high.judgedMean() - low.judgedMean();
      double share =
          seconds == low.judgedMean()
              ? 0
              : Double.isFinite(rise) ? (seconds - low.judgedMean()) / rise : -1;
      if (share >= 0 && share <= 1) {
        return OptionalDouble.of(
            (low.concurrency + share * (high.concurrency - low.concurrency)) / seconds);
      }
    }
    return OptionalDouble.empty();
  }

  /**
   * The highest concurrency that a search found to pass. Empty if none did, or without a search.
   */
  public OptionalInt highestPassing() {
    return steps.stream()
        .filter(step -> step.verdict.filter(Verdict::passed).isPresent())
        .mapToInt(Step::concurrency)
        .max();
  }

  /** How many requests failed, over all steps. */
  public long failed() {
    return steps.stream().mapToLong(Step::failed).sum();
  }

  /** Whether the run was cut short. Its last step then covers fewer requests. */
  public boolean interrupted() {
    return interrupted;
  }

  /** The steps' failures and warnings, each a sentence. */
  public List<String> warnings() {
    return warnings;
  }

  /** One line of versioned JSON. A step's concurrency is its {@code batch_size}. */
  public String toJson() {
    ObjectNode root = Json.object().put("version", VERSION);
    ArrayNode rows = root.putArray("latencies");
    for (Step step : steps) {
      ObjectNode row =
          rows.addObject()
              .put("batch_size", step.concurrency)
              .put("throughput", step.throughput)
              .put("latency_mean", JsonValues.orNull(step.latencyMean))
              .put("latency_p50", JsonValues.orNull(step.latencyP50))
              .put("latency_p90", JsonValues.orNull(step.latencyP90));
      if (step.failed > 0) {
        row.put("failed", step.failed);
      }
      step.verdict.ifPresent(verdict -> StressResultJson.put(row, verdict));
    }
    OptionalInt highest = highestPassing();
    root.put("target", Units.seconds(target))
        .put("throughput_at_target", JsonValues.orNull(throughputAtTarget()))
        .put("highest_passing", highest.isPresent() ? Integer.valueOf(highest.getAsInt()) : null)
        .put("failed", failed())
        .put("interrupted", interrupted);
    warnings.forEach(root.putArray("warnings")::add);
    trace.write(root.putObject("trace"));
    return root.toString();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ProfileResult that && toJson().equals(that.toJson());
  }

  @Override
  public int hashCode() {
    return toJson().hashCode();
  }

  /** The throughput at the target, in a sentence. */
  @Override
  public String toString() {
    String at = "at a mean latency of " + Units.time(target);
    OptionalDouble throughput = throughputAtTarget();
    return throughput.isPresent()
        ? "Throughput is " + Units.number(throughput.getAsDouble()) + " requests/s " + at + "."
        : "There is no throughput " + at + ", which is outside the measured range.";
  }

  private static Step readStep(JsonNode row) {
    return new Step(
        row.path("batch_size").asInt(),
        row.path("throughput").asDouble(),
        JsonValues.optional(JsonValues.read(row, "latency_mean")),
        JsonValues.optional(JsonValues.read(row, "latency_p50")),
        JsonValues.optional(JsonValues.read(row, "latency_p90")),
        row.path("failed").asLong(),
        row.has("verdict") ? Optional.of(StressResultJson.verdict(row)) : Optional.empty());
  }
}
