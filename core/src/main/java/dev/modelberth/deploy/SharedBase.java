package dev.modelberth.deploy;

import java.time.Duration;
import java.util.List;

/** How adapters share the servers of their base. Immutable. */
public final class SharedBase {
  /** The limits that vLLM takes. */
  private static final List<Integer> RANKS = List.of(8, 16, 32, 64, 128, 256, 320, 512);

  private static final SharedBase DEFAULTS = new SharedBase(32, 64, Duration.ofMinutes(10));

  private final int capacity;
  private final int maxRank;
  private final Duration grace;

  private SharedBase(int capacity, int maxRank, Duration grace) {
    this.capacity = capacity;
    this.maxRank = maxRank;
    this.grace = grace;
  }

  /** 32 adapters on a server, of rank up to 64, and a grace period of 10 minutes. */
  public static SharedBase defaults() {
    return DEFAULTS;
  }

  /** How many adapters a server takes before another is started: 1 to 1,000. */
  public SharedBase withCapacity(int adapters) {
    if (adapters < 1 || adapters > 1000) {
      throw new IllegalArgumentException(
          "A server takes 1 to 1,000 adapters, not " + adapters + ".");
    }
    return new SharedBase(adapters, maxRank, grace);
  }

  /** An adapter of a higher rank is merged. vLLM reserves memory for a full server at this rank. */
  public SharedBase withMaxRank(int rank) {
    if (!RANKS.contains(rank)) {
      throw new IllegalArgumentException(
          "The highest rank must be one of " + RANKS + ", not " + rank + ".");
    }
    return new SharedBase(capacity, rank, grace);
  }

  /** How long a server that could take another adapter is kept after its last one has gone. */
  public SharedBase withGrace(Duration grace) {
    if (grace.isNegative() || grace.toDays() > 365) {
      throw new IllegalArgumentException(
          "The grace period must be from zero to a year, not " + grace + ".");
    }
    return new SharedBase(capacity, maxRank, grace);
  }

  public int capacity() {
    return capacity;
  }

  public int maxRank() {
    return maxRank;
  }

  public Duration grace() {
    return grace;
  }

  @Override
  public String toString() {
    return "up to " + capacity + " adapters of rank up to " + maxRank;
  }
}
