package dev.modelberth.pipeline.internal;

import dev.modelberth.internal.Failures;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.RunStatus;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One host's turn at a run: from claiming it until it ends or is given up. */
final class Execution {
  private static final Logger LOG = LoggerFactory.getLogger(Execution.class);

  private final EngineConfig config;
  private final Journal journal;
  private final String host;
  private final QueuedRun queued;
  private final ResourceCleanup cleanup;
  private final Supervisor supervisor;
  private volatile @Nullable RunLog log;
  private boolean holdsLease;

  Execution(EngineConfig config, String host, QueuedRun queued, ResourceCleanup cleanup) {
    this.config = config;
    this.journal = config.journal();
    this.host = host;
    this.queued = queued;
    this.cleanup = cleanup;
    this.supervisor = new Supervisor(queued.runId(), config.grace());
  }

  Supervisor supervisor() {
    return supervisor;
  }

  /** Present once the run is claimed. */
  Optional<RunLog> log() {
    return Optional.ofNullable(log);
  }

  /**
   * Works on the run, and notes on its queue entry whatever a waiting caller should hear.
   *
   * @return whether this turn ended the run
   * @throws Permits.Full if it must wait under a limit
   */
  boolean run() throws Permits.Full {
    try {
      Optional<RunLog> claimed = claim();
      return claimed.isPresent() && drive(claimed.get());
    } catch (LeaseLostException e) {
      LOG.warn("Run {} was taken over by another host", queued.runId());
      tellSuspended(e);
    } catch (RuntimeException e) {
      LOG.warn("Run {} is suspended", queued.runId(), e);
      tellSuspended(e);
      queued.suspendedBy(e);
    } finally {
      if (!supervisor.hasStraggler()) {
        release();
      }
    }
    return false;
  }

  /** Keeps the lease for as long as a stuck stage runs, so that no other attempt overlaps it. */
  boolean releaseAfterStragglers() {
    if (!supervisor.outlastStragglers()) {
      LOG.warn(
          "A stage of run {} ignores interrupts, and is still running after close()",
          queued.runId());
      return false;
    }
    release();
    return true;
  }

  boolean holdsLease() {
    return holdsLease;
  }

  /** The journal can't take this event, but listeners have heard the run start. */
  private void tellSuspended(RuntimeException cause) {
    log()
        .ifPresent(
            claimed ->
                config.tell(
                    claimed
                        .event(RunEvent.Type.RUN_SUSPENDED, "", Failures.describe(cause))
                        .event()));
  }

  private Optional<RunLog> claim() {
    RunState run = state();
    long asked = System.nanoTime();
    return journal
        .claim(run.id(), host, config.lease(), HostIds.isDead(run.holder()) ? run.holder() : "")
        .map(
            lease -> {
              holdsLease = true;
              supervisor.renewed(lease.term(), asked, false);
              RunLog claimed = new RunLog(config, lease, supervisor);
              log = claimed;
              return claimed;
            });
  }

  private boolean drive(RunLog log) throws Permits.Full {
    RunState run = state();
    String name =
        run.followUp().isEmpty() ? "pipeline " + run.pipeline() : "follow-up " + run.followUp();
    log.write(
        log.lease().fence() == 1
            ? log.event(RunEvent.Type.RUN_STARTED, "", name)
            : log.event(RunEvent.Type.RUN_RESUMED, "", "by " + HostIds.describe(host)));
    try {
      end(log, run, settle(log, run));
      return true;
    } catch (Permits.Full full) {
      log.write(log.event(RunEvent.Type.RUN_SUSPENDED, "", Failures.describe(full)));
      throw full;
    } catch (StoppedException e) {
      // If the journal has failed or the lease is lost, this write throws the cause.
      String why =
          e.reason() == StoppedException.Reason.CLOSING ? "its host closed" : "its lease ran out";
      log.write(log.event(RunEvent.Type.RUN_SUSPENDED, "", why));
      return false;
    }
  }

  /**
   * Records the outcome before anything is removed, so that a crash in clean-up can't change it.
   */
  private RunOutcome settle(RunLog log, RunState run) throws StoppedException, Permits.Full {
    RunStatus settled = run.status();
    RunOutcome outcome;
    if (settled != null) {
      outcome = new RunOutcome(settled, run.cause(), null);
    } else {
      outcome = decide(log, run);
      queued.failedBy(outcome.failure());
      log.write(new JournalEntry.Settled(outcome.status(), outcome.cause()));
    }
    supervisor.settle();
    return outcome;
  }

  private RunOutcome decide(RunLog log, RunState run) throws StoppedException, Permits.Full {
    if (run.cancelRequested()) {
      return RunOutcome.CANCELLED;
    }
    if (run.crashes() >= config.maxCrashes()) {
      String where = run.stage().isEmpty() ? "before its first stage" : "in stage " + run.stage();
      return RunOutcome.failed(
          "Its host died %d times %s, so it is not tried again.".formatted(run.crashes(), where),
          null);
    }
    return new StageSequencer(config, log, supervisor, cleanup, workflowOf(run)).toOutcome();
  }

  private void end(RunLog log, RunState run, RunOutcome outcome) throws StoppedException {
    List<Workflow.Branch> followUps =
        outcome.status() == RunStatus.SUCCEEDED ? workflowOf(run).followUps() : List.of();
    // A reclaimer can bring a host down too. Past the cap, its resources are left to be
    // reported.
    if (run.crashes() < 2 * config.maxCrashes()) {
      cleanup.inRun(log, supervisor, supervisor.hasStraggler() ? state().stage() : "");
    }
    boolean stuck = supervisor.hasStraggler();
    log.write(
        new JournalEntry.Ended(outcome.status(), outcome.cause(), followUps, stuck),
        new JournalEntry.EventLogged(
            RunEvent.of(run.id(), config.now(), outcome.status(), outcome.cause())));
    holdsLease = stuck;
  }

  private Workflow workflowOf(RunState run) {
    return queued
        .pipeline()
        .flatMap(pipeline -> pipeline.part(run.followUp()))
        .orElseThrow(() -> new IllegalStateException(Engine.unregistered(run)));
  }

  private RunState state() {
    return journal.find(queued.runId()).orElseThrow();
  }

  private void release() {
    RunLog claimed = log;
    if (claimed != null && holdsLease) {
      holdsLease = false;
      try {
        journal.release(claimed.lease());
      } catch (RuntimeException e) {
        LOG.warn("Could not release run {}; its lease will run out", queued.runId(), e);
      }
    }
  }
}
