package dev.modelberth.stress;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Latency over the course of a run, in a fixed number of slices that widen as the run goes on. */
final class Timeline {
  private static final int SLICES = 128;

  /**
   * The requests that started in one slice. Its latencies are NaN if they all failed.
   *
   * @param at the mean of their starts, in seconds into the run
   */
  record Slice(double at, long requests, long failed, double min, double mean, double max) {}

  private final Sums[] slices = new Sums[SLICES];
  private double width = 1e-3;

  Timeline() {
    Arrays.setAll(slices, unused -> new Sums());
  }

  /** Takes a NaN latency as a failure. */
  void add(double at, double latency) {
    while (at >= width * SLICES) {
      for (int i = 0; i < SLICES; i++) {
        slices[i] = i < SLICES / 2 ? slices[2 * i].plus(slices[2 * i + 1]) : new Sums();
      }
      width *= 2;
    }
    Sums sums = slices[Math.min(SLICES - 1, Math.max(0, (int) (at / width)))];
    sums.requests++;
    sums.starts += at;
    if (!Double.isNaN(latency)) {
      sums.successes++;
      sums.latencies += latency;
      sums.min = Math.min(sums.min, latency);
      sums.max = Math.max(sums.max, latency);
    }
  }

  List<Slice> slices() {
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
