package dev.modelberth.pipeline.internal;

import static java.util.Objects.requireNonNull;

import dev.modelberth.internal.Failures;
import dev.modelberth.internal.base.Durations;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.StageResult;
import dev.modelberth.pipeline.StageResult.Outcome;
import io.github.resilience4j.core.IntervalFunction;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes one stage through its attempts to an end. */
final class StageRunner {
  private static final Logger LOG = LoggerFactory.getLogger(StageRunner.class);
  private static final Duration MAX_BACKOFF = Duration.ofMinutes(10);

  private final EngineConfig config;
  private final RunLog log;
  private final Supervisor supervisor;
  private final RunValues values;
  private final Workflow.Step step;
  private final Instant started;
  private final long startedNanos = System.nanoTime();

  StageRunner(
      EngineConfig config,
      RunLog log,
      Supervisor supervisor,
      RunValues values,
      Workflow.Step step) {
    this.config = config;
    this.log = log;
    this.supervisor = supervisor;
    this.values = values;
    this.step = step;
    this.started = config.now();
  }

  /** Returns the stage's end, not yet recorded. Throws only when the run must be suspended. */
  Ending run() throws StoppedException {
    log.write(
        new JournalEntry.Started(step.name()),
        log.event(RunEvent.Type.STAGE_STARTED, step.name(), ""));
    try {
      for (int number = 1; ; number++) {
        Ending ending = attempt();
        if (ending.result().outcome() != Outcome.FAILED
            || number == step.options().attempts()
            || supervisor.hasStraggler()) {
          return ending;
        }
        String warning =
            "attempt %d of %d failed: %s"
                .formatted(number, step.options().attempts(), ending.result().reason());
        log.write(log.event(RunEvent.Type.WARNING, step.name(), warning));
        supervisor.pause(backoff(number));
      }
    } catch (StoppedException e) {
      if (e.reason() != StoppedException.Reason.CANCELLED) {
        throw e;
      }
      return without(Outcome.CANCELLED, "cancelled on request" + warnIfStuck(), null);
    }
  }

  /** An end with no result. */
  Ending without(Outcome outcome, String reason, @Nullable Throwable failure) {
    return new Ending(result(outcome, reason), List.of(), failure);
  }

  private Ending attempt() throws StoppedException {
    StageAttempt attempt =
        new StageAttempt(values, step.stage(), config.journal(), log, supervisor);
    try {
      List<StoredValue> produced =
          supervisor.call(step.name(), step.options().timeout(), attempt::run);
      return new Ending(result(attempt.outcome(), attempt.reason()), produced, null);
    } catch (ExecutionException e) {
      Throwable failure = requireNonNull(e.getCause());
      if (failure instanceof SkipException skip) {
        return without(Outcome.SKIPPED, skip.reason(), null);
      }
      LOG.info("Stage {} of run {} threw", step.name(), attempt.runId(), failure);
      return without(Outcome.FAILED, Failures.describe(failure), failure);
    } catch (StoppedException e) {
      if (e.reason() != StoppedException.Reason.TIMED_OUT) {
        throw e;
      }
      String limit = Durations.format(step.options().timeout().orElseThrow());
      return without(Outcome.FAILED, "timed out after " + limit + warnIfStuck(), null);
    } finally {
      attempt.end();
    }
  }

  private String warnIfStuck() {
    if (!supervisor.hasStraggler()) {
      return "";
    }
    String stuck = "ignored the interrupt and is still running";
    log.note(RunEvent.Type.WARNING, step.name(), stuck);
    return "; the stage " + stuck;
  }

  private Duration backoff(int failedAttempts) {
    Duration first = step.options().backoff();
    return first.toMillis() == 0
        ? Duration.ZERO
        : Duration.ofMillis(
            IntervalFunction.ofExponentialBackoff(first, 2, MAX_BACKOFF).apply(failedAttempts));
  }

  private StageResult result(Outcome outcome, String reason) {
    return new StageResult(
        step.name(), outcome, started, Duration.ofNanos(System.nanoTime() - startedNanos), reason);
  }

  record Ending(StageResult result, List<StoredValue> values, @Nullable Throwable failure) {}
}
