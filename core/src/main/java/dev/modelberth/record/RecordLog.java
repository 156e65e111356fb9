package dev.modelberth.record;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The pipeline log of a record, and the stages, requests and status changes in it. Immutable. */
public final class RecordLog {
  private static final String SECONDS = "(\\d{1,9}(?:[.,]\\d*)?(?:e-\\d{1,3})?) ?s\\b";
  private static final Pattern STARTED = line("Running pipeline stage (.+)");
  private static final Pattern COMPLETED = line("Pipeline stage (.+) completed in " + SECONDS);
  private static final Pattern SKIPPED = line("Pipeline stage .+? skipped, reason=(.*)");
  private static final Pattern STOPPED = line("Pipeline stage .+? stopped after " + SECONDS);
  private static final Pattern FAILED = line("clean up pipeline due to error=(.*)");
  private static final Pattern HEALTHY =
      line("Received healthy response to inference request in " + SECONDS);
  private static final Pattern UNHEALTHY = line("Received unhealthy response");
  private static final Pattern STATUS = line("\\S+ status is now (\\w+)(?: due to (.*))?");
  private static final Pattern OPENING = line("run pipeline|Shutdown handler");

  private final List<String> lines;
  private final List<Stage> stages = new ArrayList<>();
  private final List<Double> requests = new ArrayList<>();
  private final List<StatusChange> statusChanges = new ArrayList<>();
  private int failedRequests;
  private @Nullable Duration stoppedAfter;

  /**
   * One run of a stage. A stage that was tried again appears again.
   *
   * @param reason why it was skipped or failed, or else an empty string
   */
  public record Stage(String name, Outcome outcome, Optional<Duration> duration, String reason) {}

  /** How a stage ended. */
  public enum Outcome {
    SUCCEEDED,
    SKIPPED,
    FAILED,
    /** The log does not say. */
    UNFINISHED
  }

  /**
   * A new status, in lower case. The log shows {@code protected} as one.
   *
   * @param reason an empty string if the log gives none
   */
  public record StatusChange(String status, String reason) {}

  RecordLog(List<String> lines) {
    this.lines = List.copyOf(lines);
    lines.forEach(line -> read(line.replace('\u00A0', ' ').strip()));
  }

  /** The lines, less blank ones. */
  public List<String> lines() {
    return lines;
  }

  public List<Stage> stages() {
    return List.copyOf(stages);
  }

  /** The time of every request that succeeded, from every check in the log, in order. */
  public List<Double> requestSeconds() {
    return List.copyOf(requests);
  }

  public int failedRequests() {
    return failedRequests;
  }

  public List<StatusChange> statusChanges() {
    return List.copyOf(statusChanges);
  }

  /** Whether the line can only belong to a log. */
  static boolean recognizes(String line) {
    return List.of(OPENING, STARTED, HEALTHY, STATUS).stream()
        .anyMatch(pattern -> pattern.matcher(line).lookingAt());
  }

  private void read(String line) {
    Matcher match = STARTED.matcher(line);
    if (match.lookingAt()) {
      stages.add(new Stage(match.group(1), Outcome.UNFINISHED, Optional.empty(), ""));
      stoppedAfter = null;
    } else if (match.usePattern(HEALTHY).lookingAt()) {
      requests.add(number(match.group(1)));
    } else if (match.usePattern(UNHEALTHY).lookingAt()) {
      failedRequests++;
    } else if (match.usePattern(SKIPPED).lookingAt()) {
      // This line spells the stage's name another way, so it goes by position.
      end(Outcome.SKIPPED, match.group(1));
    } else if (match.usePattern(COMPLETED).lookingAt()) {
      complete(match.group(1), seconds(match.group(2)));
    } else if (match.usePattern(STOPPED).lookingAt()) {
      stoppedAfter = seconds(match.group(1));
    } else if (match.usePattern(FAILED).lookingAt()) {
      end(Outcome.FAILED, match.group(1));
    } else if (match.usePattern(STATUS).lookingAt()) {
      String reason = match.group(2) == null ? "" : match.group(2);
      statusChanges.add(new StatusChange(match.group(1).toLowerCase(Locale.ROOT), reason));
    }
  }

  private void end(Outcome outcome, String reason) {
    int last = stages.size() - 1;
    if (last >= 0 && stages.get(last).outcome() == Outcome.UNFINISHED) {
      String name = stages.get(last).name();
      stages.set(last, new Stage(name, outcome, Optional.ofNullable(stoppedAfter), reason));
    }
  }

  private void complete(String name, Duration duration) {
    // A follow-up's lines can fall between those of another stage.
    for (int i = stages.size() - 1; i >= Math.max(0, stages.size() - 8); i--) {
      Stage stage = stages.get(i);
      if (stage.name().equals(name)
          && stage.duration().isEmpty()
          && stage.outcome() != Outcome.FAILED) {
        Outcome outcome = stage.outcome() == Outcome.SKIPPED ? Outcome.SKIPPED : Outcome.SUCCEEDED;
        stages.set(i, new Stage(name, outcome, Optional.of(duration), stage.reason()));
        return;
      }
    }
    stages.add(new Stage(name, Outcome.SUCCEEDED, Optional.of(duration), ""));
  }

  private static Duration seconds(String text) {
    return Duration.ofNanos(Math.round(number(text) * 1e9));
  }

  private static double number(String text) {
    return Double.parseDouble(text.replace(',', '.'));
  }

  /** A pattern for the start of a line, after any timestamp. */
  private static Pattern line(String regex) {
    return Pattern.compile(
        "(?:\\d{4}-\\d\\d-\\d\\d[T ]\\d\\S*+ +)?(?:" + regex + ")", Pattern.CASE_INSENSITIVE);
  }
}
