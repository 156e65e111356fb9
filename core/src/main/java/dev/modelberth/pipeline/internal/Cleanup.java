package dev.modelberth.pipeline.internal;

import static java.util.Objects.requireNonNull;

import dev.modelberth.internal.Failures;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.RunEvent;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Pays debts: newest first, going on past errors, and leaving on record whatever is not gone. */
final class Cleanup {
  private static final Logger LOG = LoggerFactory.getLogger(Cleanup.class);
  private static final Duration RECLAIM_TIMEOUT = Duration.ofMinutes(10);

  private final Environment environment;
  private final Function<String, Optional<Workflow>> pipelines;
  private final Runnable onPlaceFreed;

  Cleanup(
      Environment environment,
      Function<String, Optional<Workflow>> pipelines,
      Runnable onPlaceFreed) {
    this.environment = environment;
    this.pipelines = pipelines;
    this.onPlaceFreed = onPlaceFreed;
  }

  /**
   * Pays a run's debts under its lease.
   *
   * @param stuckStage a stage that is still running, or an empty string; its resources are removed
   *     but stay on record, since it may yet create them
   */
  void inRun(RunLog log, Supervisor supervisor, String stuckStage) throws Stopped {
    List<Entry.Paid> outcomes = new ArrayList<>();
    for (Debt debt : environment.journal().debts(log.lease().runId())) {
      if (!Places.isPlace(debt.resource())) {
        log.write(); // A host that has been overtaken stops here, before it removes anything.
      }
      String error = pay(debt, outcomes, supervisor);
      if (error.isEmpty() && debt.stage().equals(stuckStage)) {
        error = "stage " + stuckStage + " is still running";
      }
      Entry.Paid outcome = new Entry.Paid(debt, error);
      log.write(outcome, new Entry.Told(event(debt, error)));
      outcomes.add(outcome);
      paid(debt);
    }
  }

  /**
   * Pays the debts of runs that nobody works on, until it is stopped. Returns each one's outcome.
   */
  List<Entry.Paid> unattended(@Nullable String submissionId, Supervisor supervisor) {
    Journal journal = environment.journal();
    List<Entry.Paid> outcomes = new ArrayList<>();
    boolean stopped = false;
    for (Debt debt : journal.unattendedDebts(submissionId)) {
      if (!stopped && journal.beginPaying(debt, RECLAIM_TIMEOUT)) {
        String error;
        try {
          error = pay(debt, outcomes, supervisor);
        } catch (Stopped e) {
          error = "its removal was interrupted";
          stopped = true;
        }
        Entry.Paid outcome = new Entry.Paid(debt, error);
        RunEvent event = event(debt, error);
        journal.settle(outcome, event);
        environment.tell(event);
        outcomes.add(outcome);
        paid(debt);
      }
    }
    return outcomes;
  }

  /** Returns an empty string, or why the resource is still there. */
  private String pay(Debt debt, List<Entry.Paid> before, Supervisor supervisor) throws Stopped {
    if (Places.isPlace(debt.resource())) {
      // A place stands for what its stage created, such as a server on a GPU.
      return before.stream()
          .filter(paid -> !paid.error().isEmpty())
          .map(Entry.Paid::debt)
          .filter(left -> left.runId().equals(debt.runId()) && left.stage().equals(debt.stage()))
          .map(left -> "it is kept for " + left.resource())
          .findFirst()
          .orElse("");
    }
    try {
      return supervisor.call("reclaim", Optional.of(RECLAIM_TIMEOUT), () -> reclaim(debt));
    } catch (ExecutionException e) {
      return Failures.describe(requireNonNull(e.getCause()));
    } catch (Stopped e) {
      if (e.reason() != Stopped.Reason.TIMED_OUT) {
        throw e;
      }
      return "its reclaimer took over " + RECLAIM_TIMEOUT.toMinutes() + " minutes";
    }
  }

  private String reclaim(Debt debt) {
    Resource resource = debt.resource();
    Reclaimer reclaimer =
        pipelines
            .apply(debt.pipeline())
            .flatMap(pipeline -> pipeline.reclaimer(resource.kind()))
            .orElse(environment.reclaimers().get(resource.kind()));
    if (reclaimer == null) {
      return "this host has no reclaimer for %s. Register pipeline %s, or a reclaimer of that kind"
          .formatted(resource.kind(), debt.pipeline());
    }
    try {
      if (debt.stopOnly()) {
        reclaimer.stop(resource);
      } else {
        reclaimer.reclaim(resource);
      }
      return "";
    } catch (Exception e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      LOG.warn("Could not reclaim {} of run {}", resource, debt.runId(), e);
      return Failures.describe(e);
    }
  }

  private void paid(Debt debt) {
    if (Places.isPlace(debt.resource())) {
      onPlaceFreed.run();
    }
  }

  private RunEvent event(Debt debt, String error) {
    RunEvent.Type type = RunEvent.Type.RESOURCE_RECLAIMED;
    String message = debt.resource().toString();
    if (!error.isEmpty()) {
      type = RunEvent.Type.RESOURCE_LEAKED;
      message += ": " + error;
    } else if (debt.stopOnly()) {
      type = RunEvent.Type.LOG;
      message = "stopped " + message;
    }
    return RunEvent.of(debt.runId(), environment.now(), type, debt.stage(), message);
  }
}
