package dev.modelberth.pipeline.internal;

import static java.util.Objects.requireNonNull;

import dev.modelberth.internal.Failures;
import dev.modelberth.internal.base.Durations;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.RunEvent;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reclaims resources that are due: newest first, going on past errors, and leaving on record
 * whatever is not gone.
 */
final class ResourceCleanup {
  private static final Logger LOG = LoggerFactory.getLogger(ResourceCleanup.class);
  private static final Duration RECLAIM_TIMEOUT = Duration.ofMinutes(10);

  private final EngineConfig config;
  private final Function<String, Optional<Workflow>> pipelines;
  private final Runnable onPermitReleased;

  ResourceCleanup(
      EngineConfig config,
      Function<String, Optional<Workflow>> pipelines,
      Runnable onPermitReleased) {
    this.config = config;
    this.pipelines = pipelines;
    this.onPermitReleased = onPermitReleased;
  }

  /**
   * Reclaims a run's due resources under its lease.
   *
   * @param stuckStage a stage that is still running, or an empty string; its resources are removed
   *     but stay on record, since it may yet create them
   */
  void inRun(RunLog log, Supervisor supervisor, String stuckStage) throws StoppedException {
    List<JournalEntry.Reclaimed> outcomes = new ArrayList<>();
    for (ResourceRecord owned : config.journal().dueResources(log.lease().runId())) {
      if (!Permits.isPermit(owned.resource())) {
        log.write(); // A host that has been overtaken stops here, before it removes anything.
      }
      String error = reclaimWithin(owned, outcomes, supervisor);
      if (error.isEmpty() && owned.stage().equals(stuckStage)) {
        error = "stage " + stuckStage + " is still running";
      }
      JournalEntry.Reclaimed outcome = new JournalEntry.Reclaimed(owned, error);
      log.write(outcome, new JournalEntry.EventLogged(event(owned, error)));
      outcomes.add(outcome);
      releaseIfPermit(owned);
    }
  }

  /**
   * Reclaims the due resources of runs that nobody works on, until it is stopped. Returns each
   * one's outcome. A submission whose resources another host is reclaiming is left to it.
   *
   * @param waits whether to wait for that host instead
   */
  List<JournalEntry.Reclaimed> unattended(
      @Nullable String submissionId, ReclaimLease lease, boolean waits) {
    List<JournalEntry.Reclaimed> outcomes = new ArrayList<>();
    Set<String> drained = new HashSet<>();
    Set<String> leftToOthers = new HashSet<>();
    try {
      for (ResourceRecord owned : config.journal().unattendedResources(submissionId)) {
        String id = RunIds.submissionOf(owned.runId());
        Journal.Claim claim =
            leftToOthers.contains(id) ? Journal.Claim.BUSY : lease.take(owned, waits);
        if (claim == Journal.Claim.BUSY) {
          leftToOthers.add(id);
        } else if (claim == Journal.Claim.TAKEN) {
          if (drained.add(id)) {
            config.drain().accept(id);
          }
          reclaimClaimed(owned, lease, outcomes);
        }
      }
    } catch (StoppedException e) {
      LOG.debug("Clean-up was stopped, and is left to the next maintain()", e);
    }
    return outcomes;
  }

  private void reclaimClaimed(
      ResourceRecord owned, ReclaimLease lease, List<JournalEntry.Reclaimed> outcomes)
      throws StoppedException {
    String error = "its removal was interrupted";
    try {
      error = reclaimWithin(owned, outcomes, lease.supervisor());
    } finally {
      JournalEntry.Reclaimed outcome = new JournalEntry.Reclaimed(owned, error);
      RunEvent event = event(owned, error);
      lease.settle(outcome, event);
      config.tell(event);
      outcomes.add(outcome);
      releaseIfPermit(owned);
    }
  }

  /** Returns an empty string, or why the resource is still there. */
  private String reclaimWithin(
      ResourceRecord owned, List<JournalEntry.Reclaimed> before, Supervisor supervisor)
      throws StoppedException {
    if (Permits.isPermit(owned.resource())) {
      // A permit stands for what its stage created, such as a server on a GPU.
      return before.stream()
          .filter(reclaimed -> !reclaimed.error().isEmpty())
          .map(JournalEntry.Reclaimed::owned)
          .filter(left -> left.runId().equals(owned.runId()) && left.stage().equals(owned.stage()))
          .map(left -> "it is kept for " + left.resource())
          .findFirst()
          .orElse("");
    }
    try {
      return supervisor.call("reclaim", Optional.of(RECLAIM_TIMEOUT), () -> reclaim(owned));
    } catch (ExecutionException e) {
      return Failures.describe(requireNonNull(e.getCause()));
    } catch (StoppedException e) {
      if (e.reason() != StoppedException.Reason.TIMED_OUT) {
        throw e;
      }
      return "its reclaimer took over " + Durations.format(RECLAIM_TIMEOUT);
    }
  }

  private String reclaim(ResourceRecord owned) {
    Resource resource = owned.resource();
    Reclaimer reclaimer =
        pipelines
            .apply(owned.pipeline())
            .flatMap(pipeline -> pipeline.reclaimer(resource.kind()))
            .orElse(config.reclaimers().get(resource.kind()));
    if (reclaimer == null) {
      return "this host has no reclaimer for %s. Register pipeline %s, or a reclaimer of that kind"
          .formatted(resource.kind(), owned.pipeline());
    }
    try {
      if (owned.stopOnly()) {
        reclaimer.stop(resource);
      } else {
        reclaimer.reclaim(resource);
      }
      return "";
    } catch (Exception e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      LOG.warn("Could not reclaim {} of run {}", resource, owned.runId(), e);
      return Failures.describe(e);
    }
  }

  private void releaseIfPermit(ResourceRecord owned) {
    if (Permits.isPermit(owned.resource())) {
      onPermitReleased.run();
    }
  }

  private RunEvent event(ResourceRecord owned, String error) {
    RunEvent.Type type = RunEvent.Type.RESOURCE_RECLAIMED;
    String message = owned.resource().toString();
    if (!error.isEmpty()) {
      type = RunEvent.Type.RESOURCE_LEAKED;
      message += ": " + error;
    } else if (owned.stopOnly()) {
      type = RunEvent.Type.LOG;
      message = "stopped " + message;
    }
    return RunEvent.of(owned.runId(), config.now(), type, owned.stage(), message);
  }
}
