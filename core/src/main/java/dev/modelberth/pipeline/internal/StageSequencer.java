package dev.modelberth.pipeline.internal;

import static java.util.Objects.requireNonNull;

import dev.modelberth.internal.Failures;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.Plan;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageOptions;
import dev.modelberth.pipeline.StageResult;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Takes a run through its stages, from wherever the journal says it got to, to an outcome. */
final class StageSequencer {
  private final EngineConfig config;
  private final Journal journal;
  private final RunLog log;
  private final Supervisor supervisor;
  private final ResourceCleanup cleanup;
  private final Workflow workflow;
  private final String runId;
  private final RunValues values;
  private final Map<String, String> skipReasons = new HashMap<>();

  StageSequencer(
      EngineConfig config,
      RunLog log,
      Supervisor supervisor,
      ResourceCleanup cleanup,
      Workflow workflow) {
    this.config = config;
    this.journal = config.journal();
    this.log = log;
    this.supervisor = supervisor;
    this.cleanup = cleanup;
    this.workflow = workflow;
    this.runId = log.lease().runId();
    this.values = new RunValues(config.inputs().apply(RunIds.submissionOf(runId)));
  }

  /** Throws only when the run must be suspended. */
  RunOutcome toOutcome() throws StoppedException, Permits.Full {
    try {
      List<StageResult> recorded = journal.stages(runId);
      for (StageResult stage : recorded) {
        endRunIfDecided(stage, null);
      }
      values.replaceResults(journal.values(runId));
      plan(recorded.size());
      int valid = keepValid(recorded);
      if (log.lease().fence() > 1) {
        cleanup.inRun(log, supervisor, "");
      }
      for (int position = valid; position < workflow.steps().size(); position++) {
        run(position);
      }
      supervisor.pause(Duration.ZERO);
      return RunOutcome.SUCCEEDED;
    } catch (EarlyEnd early) {
      return early.outcome;
    } catch (StoppedException e) {
      if (e.reason() != StoppedException.Reason.CANCELLED) {
        throw e;
      }
      return RunOutcome.CANCELLED;
    }
  }

  private void plan(int recorded) throws StoppedException, EarlyEnd {
    int position = 0;
    for (Map.Entry<String, Stage<?>> entry : Planner.stagesOf(workflow).entrySet()) {
      String name = entry.getKey();
      try {
        Plan.Step planned =
            supervisor.call(
                "plan", Optional.empty(), () -> Planner.plan(name, entry.getValue(), values));
        planned.skipReason().ifPresent(reason -> skipReasons.put(name, reason));
        if (log.lease().fence() == 1) {
          planned.warnings().forEach(warning -> log.note(RunEvent.Type.WARNING, name, warning));
        }
      } catch (ExecutionException e) {
        Throwable refusal = requireNonNull(e.getCause());
        suspendUnlessFinal(name, refusal);
        String reason = Failures.describe(refusal);
        if (position >= recorded && position < workflow.steps().size()) {
          finish(position, runner(position).without(StageResult.Outcome.FAILED, reason, refusal));
        }
        throw new EarlyEnd(RunOutcome.failed(name + ": " + reason, refusal));
      }
      position++;
    }
    values.planned();
  }

  /** Returns how many recorded stages still hold, and drops the rest. */
  private int keepValid(List<StageResult> recorded) throws StoppedException, EarlyEnd {
    for (int position = 0; position < recorded.size(); position++) {
      Stage<?> stage = workflow.steps().get(position).stage();
      if (recorded.get(position).outcome() != StageResult.Outcome.SKIPPED && !isValid(stage)) {
        List<String> stale =
            workflow.steps().stream().skip(position).map(Workflow.Step::name).toList();
        List<String> adopting =
            workflow.steps().stream()
                .filter(step -> step.stage().adoptsItsResources())
                .map(Workflow.Step::name)
                .toList();
        log.write(
            new JournalEntry.Invalidated(stale, adopting),
            log.event(
                RunEvent.Type.WARNING,
                stage.name(),
                "its result no longer holds, so it runs again with all after it"));
        values.replaceResults(journal.values(runId));
        return position;
      }
    }
    return recorded.size();
  }

