package dev.modelberth.registry.internal;

import dev.modelberth.route.Route;
import dev.modelberth.route.RouteChange;
import dev.modelberth.route.internal.Moves;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/** The tables of routes and their history, inside a transaction. */
final class RouteRows {
  private RouteRows() {}

  /**
   * Routes change one at a time. This waits for the turn, which lasts until the transaction ends.
   */
  static void lock(Sql sql) throws SQLException {
    sql.execute("SELECT version FROM mb_traffic${locked}");
  }

  static List<StoredRoute> all(Sql sql) throws SQLException {
    return sql.list("SELECT * FROM mb_routes ORDER BY name", RouteRows::stored);
  }

  static Optional<StoredRoute> find(Sql sql, String name) throws SQLException {
    return sql.first("SELECT * FROM mb_routes WHERE name = ?", RouteRows::stored, name);
  }

  static List<RouteChange> history(Sql sql, String name) throws SQLException {
    return sql.list(
        "SELECT * FROM mb_route_history WHERE name = ? ORDER BY seq",
        row ->
            new RouteChange(
                row.time("changed_at"),
                row.text("stable").isEmpty() ? Optional.empty() : Optional.of(route(row)),
                optional(row, "run_id"),
                row.text("actor"),
                row.text("reason")),
        name);
  }

  /**
   * The submissions that routes use or keep for a rollback, blends' members too, each with one such
   * route.
   */
  static Map<String, Route> spared(Sql sql) throws SQLException {
    Map<String, Route> spared = new HashMap<>();
    for (StoredRoute stored : all(sql)) {
      Route route = stored.route();
      for (String id :
          Stream.concat(route.releases().stream(), route.previous().stream()).toList()) {
        spared.put(id, route);
        sql.first("SELECT * FROM mb_submissions WHERE id = ?", SubmissionRow::read, id)
            .ifPresent(
                release ->
                    release
                        .submission()
                        .members()
                        .keySet()
                        .forEach(member -> spared.putIfAbsent(member, route)));
      }
    }
    return spared;
  }

  /** Takes a submission that must stop serving off each route that has another release to go to. */
  static void evacuate(Sql sql, String id, RouteAuthor author, Instant now) throws SQLException {
    lock(sql);
    for (StoredRoute stored : all(sql)) {
      Route route = stored.route();
      Optional<Route> left =
          route.releases().contains(id) ? Moves.without(route, id) : Optional.empty();
      if (left.isPresent()) {
        save(sql, route.name(), left, UUID.randomUUID().toString(), author, now);
      }
    }
  }

  /** Stores a change under the {@link #lock}, or a removal if there is no next state. */
  static void save(
      Sql sql, String name, Optional<Route> next, String changeId, RouteAuthor author, Instant now)
      throws SQLException {
    long version = HostStore.raiseVersion(sql);
    Route route =
        next.orElse(new Route(name, "", Optional.empty(), 0, Optional.empty(), Optional.empty()));
    long trial =
        find(sql, name)
            .filter(before -> before.route().releases().equals(route.releases()))
            .map(StoredRoute::trial)
            .orElse(route.candidate().isPresent() ? version : 0);
    sql.update(
        """
        INSERT INTO mb_route_history (change_id, name, stable, candidate, share, previous, promotion,
          changed_at, run_id, actor, reason) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
        """,
        changeId,
        name,
        route.stable(),
        route.candidate().orElse(""),
        route.share(),
        route.previous().orElse(""),
        route.promotion().orElse(""),
        now,
        author.runId().orElse(""),
        author.actor(),
        author.reason());
    sql.update("DELETE FROM mb_routes WHERE name = ?", name);
    sql.update(
        """
        INSERT INTO mb_routes SELECT name, stable, candidate, share, previous, promotion, ?
        FROM mb_route_history WHERE change_id = ? AND stable <> ''
        """,
        trial,
        changeId);
    TrialRows.forgetEnded(sql);
  }

  private static StoredRoute stored(Row row) throws SQLException {
    return new StoredRoute(route(row), row.number("trial"));
  }

  private static Route route(Row row) throws SQLException {
    return new Route(
        row.text("name"),
        row.text("stable"),
        optional(row, "candidate"),
        row.real("share"),
        optional(row, "previous"),
        optional(row, "promotion"));
  }

  private static Optional<String> optional(Row row, String column) throws SQLException {
    return Optional.of(row.text(column)).filter(text -> !text.isEmpty());
  }
}
