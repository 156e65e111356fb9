package dev.modelberth.route.internal;

import dev.modelberth.route.Route;
import dev.modelberth.route.RouteConflictException;
import java.util.Optional;

/** What each change makes of a route. */
public final class Moves {
  private Moves() {}

  /** A route as it is first made. */
  public static Route create(String name, String stable) {
    return new Route(
        RouteNames.require(name), stable, Optional.empty(), 0, Optional.empty(), Optional.empty());
  }

  public static Route point(Route route, String id) {
    return alone(
        route, id, id.equals(route.stable()) ? route.previous() : Optional.of(route.stable()));
  }

  public static Route split(Route route, String id, double share) {
    if (!(share >= 0 && share <= 100)) {
      throw new IllegalArgumentException(
          "A share is a percentage from 0 to 100, not " + share + ".");
    } else if (id.equals(route.stable())) {
      throw new IllegalArgumentException(
          id + " is the stable release of " + route.name() + ", so it can't be its candidate too.");
    }
    return new Route(
        route.name(), route.stable(), Optional.of(id), share, route.previous(), route.promotion());
  }

  /** The release that it leaves is not kept, so a second rollback can't bring that back. */
  public static Route rollback(Route route) {
    String leaving = route.candidate().orElse(route.stable());
    return without(route, leaving)
        .orElseThrow(
            () ->
                new RouteConflictException(
                    "Can't roll back "
                        + route.name()
                        + ": it has no candidate, and no release before "
                        + leaving
                        + "."));
  }

  /** The route with a release taken off it, which ends any promotion. Empty if nothing is left. */
  public static Optional<Route> without(Route route, String id) {
    Optional<Route> left =
        id.equals(route.stable())
            ? route.previous().map(previous -> alone(route, previous, Optional.empty()))
            : Optional.of(alone(route, route.stable(), route.previous()));
    return left.map(rest -> heldBy(rest, Optional.empty()));
  }

  public static Route keeping(Route route, Optional<String> previous) {
    return new Route(
        route.name(),
        route.stable(),
        route.candidate(),
        route.share(),
        previous,
        route.promotion());
  }

  public static Route heldBy(Route route, Optional<String> promotion) {
    return new Route(
        route.name(),
        route.stable(),
        route.candidate(),
        route.share(),
        route.previous(),
        promotion);
  }

  private static Route alone(Route route, String stable, Optional<String> previous) {
    return new Route(route.name(), stable, Optional.empty(), 0, previous, route.promotion());
  }
}
