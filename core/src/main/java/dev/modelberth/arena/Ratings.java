package dev.modelberth.arena;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.function.Predicate;

/** The result of a {@link BradleyTerry} fit. Immutable. */
public final class Ratings {
  private final List<Rating> all;
  private final Map<String, Rating> byName = new HashMap<>();
  private final boolean approximate;
  private final OptionalDouble lengthEffect;

  Ratings(List<Rating> all, boolean approximate, OptionalDouble lengthEffect) {
    this.all = List.copyOf(all);
    this.approximate = approximate;
    this.lengthEffect = lengthEffect;
    all.forEach(rating -> byName.put(rating.name(), rating));
  }

  /** Every model, best first. */
  public List<Rating> all() {
    return all;
  }

  /** The model's rating, or nothing if it has been in no battle. */
  public Optional<Rating> of(String model) {
    return Optional.ofNullable(byName.get(model));
  }

  /**
   * The models by {@link Rating#group}. More than one group means that no chain of battles links
   * them, so their ratings can't be compared.
   */
  public List<List<Rating>> groups() {
    Map<Integer, List<Rating>> groups = new TreeMap<>();
    for (Rating rating : all) {
      groups.computeIfAbsent(rating.group(), unused -> new ArrayList<>()).add(rating);
    }
    return groups.values().stream().map(List::copyOf).toList();
  }

  /** The same ratings, with ranks for which only the models that pass the test count. */
  public Ratings rankedAgainst(Predicate<Rating> counts) {
    List<double[]> lowers =
        groups().stream()
            .map(
                group ->
                    group.stream().filter(counts).mapToDouble(Rating::lower).sorted().toArray())
            .toList();
    List<Rating> ranked =
        all.stream()
            .map(
                rating ->
                    rating.withRank(1 + countAbove(lowers.get(rating.group()), rating.upper())))
            .toList();
    return new Ratings(ranked, approximate, lengthEffect);
  }

  /** Whether the widths of the intervals are estimates, as they are above 2,000 models. */
  public boolean approximateIntervals() {
    return approximate;
  }

  /** The points that voters give a reply for being twice as long, if length was controlled for. */
  public OptionalDouble lengthEffect() {
    return lengthEffect;
  }

  private static int countAbove(double[] sorted, double limit) {
    int low = 0;
    int high = sorted.length;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (sorted[middle] > limit) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return sorted.length - low;
  }
}
