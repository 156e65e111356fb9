package dev.modelberth.registry.internal;

import dev.modelberth.arena.BradleyTerry;
import dev.modelberth.arena.Rating;
import dev.modelberth.arena.Tally;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.UnknownSubmissionException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What a fit reads, and the last fit. */
public final class RatingStore {
  // PostgreSQL's driver holds a whole result in memory, so the pairs are read in pages.
  private static final int PAGE = 100_000;

  private final Database database;

  /**
   * The last fit. It has no models if there was none.
   *
   * @param lengthEffect 0 unless the method controls for length
   */
  public record Fit(
      Instant time,
      long battles,
      int models,
      int groups,
      boolean approximate,
      BradleyTerry method,
      double lengthEffect) {}

  /** One model's row of a fit. */
  public record Placed(long seq, Rating rating, double bar) {}

  /** An entrant with its whole submission. */
  public record Listed(StoredSubmission submission, Entrant entrant) {}

  private record Pair(
      long seq, long low, long high, int gap, int lowWins, int highWins, int ties) {}

  public RatingStore(Database database) {
    this.database = database;
  }

  public List<Entrant> inService() {
    return database.read(
        sql ->
            sql.list(Entrant.SELECT + "WHERE s.status = 'deployed' ORDER BY s.seq", Entrant::read));
  }

  /** Every submission that has been in a battle. */
  public List<Entrant> veterans() {
    return database.read(sql -> sql.list(Entrant.SELECT + "WHERE t.battles > 0", Entrant::read));
  }

  public Listed get(String id) {
    return listed("WHERE s.id = ?", id).stream()
        .findFirst()
        .orElseThrow(() -> new UnknownSubmissionException(id));
  }

  public List<Listed> page(int offset, int limit) {
    return listed(
        "WHERE r.position >= ? AND r.position < ? ORDER BY r.position",
        offset,
        (long) offset + limit);
  }

  public List<Listed> listInService() {
    return listed("WHERE s.status = 'deployed' ORDER BY r.position NULLS LAST, s.seq");
  }

  /** The votes between these models. One whose first vote came after they were read is left out. */
  public Tally tally(List<Entrant> models) {
    Map<Long, String> ids = new HashMap<>();
    models.forEach(model -> ids.put(model.seq(), model.id()));
    Tally tally = new Tally();
    List<Pair> page = pairsAfter(0);
    while (!page.isEmpty()) {
      for (Pair pair : page) {
        String low = ids.get(pair.low());
        String high = ids.get(pair.high());
        if (low != null && high != null) {
          tally.addAll(low, high, pair.gap(), pair.lowWins(), pair.highWins(), pair.ties());
        }
      }
      page = pairsAfter(page.get(page.size() - 1).seq());
    }
    return tally;
  }

  public Fit fit() {
    return database.read(sql -> sql.first("SELECT * FROM mb_fit", RatingStore::fit)).orElseThrow();
  }

  /** Replaces the last fit, unless another host has meanwhile stored one of more votes. */
  public void save(Fit fit, List<Placed> rows) {
    List<List<?>> values = new ArrayList<>();
    for (Placed row : rows) {
      Rating rating = row.rating();
      values.add(
          List.of(
              row.seq(),
              values.size(),
              rating.rating(),
              rating.lower(),
              rating.upper(),
              rating.rank(),
              rating.battles(),
              rating.wins(),
              rating.ties(),
              rating.group(),
              row.bar()));
    }
    database.change(
        sql -> {
          if (replaceFit(sql, fit)) {
            sql.update("DELETE FROM mb_ratings");
            sql.batch(
                "INSERT INTO mb_ratings VALUES (" + Sql.placeholders(11) + ")", values, row -> row);
          }
        });
  }

  private static boolean replaceFit(Sql sql, Fit fit) throws SQLException {
    return sql.update(
            """
            UPDATE mb_fit SET fitted_at = ?, battles = ?, models = ?, group_count = ?,
              approximate = ?, anchor = ?, center = ?, control_length = ?, length_effect = ?
            WHERE battles <= ?
            """,
            fit.time(),
            fit.battles(),
            fit.models(),
            fit.groups(),
            fit.approximate(),
            fit.method().anchor().orElse(""),
            fit.method().center(),
            fit.method().controlsLength(),
            fit.lengthEffect(),
            fit.battles())
        > 0;
  }

  private List<Listed> listed(String condition, Object... arguments) {
    return database.read(
        sql ->
            sql.list(
                Entrant.SELECT + condition,
                row -> new Listed(SubmissionRow.read(row), Entrant.read(row)),
                arguments));
  }

  private List<Pair> pairsAfter(long seq) {
    return database.read(
        sql ->
            sql.list(
                "SELECT * FROM mb_pairs WHERE seq > ? ORDER BY seq LIMIT " + PAGE,
                row ->
                    new Pair(
                        row.number("seq"),
                        row.number("low_seq"),
                        row.number("high_seq"),
                        row.integer("length_gap"),
                        row.integer("low_wins"),
                        row.integer("high_wins"),
                        row.integer("ties")),
                seq));
  }

  private static Fit fit(Row row) throws SQLException {
    BradleyTerry.Builder method = BradleyTerry.builder().controlLength(row.flag("control_length"));
    if (!row.text("anchor").isEmpty()) {
      method.anchor(row.text("anchor"), row.real("center"));
    }
    return new Fit(
        row.time("fitted_at"),
        row.number("battles"),
        row.integer("models"),
        row.integer("group_count"),
        row.flag("approximate"),
        method.build(),
        row.real("length_effect"));
  }
}
