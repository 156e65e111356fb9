package dev.modelberth.examples.arena;

import dev.modelberth.Leaderboard;
import dev.modelberth.Modelberth;
import dev.modelberth.Standing;
import dev.modelberth.arena.Rating;
import dev.modelberth.submission.SubmissionQuery;
import java.util.List;
import java.util.stream.Stream;

/** The ratings with their intervals, and under them the newest submissions that have none. */
final class LeaderboardPage {
  private LeaderboardPage() {}

  static Html render(Modelberth berth) {
    Leaderboard board = berth.arena().leaderboard();
    List<Standing> unrated =
        berth.submissions().list(SubmissionQuery.all().withLimit(20)).stream()
            .map(stored -> berth.arena().standing(stored.id()))
            .filter(standing -> standing.rating().isEmpty())
            .toList();
    List<Rating> ratings = board.standings().stream().flatMap(s -> s.rating().stream()).toList();
    Scale scale =
        Scale.covering(
            ratings.stream().mapToDouble(Rating::lower).min().orElse(900),
            ratings.stream().mapToDouble(Rating::upper).max().orElse(1100));
    return Layout.page(
        "Leaderboard",
        "/",
        !berth.operations().openRuns().isEmpty(),
        Html.of(
            """
            <header><div><h1>Leaderboard</h1><p>{}</p></div>
            <a class="button primary" href="/battle">Start a battle</a></header>
            <section class="scroll"><table class="board">
            <thead><tr><th>Rank<th>Model<th class="number">Rating
            <th class="interval"><svg role="img" aria-label="95% interval">{}</svg>
            <th class="number">Battles<th class="number">Won<th>Status</thead>
            <tbody>{}</tbody></table></section>
            <p class="note">A bar is a 95% interval. Models whose bars overlap can share a rank.
            A lead of 100 points wins 64% of battles, and a tie counts half.{}</p>
            """,
            summary(board),
            scale.ticks().stream().map(tick -> tickLabel(scale, tick)).collect(Html.joining()),
            Stream.concat(board.standings().stream(), unrated.stream())
                .map(standing -> row(standing, scale))
                .collect(Html.joining()),
            board.groups() > 1 ? " Models that no battles link can't be compared." : ""));
  }

  private static String summary(Leaderboard board) {
    return board.fitted().isEmpty()
        ? "No votes yet. Talk to two models without knowing which is which, and pick the better."
        : "%s %s among %s models"
            .formatted(
                Html.count(board.battles()),
                board.battles() == 1 ? "blind vote" : "blind votes",
                Html.count(board.models()));
  }

  private static Html row(Standing standing, Scale scale) {
    boolean ranked = standing.ineligibleReason().isEmpty();
    return Html.of(
        """
        <tr class="{}"><td class="rank">{}
        <td><a href="/submissions/{}">{}</a><small>{}{}</small>
        <td class="number">{}<td class="interval"><svg>{}{}</svg>
        <td class="number battles">{}<td class="number won">{}<td class="status">{}
        """,
        ranked ? "ranked" : "unranked",
        standing.rating().filter(unused -> ranked).map(r -> "" + r.rank()).orElse("–"),
        standing.submission().id(),
        Layout.name(standing.submission()),
        standing.submission().id(),
        standing.ineligibleReason().map(reason -> " · " + reason).orElse(""),
        standing.rating().map(LeaderboardPage::rating).orElse(Html.of("–")),
        scale.ticks().stream().map(tick -> gridLine(scale, tick)).collect(Html.joining()),
        standing.rating().map(rating -> bar(scale, rating)).orElse(Html.NONE),
        Html.count(standing.battles()),
        standing.battles() == 0
            ? "–"
            : Html.number(100 * standing.winRatio().orElseThrow(), 0) + "%",
        Layout.status(standing.submission()));
  }

  private static Html rating(Rating rating) {
    return Html.of(
        "<b>{}</b> <span class=\"soft\">±{}</span>",
        Math.round(rating.rating()),
        Math.round(rating.upper() - rating.rating()));
  }

  private static Html bar(Scale scale, Rating rating) {
    return Html.of(
        """
        <line class="whisker" x1="{}%" x2="{}%" y1="50%" y2="50%"><title>{} to {}</title></line>
        <circle class="dot" cx="{}%" cy="50%" r="5"/>
        """,
        100 * scale.share(rating.lower()),
        100 * scale.share(rating.upper()),
        Math.round(rating.lower()),
        Math.round(rating.upper()),
        100 * scale.share(rating.rating()));
  }

  private static Html gridLine(Scale scale, double tick) {
    double x = 100 * scale.share(tick);
    return Html.of("<line class=\"grid\" x1=\"{}%\" x2=\"{}%\" y2=\"100%\"/>", x, x);
  }

  private static Html tickLabel(Scale scale, double tick) {
    return Html.of(
        "<text x=\"{}%\" y=\"13\">{}</text>", 100 * scale.share(tick), Scale.label(tick));
  }
}
