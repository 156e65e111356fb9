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

  private final Environment environment;
  private final Journal journal;
  private final String host;
  private final Ticket ticket;
  private final Cleanup cleanup;
  private final Supervisor supervisor;
  private volatile @Nullable RunLog log;
  private boolean holdsLease;

  Execution(Environment environment, String host, Ticket ticket, Cleanup cleanup) {
    this.environment = environment;
    this.journal = environment.journal();
    this.host = host;
    this.ticket = ticket;
    this.cleanup = cleanup;
    this.supervisor = new Supervisor(ticket.runId(), environment.grace());
  }

  Supervisor supervisor() {
    return supervisor;
  }

  /** Present once the run is claimed. */
  Optional<RunLog> log() {
    return Optional.ofNullable(log);
  }

  /**
   * Works on the run, and notes on the ticket whatever a waiting caller should hear.
   *
   * @return whether this turn ended the run
   * @throws Places.Full if it must wait under a limit
   */
  boolean run() throws Places.Full {
    try {
      Optional<RunLog> claimed = claim();
      return claimed.isPresent() && drive(claimed.get());
    } catch (LeaseLostException e) {
      LOG.warn("Run {} was taken over by another host", ticket.runId());
      tellSuspended(e);
    } catch (RuntimeException e) {
      LOG.warn("Run {} is suspended", ticket.runId(), e);
      tellSuspended(e);
      ticket.suspendedBy(e);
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
          ticket.runId());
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
                environment.tell(
                    claimed
                        .event(RunEvent.Type.RUN_SUSPENDED, "", Failures.describe(cause))
                        .event()));
  }

  private Optional<RunLog> claim() {
    RunState run = state();
    long asked = System.nanoTime();
    return journal
        .claim(run.id(), host, environment.lease(), Hosts.isDead(run.holder()) ? run.holder() : "")
        .map(
            lease -> {
              holdsLease = true;
              supervisor.renewed(lease, asked, false);
              RunLog claimed = new RunLog(environment, lease, supervisor);
              log = claimed;
              return claimed;
            });
  }

  private boolean drive(RunLog log) throws Places.Full {
    RunState run = state();
    String name =
        run.followUp().isEmpty() ? "pipeline " + run.pipeline() : "follow-up " + run.followUp();
    log.write(
        log.lease().fence() == 1
            ? log.event(RunEvent.Type.RUN_STARTED, "", name)
            : log.event(RunEvent.Type.RUN_RESUMED, "", "by " + Hosts.describe(host)));
    try {
      end(log, run, settle(log, run));
      return true;
    } catch (Places.Full full) {
      log.write(log.event(RunEvent.Type.RUN_SUSPENDED, "", Failures.describe(full)));
      throw full;
    } catch (Stopped e) {
      // If the journal has failed or the lease is lost, this write throws the cause.
      String why = e.reason() == Stopped.Reason.CLOSING ? "its host closed" : "its lease ran out";
      log.write(log.event(RunEvent.Type.RUN_SUSPENDED, "", why));
      return false;
    }
  }

  /**
   * Records the outcome before anything is removed, so that a crash in clean-up can't change it.
   */
  private Outcome settle(RunLog log, RunState run) throws Stopped, Places.Full {
    RunStatus settled = run.status();
    Outcome outcome;
    if (settled != null) {
      outcome = new Outcome(settled, run.cause(), null);
    } else {
      outcome = decide(log, run);
      ticket.failedBy(outcome.failure());
      log.write(new Entry.Settled(outcome.status(), outcome.cause()));
    }
    supervisor.settle();
    return outcome;
  }

  private Outcome decide(RunLog log, RunState run) throws Stopped, Places.Full {
    if (run.cancelRequested()) {
      return Outcome.CANCELLED;
    }
    if (run.crashes() >= environment.maxCrashes()) {
      String where = run.stage().isEmpty() ? "before its first stage" : "in stage " + run.stage();
      return Outcome.failed(
          "Its host died %d times %s, so it is not tried again.".formatted(run.crashes(), where),
          null);
    }
    return new Walk(environment, log, supervisor, cleanup, workflowOf(run)).toOutcome();
  }

  private void end(RunLog log, RunState run, Outcome outcome) throws Stopped {
    List<Workflow.Branch> followUps =
        outcome.status() == RunStatus.SUCCEEDED ? workflowOf(run).followUps() : List.of();
    // A reclaimer can bring a host down too. Past the cap, its debts are left to be reported.
    if (run.crashes() < 2 * environment.maxCrashes()) {
      cleanup.inRun(log, supervisor, supervisor.hasStraggler() ? state().stage() : "");
    }
    boolean stuck = supervisor.hasStraggler();
    log.write(
        new Entry.Ended(outcome.status(), outcome.cause(), followUps, stuck),
        new Entry.Told(
            RunEvent.of(run.id(), environment.now(), outcome.status(), outcome.cause())));
    holdsLease = stuck;
  }

  private Workflow workflowOf(RunState run) {
    return ticket
        .pipeline()
        .flatMap(pipeline -> pipeline.part(run.followUp()))
        .orElseThrow(() -> new IllegalStateException(Engine.unregistered(run)));
  }

  private RunState state() {
    return journal.find(ticket.runId()).orElseThrow();
  }

  private void release() {
    RunLog claimed = log;
    if (claimed != null && holdsLease) {
      holdsLease = false;
      try {
        journal.release(claimed.lease());
      } catch (RuntimeException e) {
        LOG.warn("Could not release run {}; its lease will run out", ticket.runId(), e);
      }
    }
  }
}
