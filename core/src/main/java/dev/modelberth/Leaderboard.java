package dev.modelberth;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * A page of the last stored fit, retired models included.
 *
 * @param standings best first, group by group
 * @param fitted empty if there has been no fit
 * @param models in the whole fit, as are the battles
 * @param groups more than 1 if some models have never met the others, even indirectly
 * @param lengthEffect the points for a reply twice as long, if length was controlled for
 */
public record Leaderboard(
    List<Standing> standings,
    Optional<Instant> fitted,
    int models,
    long battles,
    int groups,
    boolean approximateIntervals,
    OptionalDouble lengthEffect) {
  public Leaderboard {
    standings = List.copyOf(standings);
  }
}
