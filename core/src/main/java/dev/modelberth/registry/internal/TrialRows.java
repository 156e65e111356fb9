package dev.modelberth.registry.internal;

import dev.modelberth.route.Comparison;
import dev.modelberth.route.Route;
import dev.modelberth.route.Signal;
import dev.modelberth.route.internal.Counter;
import dev.modelberth.route.internal.Observations;
import dev.modelberth.route.internal.Observations.Claim;
import dev.modelberth.route.internal.TrialCounts;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The tables of what hosts have seen of candidates and stable releases. */
final class TrialRows {
  private static final int CLAIMS_PER_STATEMENT = 500;

  /** Hosts lock rows in one order, so that two batches can't deadlock. */
  private static final Comparator<Claim> CLAIM_ORDER =
      Comparator.comparing(
          Claim::key,
          Comparator.comparingLong(Claim.Key::trial)
              .thenComparingLong(Claim.Key::draw)
              .thenComparing(Claim.Key::signal));

  private static final Comparator<Counter> COUNTER_ORDER =
      Comparator.comparingLong(Counter::trial)
          .thenComparingDouble(Counter::share)
          .thenComparing(Counter::candidate)
          .thenComparing(Counter::measure);

  private TrialRows() {}

  /** Adds what a host has seen of the trials that still go on. */
  static void add(Sql sql, Observations.Batch batch) throws SQLException {
    List<Long> open =
        sql.list("SELECT trial FROM mb_routes WHERE trial <> 0", row -> row.number("trial"));
    Map<Counter, Long> counts = new TreeMap<>(COUNTER_ORDER);
    counts.putAll(batch.counts());
    counts.keySet().removeIf(counter -> !open.contains(counter.trial()));
    List<Claim> claims =
        batch.claims().stream()
            .filter(claim -> open.contains(claim.key().trial()))
            .sorted(CLAIM_ORDER)
            .toList();
    for (int from = 0; from < claims.size(); from += CLAIMS_PER_STATEMENT) {
      granted(sql, claims.subList(from, Math.min(claims.size(), from + CLAIMS_PER_STATEMENT)))
          .forEach(counter -> counts.merge(counter, 1L, Long::sum));
    }
    sql.batch(
        """
        INSERT INTO mb_trial_counts AS c VALUES (?, ?, ?, ?, ?)
        ON CONFLICT (trial, share, candidate, measure) DO UPDATE SET n = c.n + excluded.n
        """,
        counts.keySet(),
        counter ->
            List.of(
                counter.trial(),
                counter.share(),
                counter.candidate(),
                counter.measure(),
                counts.getOrDefault(counter, 0L)));
  }

  /** Stores claims, and returns the counters of those that no host had made before. */
  private static List<Counter> granted(Sql sql, List<Claim> claims) throws SQLException {
    Set<Claim.Key> first =
        new HashSet<>(
            sql.list(
                "INSERT INTO mb_trial_claims VALUES "
                    + String.join(", ", Collections.nCopies(claims.size(), "(?, ?, ?)"))
                    + " ON CONFLICT DO NOTHING RETURNING *",
                row ->
                    new Claim.Key(
                        row.number("trial"),
                        row.number("draw"),
                        row.constant("signal", Signal.class)),
                claims.stream()
                    .map(Claim::key)
                    .flatMap(key -> Stream.<Object>of(key.trial(), key.draw(), key.signal()))
                    .toArray()));
    return claims.stream()
        .filter(claim -> first.remove(claim.key()))
        .flatMap(claim -> claim.adds().stream())
        .toList();
  }

  static Comparison compare(Sql sql, StoredRoute stored) throws SQLException {
    Route route = stored.route();
    if (route.candidate().isEmpty()) {
      return Comparison.NONE;
    }
    Map<Counter, Long> counts = new HashMap<>();
    sql.each(
        "SELECT * FROM mb_trial_counts WHERE trial = ?",
        row ->
            counts.put(
                new Counter(
                    stored.trial(), row.real("share"), row.flag("candidate"), row.text("measure")),
                row.number("n")),
        stored.trial());
    String candidate = route.candidate().get();
    return new TrialCounts(stored.trial(), counts)
        .compare(
            route.share(),
            wins(sql, route.stable(), candidate),
            wins(sql, candidate, route.stable()));
  }

  private static long wins(Sql sql, String winner, String loser) throws SQLException {
    return sql.first(
            """
        SELECT coalesce(sum(CASE WHEN p.low_seq = w.seq THEN p.low_wins ELSE p.high_wins END), 0) AS n
        FROM mb_submissions w, mb_submissions l, mb_pairs p WHERE w.id = ? AND l.id = ?
          AND ((p.low_seq = w.seq AND p.high_seq = l.seq) OR (p.low_seq = l.seq AND p.high_seq = w.seq))
        """,
            row -> row.number("n"),
            winner,
            loser)
        .orElseThrow();
  }

  static void forgetEnded(Sql sql) throws SQLException {
    for (String table : List.of("mb_trial_claims", "mb_trial_counts")) {
      sql.update("DELETE FROM " + table + " WHERE trial NOT IN (SELECT trial FROM mb_routes)");
    }
  }
}
