package dev.modelberth.arena;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Votes, counted for each pair of models. Its size, and the cost of a fit, depend on the pairs that
 * have met and not on how often they did. It holds up to a million models and is not thread-safe.
 */
public final class Tally {
  /** The {@link #lengthGap} of a reply against an empty one. */
  public static final int MAX_LENGTH_GAP = 10;

  private static final int MAX_MODELS = 1_000_000;
  private static final int MODEL_BITS = 20;
  private static final int GAP_BITS = 5;
  private static final int OUTCOMES = 3;

  private final Map<String, Integer> indexes = new HashMap<>();
  private final List<String> models = new ArrayList<>();

  // A cell counts the battles of one pair at one length gap. Its first model has the lower index.
  private long[] keys = new long[64];
  private int[] counts = new int[64 * OUTCOMES];
  private int cells;
  // Open addressing: a slot holds a cell's number plus one.
  private int[] slots = new int[128];
  private long battles;

  /**
   * How much longer the left reply is: the difference as a share of both lengths together, in
   * tenths. Rounding lets a store keep counts in place of battles.
   */
  public static int lengthGap(int leftLength, int rightLength) {
    if (leftLength < 0 || rightLength < 0) {
      throw new IllegalArgumentException(
          "A reply's length can't be negative: " + leftLength + " and " + rightLength + ".");
    }
    double both = Math.max(1, (double) leftLength + rightLength);
    return (int) Math.rint(MAX_LENGTH_GAP * (double) (leftLength - rightLength) / both);
  }

  /** Counts one vote. */
  public Tally add(String left, String right, Winner winner) {
    return add(left, right, winner, 0, 0);
  }

  /** Counts one vote, with the lengths of the two replies in any one unit. */
  public Tally add(String left, String right, Winner winner, int leftLength, int rightLength) {
    int gap = lengthGap(leftLength, rightLength);
    requireRivals(left, right);
    add(index(left), index(right), gap, winner);
    return this;
  }

  /** Counts many votes between two models, all at one {@link #lengthGap}, or 0 if it is unknown. */
  public Tally addAll(
      String left, String right, int lengthGap, int leftWins, int rightWins, int ties) {
    requireRivals(left, right);
    if (leftWins < 0 || rightWins < 0 || ties < 0) {
      throw new IllegalArgumentException(
          "The counts for " + left + " against " + right + " can't be negative.");
    }
    if (lengthGap < -MAX_LENGTH_GAP || lengthGap > MAX_LENGTH_GAP) {
      throw new IllegalArgumentException("A length gap is -10 to 10, not " + lengthGap + ".");
    }
    if (leftWins > 0 || rightWins > 0 || ties > 0) {
      count(index(left), index(right), lengthGap, leftWins, rightWins, ties);
    }
    return this;
  }

  /** The number of votes. */
  public long battles() {
    return battles;
  }

  /** Whether the model has been in a battle. */
  public boolean contains(String model) {
    return indexes.containsKey(model);
  }

  void add(int left, int right, int gap, Winner winner) {
    int leftWins = winner == Winner.LEFT ? 1 : 0;
    int rightWins = winner == Winner.RIGHT ? 1 : 0;
    count(left, right, gap, leftWins, rightWins, 1 - leftWins - rightWins);
  }

  /** The model's index, which a new name is given here. */
  int index(String model) {
    Integer known = indexes.get(model);
    if (known != null) {
      return known;
    }
    if (models.size() == MAX_MODELS) {
      throw new IllegalArgumentException("A tally holds at most 1,000,000 models.");
    }
    indexes.put(model, models.size());
    models.add(model);
    return models.size() - 1;
  }

  List<String> models() {
    return Collections.unmodifiableList(models);
  }

  int cells() {
    return cells;
  }

  int first(int cell) {
    return (int) (keys[cell] >>> (MODEL_BITS + GAP_BITS));
  }

  int second(int cell) {
    return (int) (keys[cell] >>> GAP_BITS) & ((1 << MODEL_BITS) - 1);
  }

  int gap(int cell) {
    return ((int) keys[cell] & ((1 << GAP_BITS) - 1)) - MAX_LENGTH_GAP;
  }

  int firstWins(int cell) {
    return counts[cell * OUTCOMES];
  }

  int secondWins(int cell) {
    return counts[cell * OUTCOMES + 1];
  }

  int ties(int cell) {
    return counts[cell * OUTCOMES + 2];
  }

  private void count(int left, int right, int gap, int leftWins, int rightWins, int ties) {
    boolean swap = left > right;
    long pair = ((long) Math.min(left, right) << MODEL_BITS) | Math.max(left, right);
    int at = OUTCOMES * cell((pair << GAP_BITS) | ((swap ? -gap : gap) + MAX_LENGTH_GAP));
    counts[at] = Math.addExact(counts[at], swap ? rightWins : leftWins);
    counts[at + 1] = Math.addExact(counts[at + 1], swap ? leftWins : rightWins);
    counts[at + 2] = Math.addExact(counts[at + 2], ties);
    battles += (long) leftWins + rightWins + ties;
  }

  private int cell(long key) {
    int slot = slot(key);
    if (slots[slot] != 0) {
      return slots[slot] - 1;
    }
    if (cells == keys.length) {
      grow();
      slot = slot(key);
    }
    keys[cells] = key;
    slots[slot] = ++cells;
    return cells - 1;
  }

  private int slot(long key) {
    int mask = slots.length - 1;
    int slot = (int) ((key * 0x9E3779B97F4A7C15L) >>> Long.numberOfLeadingZeros(mask));
    while (slots[slot] != 0 && keys[slots[slot] - 1] != key) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  private void grow() {
    keys = Arrays.copyOf(keys, 2 * cells);
    counts = Arrays.copyOf(counts, keys.length * OUTCOMES);
    slots = new int[2 * keys.length];
    for (int cell = 0; cell < cells; cell++) {
      slots[slot(keys[cell])] = cell + 1;
    }
  }

  private static void requireRivals(String left, String right) {
    if (left.equals(right)) {
      throw new IllegalArgumentException(left + " can't battle itself.");
    }
  }
}
