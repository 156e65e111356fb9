package dev.modelberth.examples.arena;

import dev.modelberth.Modelberth;
import dev.modelberth.StuckRun;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.StageResult;
import dev.modelberth.record.RecordLog;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The stages of a submission's newest runs, as a row of bars for each run. */
final class Timeline {
  private static final int SHOWN_RUNS = 6;

  /** {@code state} is a stage's outcome, or "running" or "interrupted". */
  private record Row(String stage, String state, Duration time, String reason) {}

  private Timeline() {}

  static Html of(Modelberth berth, String id) {
    Set<String> abandoned =
        berth.operations().stuckRuns(Duration.ofDays(365)).stream()
            .map(StuckRun::runId)
            .collect(Collectors.toSet());
    Map<String, List<RunEvent>> runs =
        berth.submissions().events(id).stream()
            .collect(
                Collectors.groupingBy(RunEvent::runId, LinkedHashMap::new, Collectors.toList()));
    return runs.entrySet().stream()
        .skip(Math.max(0, runs.size() - SHOWN_RUNS))
        .map(
            run ->
                Html.of(
                    "<h3>{} <span class=\"soft\">{}</span></h3>{}",
                    run.getKey(),
                    run.getValue().get(0).message(),
                    table(rows(run.getValue(), abandoned.contains(run.getKey())))))
        .collect(Html.joining());
  }

  /** An imported record has stages, and no runs. */
  static Html of(List<RecordLog.Stage> stages) {
    return table(
        stages.stream()
            .map(
                stage ->
                    new Row(
                        stage.name(),
                        word(stage.outcome()),
                        stage.duration().orElse(Duration.ZERO),
                        stage.reason()))
            .toList());
  }

  private static List<Row> rows(List<RunEvent> events, boolean abandoned) {
    List<Row> rows = new ArrayList<>();
    RunEvent open = null;
    Instant lastHeard = Instant.EPOCH;
    for (RunEvent event : events) {
      switch (event.type()) {
        case STAGE_STARTED -> open = event;
        case STAGE_ENDED -> {
          StageResult stage = event.result().orElseThrow();
          rows.add(new Row(stage.name(), word(stage.outcome()), stage.duration(), stage.reason()));
          open = null;
        }
        case RUN_SUSPENDED, RUN_RESUMED, RUN_ENDED -> {
          if (open != null) {
            rows.add(unfinished(open, "interrupted", lastHeard));
          }
          open = null;
        }
        default -> {}
      }
      lastHeard = event.time();
    }
    if (open != null) {
      rows.add(
          abandoned
              ? unfinished(open, "interrupted", lastHeard)
              : unfinished(open, "running", Instant.now()));
    }
    return rows;
  }

  private static Row unfinished(RunEvent start, String state, Instant until) {
    return new Row(start.stage(), state, Duration.between(start.time(), until), "");
  }

  /** Each stage begins where the one before it ended. */
  private static Html table(List<Row> rows) {
    double total =
        Math.max(1e-9, rows.stream().mapToDouble(row -> Charts.seconds(row.time())).sum());
    List<Html> lines = new ArrayList<>();
    double start = 0;
    for (Row row : rows) {
      double seconds = Charts.seconds(row.time());
      lines.add(
          Html.of(
              """
              <tr class="{}"><th>{}{}<td class="span">
              <svg><rect x="{}%" width="{}%" height="100%" rx="3"/></svg><td class="number">{}
              """,
              row.state(),
              row.stage(),
              row.reason().isEmpty() ? Html.NONE : Html.of("<small>{}</small>", row.reason()),
              99.5 * start / total,
              Math.max(0.5, 99.5 * seconds / total),
              row.state().equals("succeeded") ? Charts.time(seconds) : row.state()));
      start += seconds;
    }
    return Html.of("<table class=\"timeline\">{}</table>", lines.stream().collect(Html.joining()));
  }

  private static String word(Enum<?> outcome) {
    return outcome.name().toLowerCase(Locale.ROOT);
  }
}
