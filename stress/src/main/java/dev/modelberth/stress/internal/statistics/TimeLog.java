package dev.modelberth.stress.internal.statistics;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;

/**
 * Every time of one kind, at eight bytes each, so that percentiles are exact. It grows by blocks,
 * because doubling an array would stall the load and need three times the room.
 */
public final class TimeLog {
  private static final int BLOCK = 8192;

  private final Deque<double[]> blocks = new ArrayDeque<>();
  private int size;

  /** Ignores NaN, which is no time. */
  public void add(double seconds) {
    if (Double.isNaN(seconds)) {
      return;
    }
    if (size % BLOCK == 0) {
      blocks.add(new double[BLOCK]);
    }
    blocks.getLast()[size++ % BLOCK] = seconds;
  }

  /** Empties the log. */
  public double[] drainSorted() {
    double[] all = new double[size];
    for (int at = 0; at < size; at += BLOCK) {
      System.arraycopy(blocks.remove(), 0, all, at, Math.min(BLOCK, size - at));
    }
    size = 0;
    Arrays.sort(all);
    return all;
  }
}
