package dev.modelberth.stress;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.inference.internal.Json;
import dev.modelberth.stress.internal.JsonValues;
import dev.modelberth.stress.internal.Units;
import dev.modelberth.stress.internal.statistics.Confidence;
import dev.modelberth.stress.internal.statistics.Estimate;
import dev.modelberth.stress.internal.statistics.SortedTimes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/**
 * The distribution of a set of times: the {@link Percentile#LADDER} with confidence bounds, and the
 * mean. Immutable.
 *
 * <p>No samples means no value, never 0: the methods that return a {@link Duration} then throw
 * {@link NoSuchElementException}, and the others return nothing.
 */
public final class Latencies {
  static final Confidence USUAL_CONFIDENCE = new Confidence(0.95);
  private static final Latencies EMPTY = new Latencies(0, 0, 0, 0, List.of());

  private final long count;
  private final double mean;
  private final double min;
  private final double max;
  private final List<Estimate> ladder;

  /**
   * Where a true percentile lies, whatever the distribution, if the samples are independent. Each
   * bound holds at the check's confidence level, 95% by default, and is empty for too few samples.
   */
  public record Interval(Optional<Duration> lower, Optional<Duration> upper) {}

  private Latencies(long count, double mean, double min, double max, List<Estimate> ladder) {
    this.count = count;
    this.mean = mean;
    this.min = min;
    this.max = max;
    this.ladder = List.copyOf(ladder);
  }

  /** Summarizes times that were measured elsewhere. Each must be finite and not negative. */
  public static Latencies ofSeconds(double... seconds) {
    double[] sorted = Arrays.stream(seconds).sorted().toArray();
    for (double time : sorted) {
      if (!(time >= 0 && Double.isFinite(time))) {
        throw new IllegalArgumentException(time + " is not a time in seconds.");
      }
    }
    return ofSorted(sorted, USUAL_CONFIDENCE);
  }

  static Latencies ofSorted(double[] seconds, Confidence confidence) {
    if (seconds.length == 0) {
      return EMPTY;
    }
    SortedTimes times = new SortedTimes(seconds, 0);
    return new Latencies(
        seconds.length,
        times.mean(confidence).value(),
        seconds[0],
        seconds[seconds.length - 1],
        Percentile.LADDER.stream().map(rung -> times.percentile(rung, confidence)).toList());
  }

  public long count() {
    return count;
  }

  public boolean isEmpty() {
    return count == 0;
  }

  public Duration p50() {
    return at(Percentile.P50);
  }

  public Duration p90() {
    return at(Percentile.P90);
  }

  public Duration p95() {
    return at(Percentile.P95);
  }

  public Duration p99() {
    return at(Percentile.P99);
  }

  /** A percentile of the ladder. */
  public Duration at(Percentile percentile) {
    return required(seconds(percentile));
  }

  public Duration mean() {
    return required(meanSeconds());
  }

  public Duration min() {
    return required(present(min));
  }

  public Duration max() {
    return required(present(max));
  }

  /** A percentile of the ladder, unrounded. */
  public OptionalDouble seconds(Percentile percentile) {
    return present(rung(percentile).value());
  }

  public OptionalDouble meanSeconds() {
    return present(mean);
  }

  public Interval interval(Percentile percentile) {
    Estimate rung = rung(percentile);
    return new Interval(bound(rung.lower()), bound(rung.upper()));
  }

  /** An object of {@code p5} to {@code p99} and {@code mean}, in seconds or null. */
  public String toJson() {
    return summary().toString();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Latencies that
        && count == that.count
        && Arrays.equals(
            new double[] {mean, min, max}, new double[] {that.mean, that.min, that.max})
        && ladder.equals(that.ladder);
  }

  @Override
  public int hashCode() {
    return ladder.hashCode();
  }

  @Override
  public String toString() {
    return isEmpty()
        ? "no samples"
        : "p50 " + Units.time(p50()) + ", p90 " + Units.time(p90()) + ", p99 " + Units.time(p99());
  }

  ObjectNode summary() {
    ObjectNode node = Json.object();
    Percentile.LADDER.forEach(rung -> node.put(rung.toString(), JsonValues.orNull(seconds(rung))));
    return node.put("mean", JsonValues.orNull(meanSeconds()));
  }

  /** What {@link #summary} leaves out. */
  ObjectNode spread() {
    ObjectNode node = Json.object().put("count", count);
    if (!isEmpty()) {
      ObjectNode bounds = node.put("min", min).put("max", max).putObject("intervals");
      for (Percentile percentile : Percentile.LADDER) {
        Estimate rung = rung(percentile);
        bounds
            .putArray(percentile.toString())
            .add(JsonValues.orNull(rung.lower() == 0 ? Double.NaN : rung.lower()))
            .add(JsonValues.orNull(rung.upper()));
      }
    }
    return node;
  }

  static Latencies read(JsonNode summary, JsonNode spread) {
    long count = spread.path("count").asLong();
    if (count == 0) {
      return EMPTY;
    }
    List<Estimate> ladder = new ArrayList<>();
    for (Percentile percentile : Percentile.LADDER) {
      JsonNode bounds = spread.path("intervals").path(percentile.toString());
      ladder.add(
          new Estimate(
              summary.path(percentile.toString()).asDouble(),
              bounds.path(0).asDouble(0),
              bounds.path(1).asDouble(Double.POSITIVE_INFINITY)));
    }
    return new Latencies(
        count,
        summary.path("mean").asDouble(),
        spread.path("min").asDouble(),
        spread.path("max").asDouble(),
        ladder);
  }

  private Estimate rung(Percentile percentile) {
    int index = Percentile.LADDER.indexOf(percentile);
    if (index < 0) {
      throw new IllegalArgumentException(
          "A result keeps " + Percentile.LADDER + ", not " + percentile + ".");
    }
    return isEmpty() ? Estimate.unbounded(0) : ladder.get(index);
  }

  private OptionalDouble present(double seconds) {
    return isEmpty() ? OptionalDouble.empty() : OptionalDouble.of(seconds);
  }

  private static Optional<Duration> bound(double seconds) {
    return seconds > 0 && Double.isFinite(seconds)
        ? Optional.of(Units.duration(seconds))
        : Optional.empty();
  }

  private static Duration required(OptionalDouble seconds) {
    return Units.duration(
        seconds.orElseThrow(() -> new NoSuchElementException("No request gave this time.")));
  }
}
