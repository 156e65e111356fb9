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
    for (Debt debt : environment.journal().debts(log.lease().runId())) {
      String error = "";
      if (!Places.isPlace(debt.resource())) {
        log.write(); // A host that has been overtaken stops here, before it removes anything.
        error = paySupervised(debt, supervisor);
      }
      if (error.isEmpty() && debt.stage().equals(stuckStage)) {
        error = "stage " + stuckStage + " is still running";
      }
      log.write(new Entry.Paid(debt, error), new Entry.Told(event(debt, error)));
      paid(debt);
    }
  }

  /** Pays, on this thread, the debts of runs that nobody works on. Returns each one's outcome. */
  List<Entry.Paid> unattended(@Nullable String submissionId) {
    Journal journal = environment.journal();
    List<Entry.Paid> outcomes = new ArrayList<>();
    for (Debt listed : journal.unattendedDebts(submissionId)) {
      // Earlier ones may have taken long enough for a redeploy to take this one back.
      Optional<Debt> current =
          journal.unattendedDebts(RunIds.submissionOf(listed.runId())).stream()
              .filter(debt -> debt.id() == listed.id())
              .findAny();
      if (current.isPresent()) {
        Debt debt = current.get();
        Entry.Paid outcome = new Entry.Paid(debt, pay(debt));
        RunEvent event = event(debt, outcome.error());
        journal.settle(outcome, event);
        environment.tell(event);
        outcomes.add(outcome);
        paid(debt);
      }
    }
    return outcomes;
  }

  private String paySupervised(Debt debt, Supervisor supervisor) throws Stopped {
    try {
      return supervisor.call("reclaim", Optional.of(RECLAIM_TIMEOUT), () -> pay(debt));
    } catch (ExecutionException e) {
      return Failures.describe(requireNonNull(e.getCause()));
    } catch (Stopped e) {
      if (e.reason() != Stopped.Reason.TIMED_OUT) {
        throw e;
      }
      return "its reclaimer took over " + RECLAIM_TIMEOUT.toMinutes() + " minutes";
    }
  }

  /** Returns an empty string, or why the resource is still there. */
  private String pay(Debt debt) {
    Resource resource = debt.resource();
    if (Places.isPlace(resource)) {
      return "";
    }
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