  private <O> boolean isValid(Stage<O> stage) throws StoppedException, EarlyEnd {
    try {
      return supervisor.call(
          stage.name(),
          Optional.empty(),
          () -> stage.isValid(values.get(stage.produces()), new RunValues.View(values, stage)));
    } catch (ExecutionException e) {
      Throwable failure = requireNonNull(e.getCause());
      suspendUnlessFinal(stage.name(), failure);
      throw new EarlyEnd(
          RunOutcome.failed(
              stage.name() + ": its result could not be checked: " + Failures.describe(failure),
              failure));
    }
  }

  /**
   * A run that has begun may own a good deployment, which an outage at the moment of resuming must
   * not cost it. Only bad input, which will stay bad, fails it.
   */
  private void suspendUnlessFinal(String stage, Throwable failure) {
    if (log.lease().fence() > 1 && !(failure instanceof IllegalArgumentException)) {
      String problem = "could not be checked for the resume: " + Failures.describe(failure);
      log.write(log.event(RunEvent.Type.WARNING, stage, problem));
      throw new IllegalStateException("Stage " + stage + " " + problem, failure);
    }
  }

  private void run(int position) throws StoppedException, Permits.Full, EarlyEnd {
    Workflow.Step step = workflow.steps().get(position);
    supervisor.pause(Duration.ZERO);
    String skipReason = skipReasons.get(step.name());
    if (skipReason != null) {
      finish(position, runner(position).without(StageResult.Outcome.SKIPPED, skipReason, null));
      return;
    }
    acquirePermit(step);
    awaitTurn(step);
    finish(position, runner(position).run());
    cleanup.inRun(log, supervisor, "");
  }

  private void awaitTurn(Workflow.Step step) throws Permits.Full {
    Optional<String> turn = values.find(Permits.turnOf(step.name()));
    if (turn.isPresent()) {
      acquire(new StageOptions.Limit(Permits.TURN + turn.get(), Lifetime.STAGE), step, 1);
    }
  }

  private void acquirePermit(Workflow.Step step) throws Permits.Full, EarlyEnd {
    StageOptions.Limit limit = step.options().limit().orElse(null);
    if (limit == null) {
      return;
    }
    int max = config.places(limit.name());
    if (max == 0) {
      throw new EarlyEnd(
          RunOutcome.failed(
              step.name() + ": this host has no limit named " + limit.name() + ".", null));
    }
    acquire(limit, step, max);
  }

  private void acquire(StageOptions.Limit limit, Workflow.Step step, int max) throws Permits.Full {
    if (!journal.acquire(log.lease(), Permits.of(limit, runId, step.name()), max)) {
      throw new Permits.Full(limit.name());
    }
  }

  private StageRunner runner(int position) {
    return new StageRunner(config, log, supervisor, values, workflow.steps().get(position));
  }

  private void finish(int position, StageRunner.Ending ending) throws EarlyEnd {
    log.write(
        new JournalEntry.Finished(position, ending.result(), ending.values()),
        new JournalEntry.EventLogged(RunEvent.of(runId, config.now(), ending.result())));
    values.add(ending.values());
    endRunIfDecided(ending.result(), ending.failure());
  }

  private static void endRunIfDecided(StageResult stage, @Nullable Throwable failure)
      throws EarlyEnd {
    Optional<RunOutcome> outcome = RunOutcome.after(stage, failure);
    if (outcome.isPresent()) {
      throw new EarlyEnd(outcome.get());
    }
  }

  /** Leaves the stages early with the run's outcome. */
  private static final class EarlyEnd extends Exception {
    private final RunOutcome outcome;

    EarlyEnd(RunOutcome outcome) {
      super(outcome.cause(), null, false, false);
      this.outcome = outcome;
    }
  }
}
