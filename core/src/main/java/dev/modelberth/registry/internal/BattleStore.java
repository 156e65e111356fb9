package dev.modelberth.registry.internal;

import dev.modelberth.arena.Evidence;
import dev.modelberth.arena.Pairing;
import dev.modelberth.arena.Rating;
import dev.modelberth.arena.Tally;
import dev.modelberth.arena.Vote;
import dev.modelberth.arena.Winner;
import dev.modelberth.submission.UnknownSubmissionException;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalDouble;

/** Battles, and the counts that each vote adds to in the same transaction. */
public final class BattleStore {
  private final Database database;
  private final Clock clock;

  public BattleStore(Database database, Clock clock) {
    this.database = database;
    this.clock = clock;
  }

  /** Stores a battle that waits for its vote. */
  public void open(String id, Pairing pairing, int leftLength, int rightLength) {
    database.change(sql -> insert(sql, id, pairing, leftLength, rightLength));
  }

  /** The vote on a stored battle, which is this one unless it had one. Empty if there is none. */
  public Optional<Counted> vote(String id, Winner winner) {
    return database.write(sql -> vote(sql, id, winner));
  }

  /** Stores a battle with its vote. Returns false if it had one. */
  public boolean record(Vote vote) {
    return database.write(
        sql -> {
          insert(sql, vote.battleId(), vote.pairing(), vote.leftLength(), vote.rightLength());
          Counted counted = vote(sql, vote.battleId(), vote.winner()).orElseThrow();
          Pairing stored = counted.vote().pairing();
          if (!stored.equals(vote.pairing())) {
            throw new IllegalArgumentException(
                "Battle %s was %s against %s. Give each battle an id of its own."
                    .formatted(vote.battleId(), stored.left(), stored.right()));
          }
          return counted.now();
        });
  }

  /** Forgets the battles from before that time that nobody voted on. */
  public void expire(Instant before) {
    database.write(
        sql -> sql.update("DELETE FROM mb_battles WHERE winner = '' AND fought_at < ?", before));
  }

  private void insert(Sql sql, String id, Pairing pairing, int leftLength, int rightLength)
      throws SQLException {
    sql.update(
        "INSERT INTO mb_battles VALUES (?, ?, ?, ?, ?, '', ?) ON CONFLICT DO NOTHING",
        id,
        seqOf(sql, pairing.left()),
        seqOf(sql, pairing.right()),
        leftLength,
        rightLength,
        clock.instant());
  }

  private static long seqOf(Sql sql, String id) throws SQLException {
    return sql.first("SELECT seq FROM mb_submissions WHERE id = ?", row -> row.number("seq"), id)
        .orElseThrow(() -> new UnknownSubmissionException(id));
  }

  private static Optional<Counted> vote(Sql sql, String id, Winner winner) throws SQLException {
    boolean now =
        sql.update("UPDATE mb_battles SET winner = ? WHERE id = ? AND winner = ''", winner, id) > 0;
    Optional<Vote> vote =
        sql.first(
            """
            SELECT b.*, l.id AS left_id, r.id AS right_id FROM mb_battles b
            JOIN mb_submissions l ON l.seq = b.left_seq JOIN mb_submissions r ON r.seq = b.right_seq
            WHERE b.id = ? AND b.winner <> ''
            """,
            row ->
                new Vote(
                    id,
                    new Pairing(row.text("left_id"), row.text("right_id")),
                    row.constant("winner", Winner.class),
                    row.integer("left_length"),
                    row.integer("right_length")),
            id);
    if (now) {
      count(sql, vote.orElseThrow());
    }
    return vote.map(stored -> new Counted(stored, now));
  }

  private static void count(Sql sql, Vote vote) throws SQLException {
    Entrant left = entrant(sql, vote.pairing().left());
    Entrant right = entrant(sql, vote.pairing().right());
    // Rows are locked in the order of their keys, so two votes can't deadlock.
    boolean swap = left.seq() > right.seq();
    Entrant low = swap ? right : left;
    Entrant high = swap ? left : right;
    double lowScore = swap ? 1 - vote.winner().leftScore() : vote.winner().leftScore();
    int gap = Tally.lengthGap(vote.leftLength(), vote.rightLength());
    credit(sql, low, par(sql, low, high), lowScore);
    credit(sql, high, par(sql, high, low), 1 - lowScore);
    sql.update(
        """
        INSERT INTO mb_pairs AS p (low_seq, high_seq, length_gap, low_wins, high_wins, ties)
        VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (low_seq, high_seq, length_gap) DO UPDATE
        SET low_wins = p.low_wins + excluded.low_wins, high_wins = p.high_wins + excluded.high_wins,
          ties = p.ties + excluded.ties
        """,
        low.seq(),
        high.seq(),
        swap ? -gap : gap,
        lowScore == 1,
        lowScore == 0,
        vote.winner() == Winner.TIE);
  }

  private static Entrant entrant(Sql sql, String id) throws SQLException {
    return sql.first(Entrant.SELECT + "WHERE s.id = ?", Entrant::read, id).orElseThrow();
  }

  /**
   * What a model at the bar would score. Before the first fit, the bar is the field. After it, an
   * opponent that the fit can't place says nothing about the model.
   */
  private static OptionalDouble par(Sql sql, Entrant model, Entrant opponent) throws SQLException {
    if (opponent.rating().isEmpty()) {
      boolean fitted = sql.first("SELECT 1 FROM mb_fit WHERE models > 0", row -> true).isPresent();
      return fitted ? OptionalDouble.empty() : OptionalDouble.of(0.5);
    }
    Rating rating = opponent.rating().get();
    return model.rating().filter(own -> own.group() != rating.group()).isPresent()
        ? OptionalDouble.empty()
        : OptionalDouble.of(Evidence.par(opponent.bar(), rating));
  }

  private static void credit(Sql sql, Entrant model, OptionalDouble par, double score)
      throws SQLException {
    Evidence gained = Evidence.NONE.after(par.orElse(score), score);
    sql.update(
        """
        INSERT INTO mb_standings AS t VALUES (?, 1, ?, ?, ?, 1, ?, ?, ?)
        ON CONFLICT (submission_seq) DO UPDATE
        SET battles = t.battles + 1, wins = t.wins + excluded.wins, ties = t.ties + excluded.ties,
          trial = excluded.trial,
          trial_battles = 1 + CASE t.trial WHEN excluded.trial THEN t.trial_battles ELSE 0 END,
          cautious = excluded.cautious + CASE t.trial WHEN excluded.trial THEN t.cautious ELSE 0 END,
          steady = excluded.steady + CASE t.trial WHEN excluded.trial THEN t.steady ELSE 0 END,
          bold = excluded.bold + CASE t.trial WHEN excluded.trial THEN t.bold ELSE 0 END
        """,
        model.seq(),
        score == 1,
        score == 0.5,
        model.trial(),
        gained.cautious(),
        gained.steady(),
        gained.bold());
  }

  /** A battle's vote, and whether it was counted just now. */
  public record Counted(Vote vote, boolean now) {}
}
