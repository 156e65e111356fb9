package dev.modelberth.registry.internal;

import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.internal.RunState;
import dev.modelberth.route.Comparison;
import dev.modelberth.route.Route;
import dev.modelberth.route.RouteChange;
import dev.modelberth.route.RouteConflictException;
import dev.modelberth.route.internal.Moves;
import dev.modelberth.submission.SubmissionStatus;
import dev.modelberth.submission.WrongStatusException;
import java.sql.SQLException;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.UnaryOperator;

/** The routes in the database. */
public final class RouteStore {
  private final Database database;
  private final Clock clock;

  RouteStore(Database database, Clock clock) {
    this.database = database;
    this.clock = clock;
  }

  public List<StoredRoute> all() {
    return database.read(RouteRows::all);
  }

  public Optional<StoredRoute> find(String name) {
    return database.read(sql -> RouteRows.find(sql, name));
  }

  public List<RouteChange> history(String name) {
    return database.read(sql -> RouteRows.history(sql, name));
  }

  public Comparison compare(StoredRoute route) {
    return database.read(sql -> TrialRows.compare(sql, route));
  }

  /**
   * Changes a route, and returns it. Empty stands for a route that does not exist.
   *
   * @throws WrongStatusException if that would give traffic to a submission that is not in service,
   *     unless its own run does so
   * @throws RouteConflictException if the author is a run that has ended, or whose promotion
   *     someone has ended
   */
  public Optional<Route> change(
      String name, RouteAuthor author, UnaryOperator<Optional<Route>> move) {
    String changeId = UUID.randomUUID().toString();
    return database.write(
        sql -> {
          RouteRows.lock(sql);
          Optional<Route> before = RouteRows.find(sql, name).map(StoredRoute::route);
          // A commit whose reply was lost must not roll back twice.
          if (sql.first("SELECT 1 FROM mb_route_history WHERE change_id = ?", row -> true, changeId)
              .isPresent()) {
            return before;
          }
          if (author.runId().isPresent()) {
            requireEntitled(sql, name, before, author.runId().get());
          }
          Optional<Route> after = move.apply(before);
          for (String id : releases(after)) {
            if (!releases(before).contains(id)) {
              requireServing(sql, id, author);
            }
          }
          if (!after.equals(before)) {
            RouteRows.save(sql, name, after, changeId, author, clock.instant());
          }
          return after;
        });
  }

  /** Frees a route of a run's hold. Unless the run succeeded, its submission leaves the route. */
  public void endPromotion(String name, String runId) {
    database.change(
        sql -> {
          RouteRows.lock(sql);
          Optional<Route> held =
              RouteRows.find(sql, name)
                  .map(StoredRoute::route)
                  .filter(route -> route.promotion().equals(Optional.of(runId)));
          if (held.isEmpty()) {
            return;
          }
          RunState run = RunRows.where(sql, "id = ?", runId).get(0);
          if (run.status() == RunStatus.SUCCEEDED
              || !held.get().releases().contains(run.submissionId())) {
            sql.update("UPDATE mb_routes SET promotion = '' WHERE name = ?", name);
          } else {
            List<RouteChange> history =
                held.get().stable().equals(run.submissionId())
                    ? RouteRows.history(sql, name)
                    : List.of();
            String reason =
                run.status() == null
                    ? "its promotion starts again"
                    : "its run did not succeed: " + run.cause();
            RouteRows.save(
                sql,
                name,
                Moves.without(held.get(), run.submissionId())
                    .map(left -> withEarlierPrevious(left, history)),
                UUID.randomUUID().toString(),
                new RouteAuthor(Optional.of(runId), JournalAppender.ACTOR, reason),
                clock.instant());
          }
        });
  }

  /** Gives a stable release that comes back the previous one that it last had. */
  private static Route withEarlierPrevious(Route route, List<RouteChange> history) {
    return history.stream()
        .flatMap(change -> change.route().stream())
        .filter(earlier -> earlier.stable().equals(route.stable()))
        .reduce((older, newer) -> newer)
        .map(last -> Moves.keeping(route, last.previous()))
        .orElse(route);
  }

  private static List<String> releases(Optional<Route> route) {
    return route.map(Route::releases).orElse(List.of());
  }

  /** The lock on the submission orders this against its teardown. */
  private void requireServing(Sql sql, String id, RouteAuthor author) throws SQLException {
    SubmissionStatus status = new StatusTransition(sql, id, clock.instant()).status();
    if (!InService.holds(sql, id) && !(status == SubmissionStatus.PENDING && author.isRunOf(id))) {
      throw new WrongStatusException(id, status, "route to");
    }
  }

  private static void requireEntitled(Sql sql, String name, Optional<Route> route, String runId)
      throws SQLException {
    if (RunRows.where(sql, "id = ?", runId).get(0).status() != null) {
      throw new RouteConflictException(
          "Run " + runId + " has ended, so it can't change " + name + ".");
    }
    Optional<String> run = Optional.of(runId);
    if (!route.flatMap(Route::promotion).equals(run)) {
      List<RouteChange> history = RouteRows.history(sql, name);
      Optional<RouteChange> ending =
          history.stream()
              .dropWhile(change -> !change.runId().equals(run))
              .filter(
                  change ->
                      change.route().flatMap(Route::promotion).isEmpty()
                          && !change.runId().equals(run))
              .findFirst();
      if (ending.isPresent()) {
        throw new RouteConflictException(
            "The promotion was ended by " + ending.get().actor() + ": " + ending.get().reason());
      }
    }
  }
}
