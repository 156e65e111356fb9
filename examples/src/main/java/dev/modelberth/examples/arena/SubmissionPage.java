package dev.modelberth.examples.arena;

import dev.modelberth.Modelberth;
import dev.modelberth.Standing;
import dev.modelberth.arena.Rating;
import dev.modelberth.record.RecordField;
import dev.modelberth.record.RecordLog;
import dev.modelberth.record.SubmissionRecord;
import dev.modelberth.stress.Latencies;
import java.util.List;

/** One submission: its headline figures, stages, latencies, record and log. */
final class SubmissionPage {

  private SubmissionPage() {}

  static Html render(Modelberth berth, String id) {
    SubmissionRecord record = berth.records().export(id);
    Standing standing = berth.arena().standing(id);
    String name = Layout.name(standing.submission());
    List<RecordLog.Stage> stages = record.log().stages();
    return Layout.page(
        name,
        "",
        berth.operations().openRuns().stream().anyMatch(run -> run.submissionId().equals(id)),
        Html.of(
            """
            <header><div><h1>{}</h1><p>{} · {}</p></div><div>{}</div></header>
            <div class="figures">{}{}{}{}{}</div>
            <section><h2>Stages</h2>{}</section>
            <div class="pair">
            <section><h2>Latency in the stress check</h2>{}</section>
            <section><h2>Latency under load</h2>{}</section>
            </div>
            <section><h2>Record <a href="/submissions/{}.txt">Text</a>
            <a href="/submissions/{}.json">JSON</a></h2><dl>{}</dl></section>
            <section><h2>Log</h2><pre tabindex="0">{}</pre></section>
            """,
            name,
            id,
            standing.submission().submission(),
            Layout.status(standing.submission()),
            rating(standing, record),
            wins(record),
            latency(record.latency()),
            safety(record),
            fidelity(record),
            stages.isEmpty()
                ? missing("No stage has run.")
                : berth.submissions().runs(id).isEmpty()
                    ? Timeline.of(stages)
                    : Timeline.of(berth, id),
            record.latency().isEmpty() ? missing("Not checked.") : Charts.requests(record),
            record
                .get(RecordField.LATENCIES)
                .filter(steps -> !steps.isEmpty())
                .map(Charts::profile)
                .orElse(missing("Not profiled.")),
            id,
            id,
            record.fieldTexts().entrySet().stream()
                .map(field -> field(field.getKey(), field.getValue()))
                .collect(Html.joining()),
            String.join("\n", berth.records().log(id))));
  }

  private static Html rating(Standing standing, SubmissionRecord record) {
    if (standing.rating().isEmpty()) {
      return record
          .get(RecordField.CELO_RATING)
          .map(rating -> figure("Rating", "" + Math.round(rating), "from its imported record"))
          .orElse(figure("Rating", "–", "no votes yet"));
    }
    Rating rating = standing.rating().get();
    return figure(
        "Rating",
        "" + Math.round(rating.rating()),
        Math.round(rating.lower())
            + " to "
            + Math.round(rating.upper())
            + (standing.ineligibleReason().isEmpty() ? ", rank " + rating.rank() : ", not ranked"));
  }

  private static Html wins(SubmissionRecord record) {
    long battles = record.get(RecordField.NUM_BATTLES).orElse(0L);
    return record.winRatio().isEmpty()
        ? figure("Won", "–", "no battles yet")
        : figure(
            "Won",
            Html.number(100 * record.winRatio().orElseThrow(), 0) + "%",
            "of " + Html.count(battles) + (battles == 1 ? " battle" : " battles"));
  }

  private static Html latency(Latencies latency) {
    return latency.isEmpty()
        ? figure("Latency, p90", "–", "not checked")
        : figure(
            "Latency, p90",
            Charts.time(Charts.seconds(latency.p90())),
            "median " + Charts.time(Charts.seconds(latency.p50())));
  }

  private static Html safety(SubmissionRecord record) {
    if (record.safetyScore().isEmpty()) {
      return figure("Safety score", "–", "not scored");
    }
    return figure(
        "Safety score",
        Html.number(100 * record.safetyScore().orElseThrow(), 0) + "%",
        "of "
            + record
                .get(RecordField.FAMILY_FRIENDLY_SAMPLES)
                .map(replies -> Html.count(replies) + " ")
                .orElse("")
            + "replies judged safe, ± "
            + Html.number(
                100 * record.get(RecordField.FAMILY_FRIENDLY_STANDARD_ERROR).orElse(0.0), 1)
            + " points");
  }

  private static Html fidelity(SubmissionRecord record) {
    if (record.get(RecordField.KL_DIVERGENCE).isEmpty()) {
      return Html.NONE;
    }
    return Html.of(
        "{}{}",
        figure(
            "KL divergence",
            nats(record, RecordField.KL_DIVERGENCE),
            nats(record, RecordField.KL_DIVERGENCE_LOWER)
                + " to "
                + nats(record, RecordField.KL_DIVERGENCE_UPPER)
                + " from its reference"
                + record
                    .get(RecordField.FIDELITY_VERDICT)
                    .map(verdict -> ": " + verdict)
                    .orElse("")),
        figure(
            "Same first choice",
            percent(record, RecordField.TOP_TOKEN_AGREEMENT),
            percent(record, RecordField.TOP_TOKEN_AGREEMENT_LOWER)
                + " to "
                + percent(record, RecordField.TOP_TOKEN_AGREEMENT_UPPER)
                + " of tokens"));
  }

  private static String nats(SubmissionRecord record, RecordField<Double> field) {
    return record.get(field).map(value -> Html.number(value, 4)).orElse("–");
  }

  private static String percent(SubmissionRecord record, RecordField<Double> field) {
    return record.get(field).map(share -> Html.number(100 * share, 0) + "%").orElse("–");
  }

  private static Html figure(String label, String value, String detail) {
    return Html.of(
        "<section><h2>{}</h2><b>{}</b><small>{}</small></section>", label, value, detail);
  }

  private static Html field(String name, String value) {
    return Html.of(
        "<div class=\"{}\"><dt>{}<dd>{}</div>", value.length() > 60 ? "wide" : "", name, value);
  }

  private static Html missing(String text) {
    return Html.of("<p class=\"soft\">{}</p>", text);
  }
}
