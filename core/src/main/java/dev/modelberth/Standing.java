package dev.modelberth;

import dev.modelberth.arena.Rating;
import dev.modelberth.submission.StoredSubmission;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * Where a submission stands in the arena.
 *
 * @param rating from the last stored fit. Only eligible models count against its rank.
 * @param battles up to now, as are the wins and ties
 * @param ineligibleReason the strongest reason that keeps it off the ranking: the host's policy,
 *     then its status, then too few battles, then having met none of the main group
 */
public record Standing(
    StoredSubmission submission,
    Optional<Rating> rating,
    long battles,
    long wins,
    long ties,
    Optional<String> ineligibleReason) {

  /** The share of its battles that it won, with a tie as half a win. */
  public OptionalDouble winRatio() {
    return battles == 0 ? OptionalDouble.empty() : OptionalDouble.of((wins + ties / 2.0) / battles);
  }
}
