package dev.modelberth.stress.internal.statistics;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.modelberth.stress.internal.JsonValues;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Latency over the course of a run, in a fixed number of slices that widen as the run goes on. */
public final class Timeline {
  private static final int SLICES = 128;

  /**
   * The requests that started in one slice. Its latencies are NaN if they all failed.
   *
   * @param at the mean of their starts, in seconds into the run
   */
  public record Slice(double at, long requests, long failed, double min, double mean, double max) {}

  private final Sums[] slices = new Sums[SLICES];
  private double width = 1e-3;

  public Timeline() {
    Arrays.setAll(slices, unused -> new Sums());
  }

  public static void write(List<Slice> slices, ArrayNode rows) {
    for (Slice slice : slices) {
      rows.addArray()
          .add(slice.at)
          .add(slice.requests)
          .add(slice.failed)
          .add(JsonValues.orNull(slice.min))
          .add(JsonValues.orNull(slice.mean))
          .add(JsonValues.orNull(slice.max));
    }
  }

  public static List<Slice> read(JsonNode rows) {
    return JsonValues.list(
        rows,
        row ->
            new Slice(
                row.path(0).asDouble(),
                row.path(1).asLong(),
                row.path(2).asLong(),
                row.path(3).asDouble(Double.NaN),
                row.path(4).asDouble(Double.NaN),
                row.path(5).asDouble(Double.NaN)));
  }

  /** Takes a NaN latency as a failure. */
  public void add(double at, double latency) {
    add(new Slice(at, 1, Double.isNaN(latency) ? 1 : 0, latency, latency, latency), 0);
  }

  /** Adds a slice of a run that began {@code offset} seconds into this one. */
  public void add(Slice slice, double offset) {
    double at = slice.at + offset;
    while (at >= width * SLICES) {
      for (int i = 0; i < SLICES; i++) {
        slices[i] = i < SLICES / 2 ? slices[2 * i].plus(slices[2 * i + 1]) : new Sums();
      }
      width *= 2;
    }
    Sums sums = slices[Math.min(SLICES - 1, Math.max(0, (int) (at / width)))];
    sums.requests += slice.requests;
    sums.starts += at * slice.requests;
    long successes = slice.requests - slice.failed;
    if (successes > 0) {
      sums.successes += successes;
      sums.latencies += slice.mean * successes;
      sums.min = Math.min(sums.min, slice.min);
      sums.max = Math.max(sums.max, slice.max);
    }
  }

  public List<Slice> slices() {
    List<Slice> all = new ArrayList<>();
    for (Sums sums : slices) {
      if (sums.requests > 0) {
        boolean any = sums.successes > 0;
        all.add(
            new Slice(
                micros(sums.starts / sums.requests),
                sums.requests,
                sums.requests - sums.successes,
                any ? micros(sums.min) : Double.NaN,
                any ? micros(sums.latencies / sums.successes) : Double.NaN,
                any ? micros(sums.max) : Double.NaN));
      }
    }
    return List.copyOf(all);
  }

  /** Enough for a picture, and half the size to store. */
  private static double micros(double seconds) {
    return Math.rint(seconds * 1e6) / 1e6;
  }

  private static final class Sums {
    long requests;
    long successes;
    double starts;
    double latencies;
    double min = Double.POSITIVE_INFINITY;
    double max;

    Sums plus(Sums other) {
      requests += other.requests;
      successes += other.successes;
      starts += other.starts;
      latencies += other.latencies;
      min = Math.min(min, other.min);
      max = Math.max(max, other.max);
      return this;
    }
  }
}
