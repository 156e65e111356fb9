package dev.modelberth.route;

import dev.modelberth.route.internal.Shares;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A name that applications chat with, and the submissions behind it.
 *
 * @param share the percentage of conversations that go to the candidate; 0 without one
 * @param previous the stable release before this one, which is kept in service for a rollback
 * @param promotion the id of the run that is promoting a release, if one is
 */
public record Route(
    String name,
    String stable,
    Optional<String> candidate,
    double share,
    Optional<String> previous,
    Optional<String> promotion) {

  /** The releases that take its traffic, the stable one first. */
  public List<String> releases() {
    return Stream.concat(Stream.of(stable), candidate.stream()).toList();
  }

  /** Such as {@code chat: acme-pony_v1, and 5% to acme-pony_v2}. */
  @Override
  public String toString() {
    return name
        + ": "
        + stable
        + candidate.map(id -> ", and " + Shares.format(share) + " to " + id).orElse("");
  }
}
