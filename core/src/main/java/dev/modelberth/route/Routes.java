package dev.modelberth.route;

import dev.modelberth.chat.ChatException;
import dev.modelberth.chat.Routing;
import java.util.List;
import java.util.Optional;

/**
 * The stored routes. Thread-safe. Hosts don't implement this interface.
 *
 * <p>A change returns once every host has taken it up and finished the replies that it had begun
 * before, or has lost its lease. A host takes a change up within a second.
 *
 * <p>A release is asked for one token before it is given traffic. If it has none to give, the
 * change throws {@link ChatException} and the route stays as it was. A method that needs the route
 * to exist throws {@link UnknownRouteException}.
 */
public interface Routes {
  /** Returns a view whose changes are recorded under this name, in place of {@code host}. */
  Routes as(String actor);

  Optional<Route> find(String name);

  default Route get(String name) {
    return find(name).orElseThrow(() -> new UnknownRouteException(name));
  }

  /** By name. */
  List<Route> list();

  /** Every change, oldest first. It outlasts the route. */
  List<RouteChange> history(String name);

  /** The figures of its present candidate. They lag by up to a second. */
  Comparison compare(String name);

  /**
   * Makes a deployed model or blend the stable release, with all the traffic. It creates the route
   * if need be. Idempotent. Naming the candidate of a promotion approves that promotion.
   *
   * @param name up to 63 letters, digits, dots, hyphens and underscores, not ending like a
   *     submission's id
   * @throws RouteConflictException if another release is being promoted
   */
  Route point(String name, String submissionId, String reason);

  /**
   * Makes a deployed model or blend the candidate, or changes its share. Nothing judges it.
   *
   * @param share a percentage from 0 to 100
   * @throws RouteConflictException if a release is being promoted
   */
  Route split(String name, String submissionId, double share, String reason);

  /**
   * Takes the candidate off the route, which ends its promotion. With no candidate, it goes back to
   * the previous release.
   *
   * @throws RouteConflictException if there is neither
   */
  Route rollback(String name, String reason);

  /** Gives up the previous release, so that it can be retired or torn down. Idempotent. */
  Route dropPrevious(String name, String reason);

  /** Removes the route. Its releases stay deployed, and its chats fail until it is made again. */
  void remove(String name, String reason);

  /**
   * Counts a user's feedback in the comparison that a reply was part of, if that still goes on. It
   * returns at once, and is stored with the next heartbeat.
   *
   * @param replyId from the reply's {@link Routing}, or the {@code id} of a chat completion
   * @throws IllegalArgumentException if no route's reply has such an id
   */
  void feedback(String replyId, Feedback feedback);
}
