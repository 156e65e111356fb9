package dev.modelberth.examples.bench;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * Fills a registry with years of use, in SQL, since ten million transactions would take hours.
 *
 * <p>Models improve over time and meet only their contemporaries, which is the hardest shape for
 * the fit. Replies vary in length, so that nearly every battle is a row of the pairs' table too.
 */
final class RegistryLoad {
  static final int MODELS = 20_000;

  private static final String SUBMIT =
      """
      WITH RECURSIVE numbers (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < 100000)
      INSERT INTO mb_submissions (seq, id, idempotency_key, spec, developer, created_at, status,
        status_at)
      SELECT n, 'model_v' || n, 'key-' || n, spec, 'developer-' || (n % 500), created_at,
        CASE WHEN n BETWEEN 19801 AND 20000 THEN 'deployed' WHEN n < 20000 THEN 'torndown'
          ELSE 'failed' END, status_at
      FROM numbers, mb_submissions WHERE seq = 1
      """;

  private static final String LABEL =
      "INSERT INTO mb_labels SELECT 'team', 'team-' || (seq % 40), seq FROM mb_submissions";

  // Each model starts 500 battles against those up to 300 places from it. A fifth are ties between
  // equals. The chained squares stand in for a seeded generator, which neither database has.
  private static final String FIGHT =
      """
      WITH turns AS MATERIALIZED (SELECT seq AS turn FROM mb_submissions WHERE seq <= 500),
      seeds AS (
        SELECT m.seq AS a, m.seq * 500 + turn AS n,
          ((m.seq * 500 + turn) * 48271) % 2147483647 AS x
        FROM mb_submissions m CROSS JOIN turns WHERE m.seq <= 20000),
      mixed AS MATERIALIZED (SELECT a, n, (x * x + n) % 2147483647 AS y FROM seeds),
      pairs AS (
        SELECT a, n, y, ((y * y + n) % 2147483647) / CAST(2147483647 AS DOUBLE PRECISION) AS luck,
          CASE WHEN a + 1 + y % 300 <= 20000 THEN a + 1 + y % 300 ELSE a - 1 - y % 300 END AS b
        FROM mixed),
      odds AS MATERIALIZED (
        SELECT a, b, n, y, luck, 1 / (1 + exp(CAST((b * 7919) % 300 - (a * 7919) % 300
          + (b - a) / CAST(50 AS DOUBLE PRECISION) AS DOUBLE PRECISION) / 173.7178)) AS p
        FROM pairs)
      INSERT INTO mb_battles
      SELECT 'battle-' || (10000000 + n), a, b, 20 + (y / 300) % 300, 20 + (y / 90000) % 300,
        CASE WHEN abs(luck - p) < 0.1 - abs(p - 0.5) / 5 THEN 'tie' WHEN luck < p THEN 'left'
          ELSE 'right' END, 0
      FROM odds
      """;

  private static final String PAIR =
      """
      INSERT INTO mb_pairs (low_seq, high_seq, length_gap, low_wins, high_wins, ties)
      SELECT CASE side WHEN 1 THEN left_seq ELSE right_seq END,
        CASE side WHEN 1 THEN right_seq ELSE left_seq END,
        side * 10 * (left_length - right_length) / (left_length + right_length),
        count(*) FILTER (WHERE side * won = 1), count(*) FILTER (WHERE side * won = -1),
        count(*) FILTER (WHERE won = 0)
      FROM (SELECT *, CASE WHEN left_seq < right_seq THEN 1 ELSE -1 END AS side,
        CASE winner WHEN 'left' THEN 1 WHEN 'right' THEN -1 ELSE 0 END AS won FROM mb_battles) b
      GROUP BY 1, 2, 3
      """;

  private static final String STAND =
      """
      INSERT INTO mb_standings
      SELECT model, sum(battles), sum(wins), sum(ties), 0, sum(battles), 0, 0, 0 FROM (
        SELECT low_seq AS model, sum(low_wins + high_wins + ties) AS battles,
          sum(low_wins) AS wins, sum(ties) AS ties FROM mb_pairs GROUP BY 1
        UNION ALL
        SELECT high_seq, sum(low_wins + high_wins + ties), sum(high_wins), sum(ties)
        FROM mb_pairs GROUP BY 1) sides
      GROUP BY model
      """;

  private RegistryLoad() {}

  /** The strength that {@link #FIGHT} gives the model with that version. */
  static double strength(long version) {
    return (double) ((version * 7919) % 300) + (double) version / 50;
  }

  /** Copies the registry's one submission. Steps that an earlier run finished are not repeated. */
  static void fill(Connection connection, boolean battles) throws SQLException {
    try (Statement sql = connection.createStatement()) {
      unlessAny(sql, "mb_submissions WHERE seq > 1", SUBMIT);
      unlessAny(sql, "mb_labels", LABEL);
      if (!battles) {
        sql.execute("ANALYZE");
        return;
      }
      unlessAny(sql, "mb_battles", FIGHT);
      unlessAny(sql, "mb_pairs", PAIR);
      if (unlessAny(sql, "mb_standings", STAND)
          && connection.getMetaData().getDatabaseProductName().equals("PostgreSQL")) {
        sql.execute("VACUUM ANALYZE"); // As autovacuum would have, over the years.
      }
    }
  }

  private static boolean unlessAny(Statement sql, String rows, String insert) throws SQLException {
    try (ResultSet any = sql.executeQuery("SELECT 1 FROM " + rows + " LIMIT 1")) {
      if (any.next()) {
        return false;
      }
    }
    System.err.println("Loading " + rows);
    sql.execute(insert);
    return true;
  }
}
