package dev.modelberth.registry.internal;

import dev.modelberth.arena.Evidence;
import dev.modelberth.arena.Rating;
import dev.modelberth.submission.SubmissionStatus;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Optional;

/**
 * A submission as the arena sees it.
 *
 * @param policyReason why the host's policy made it ineligible, or an empty string
 * @param rating from the last stored fit
 * @param bar that the fit held its group to; 0 without a rating
 */
public record Entrant(
    long seq,
    String id,
    SubmissionStatus status,
    boolean isProtected,
    String policyReason,
    long battles,
    long wins,
    long ties,
    long trial,
    long trialBattles,
    Evidence evidence,
    Optional<Rating> rating,
    double bar) {

  /** Selects every column that {@link #read} and {@link SubmissionRow#read} need. */
  static final String SELECT =
      """
      SELECT s.*, t.*, r.*,
        (SELECT max(seq) FROM mb_runs WHERE submission_id = s.id AND parent_id = ''
          AND status IN ('', 'succeeded')) AS newest_run
      FROM mb_submissions s
      LEFT JOIN mb_standings t ON t.submission_seq = s.seq
      LEFT JOIN mb_ratings r ON r.submission_seq = s.seq
      """;

  static Entrant read(Row row) throws SQLException {
    String id = row.text("id");
    long trial = row.number("newest_run");
    boolean current = row.number("trial") == trial;
    return new Entrant(
        row.number("seq"),
        id,
        row.constant("status", SubmissionStatus.class),
        row.flag("protected"),
        row.text("ineligible_reason"),
        row.number("battles"),
        row.number("wins"),
        row.number("ties"),
        trial,
        current ? row.number("trial_battles") : 0,
        current
            ? new Evidence(row.real("cautious"), row.real("steady"), row.real("bold"))
            : Evidence.NONE,
        row.number("rated_battles") == 0 ? Optional.empty() : Optional.of(rating(id, row)),
        row.real("bar"));
  }

  private static Rating rating(String id, Row row) throws SQLException {
    return new Rating(
        id,
        row.real("rating"),
        row.real("lower_end"),
        row.real("upper_end"),
        row.integer("place"),
        row.number("rated_battles"),
        row.number("rated_wins"),
        row.number("rated_ties"),
        row.integer("group_number"));
  }

  /** The strongest reason why it is not ranked, given a rating. */
  public Optional<String> ineligibleReason(Optional<Rating> rated, int minBattles) {
    if (!policyReason.isEmpty()) {
      return Optional.of(policyReason);
    }
    if (status == SubmissionStatus.PENDING || status == SubmissionStatus.FAILED) {
      return Optional.of("status is " + status);
    }
    if (rated.map(Rating::battles).orElse(0L) < minBattles) {
      return Optional.of(String.format(Locale.ROOT, "fewer than %,d rated battles", minBattles));
    }
    return rated
        .filter(own -> own.group() != 0)
        .map(own -> "no chain of battles links it to the other models");
  }
}
