package dev.modelberth.internal.records;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.StageResult;
import dev.modelberth.stress.Percentile;
import dev.modelberth.stress.StressResult;
import dev.modelberth.submission.StatusChange;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Words a submission's events and history as the log of a record, one run after another. */
final class RecordLogWriter {
  private final List<String> lines = new ArrayList<>();
  private boolean inStage;

  private record Block(Instant time, List<String> lines) {}

  private RecordLogWriter() {}

  /** The stress result is the newest, so it goes with the last check that ended with one. */
  static List<String> lines(
      String id, List<RunEvent> events, List<StatusChange> changes, Optional<StressResult> stress) {
    Optional<RunEvent> lastCheck =
        events.stream().filter(RecordLogWriter::endsCheck).reduce((older, newer) -> newer);
    List<Block> blocks = new ArrayList<>();
    changes.forEach(change -> blocks.add(new Block(change.time(), status(id, change))));
    for (List<RunEvent> run :
        events.stream()
            .collect(groupingBy(RunEvent::runId, LinkedHashMap::new, toList()))
            .values()) {
      RecordLogWriter writer = new RecordLogWriter();
      for (RunEvent event : run) {
        if (lastCheck.filter(event::equals).isPresent()) {
          stress.ifPresent(writer::requests);
        }
        writer.event(event);
      }
      blocks.add(new Block(run.get(0).time(), writer.lines));
    }
    return blocks.stream()
        .sorted(Comparator.comparing(Block::time))
        .flatMap(block -> block.lines().stream())
        .toList();
  }

  /**
   * A record shows protection as a status, which the next status would end unless it is repeated.
   */
  private static List<String> status(String id, StatusChange change) {
    String now = id + " status is now ";
    String line =
        now + change.status() + (change.reason().isEmpty() ? "" : " due to " + change.reason());
    return change.isProtected() ? List.of(line, now + RecordImport.PROTECTED) : List.of(line);
  }

  private static boolean endsCheck(RunEvent event) {
    return event.stage().equals("stress")
        && event
            .result()
            .map(StageResult::outcome)
            .filter(List.of(StageResult.Outcome.SUCCEEDED, StageResult.Outcome.REJECTED)::contains)
            .isPresent();
  }

  private void event(RunEvent event) {
    switch (event.type()) {
      case RUN_STARTED -> lines.add("run pipeline " + event.message());
      case STAGE_STARTED -> start(event.stage());
      case STAGE_ENDED -> end(event.result().orElseThrow());
      // Marked, so that a stage's own words can't pass for a field or for a line above.
      default -> lines.add("- " + event);
    }
  }

  private void start(String stage) {
    lines.add("Running pipeline stage " + stage);
    inStage = true;
  }

  private void end(StageResult result) {
    if (!inStage) {
      start(result.name());
    }
    inStage = false;
    String stage = "Pipeline stage " + result.name();
    String seconds = String.format(Locale.ROOT, "%.2fs", result.duration().toNanos() / 1e9);
    String completed = stage + " completed in " + seconds;
    lines.addAll(
        switch (result.outcome()) {
          case SUCCEEDED -> List.of(completed);
          case REUSED -> List.of(stage + " reused an earlier result", completed);
          case SKIPPED -> List.of(stage + " skipped, reason=" + result.reason(), completed);
          case REJECTED, FAILED, CANCELLED ->
              List.of(
                  stage + " stopped after " + seconds,
                  "clean up pipeline due to error="
                      + result.outcome().name().toLowerCase(Locale.ROOT)
                      + ": "
                      + result.reason());
        });
  }

  private void requests(StressResult stress) {
    // Only a short check keeps every time, and a part of them would give wrong percentiles.
    if (stress.requestLatencies().size() == stress.latency().count() && stress.failed() <= 1000) {
      stress
          .requestLatencies()
          .forEach(
              time ->
                  lines.add(
                      "Received healthy response to inference request in "
                          + time.toNanos() / 1e9
                          + "s"));
      lines.addAll(
          Collections.nCopies(
              (int) stress.failed(), "Received unhealthy response to inference request"));
    }
    lines.add(stress.requests() + " requests");
    lines.add(stress.failed() + " failed requests");
    for (Percentile percentile : Percentile.LADDER) {
      stress
          .latency()
          .seconds(percentile)
          .ifPresent(time -> lines.add((int) percentile.rank() + "th percentile: " + time));
    }
    stress.latency().meanSeconds().ifPresent(mean -> lines.add("mean time: " + mean));
  }
}
