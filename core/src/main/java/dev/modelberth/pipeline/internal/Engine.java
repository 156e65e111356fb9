package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.PipelineChangedException;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunStatus;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the journal's runs on this host. Thread-safe. */
public final class Engine implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Engine.class);

  private final Environment environment;
  private final Journal journal;
  private final String host = Hosts.newId();
  private final Dispatcher dispatcher;
  private final Heartbeat heartbeat;
  private final Set<Supervisor> cleaning = ConcurrentHashMap.newKeySet();

  private Engine(Environment environment) {
    this.environment = environment;
    this.journal = environment.journal();
    this.dispatcher = new Dispatcher(environment.workers(), this::execution, this::takeTurn);
    this.heartbeat = new Heartbeat(environment, dispatcher::running, this::wakeWaiting);
  }

  public static Engine start(Environment environment) {
    Engine engine = new Engine(environment);
    engine.heartbeat.start();
    return engine;
  }

  /** Queues a run that has just been recorded for this pipeline. */
  public Run run(String runId, Workflow pipeline) {
    return new RunHandle(this, runId, dispatcher.add(runId, pipeline));
  }

  /** Returns a handle, and starts nothing. */
  public Run watch(String runId) {
    return new RunHandle(this, runId, dispatcher.find(runId).orElse(null));
  }

  /**
   * Continues a run with the registered pipeline, now or when its lease runs out.
   *
   * @throws PipelineChangedException if that pipeline is missing or not the one it began with
   */
  public Run resume(RunState run) {
    if (run.ended() || dispatcher.find(run.id()).isPresent()) {
      return watch(run.id());
    }
    Optional<String> obstacle = obstacle(run);
    if (obstacle.isPresent()) {
      throw new PipelineChangedException(obstacle.get());
    }
    return new RunHandle(this, run.id(), queue(run));
  }

  /** Queues every run that nobody works on and this host can continue. Returns their ids. */
  public List<String> takeOverAbandoned() {
    return abandoned().stream().map(run -> queue(run).runId()).toList();
  }

  /** The runs that {@link #takeOverAbandoned} would queue. */
  public List<RunState> abandoned() {
    return journal.open().stream().filter(this::canTakeOver).toList();
  }

  /** Why this host can't continue a run, if it can't. */
  public Optional<String> obstacle(RunState run) {
    if (run.status() == null ? run.cancelRequested() : run.status() != RunStatus.SUCCEEDED) {
      return Optional.empty(); // Only clean-up is left.
    }
    Optional<Workflow> pipeline = environment.pipelines().apply(run.pipeline());
    return pipeline.isEmpty()
        ? Optional.of(unregistered(run))
        : Shape.difference(run, pipeline.get());
  }

  /** Whether this host works on the run, or has it queued. */
  public boolean has(String runId) {
    return dispatcher.find(runId).isPresent();
  }

  public void cancel(String runId) {
    journal.requestCancel(runId);
    RunState run = state(runId);
    dispatcher.find(runId).or(() -> takeOver(run)).ifPresent(dispatcher::cancel);
  }

  /** Reclaims, and waits for, what ended runs have left: of one submission, or of all. */
  public List<Entry.Paid> cleanUp(@Nullable String submissionId) {
    List<Entry.Paid> outcomes =
        cleanUp(new Cleanup(environment, environment.pipelines(), this::wakeWaiting), submissionId);
    // A redeploy may have been waiting for this.
    outcomes.stream()
        .map(paid -> RunIds.submissionOf(paid.debt().runId()))
        .distinct()
        .forEach(id -> startWaiting(id, environment.pipelines()));
    return outcomes;
  }

  private List<Entry.Paid> cleanUp(Cleanup cleanup, @Nullable String submissionId) {
    Supervisor supervisor = new Supervisor("maintenance", environment.grace());
    cleaning.add(supervisor);
    try {
      return cleanup.unattended(submissionId, supervisor);
    } finally {
      cleaning.remove(supervisor);
    }
  }

  /** Interrupts every stage and releases its run, which stays resumable. */
  @Override
  public void close() {
    Duration patience = environment.grace().multipliedBy(2).plusSeconds(5);
    List<Thread> threads = dispatcher.close();
    cleaning.forEach(supervisor -> supervisor.suspend(Stopped.Reason.CLOSING));
    threads.forEach(thread -> Threads.join(thread, patience));
    heartbeat.close();
  }

  Journal journal() {
    return journal;
  }

  boolean isWorkingOn(String runId) {
    return dispatcher.isWorkingOn(runId);
  }

  boolean isClosed() {
    return dispatcher.isClosed();
  }

  RunState state(String runId) {
    return journal
        .find(runId)
        .orElseThrow(() -> new IllegalArgumentException("There is no run " + runId + "."));
  }

  /** This host's ticket for a run, made now if nobody works on the run and this host can. */
  Optional<Ticket> takeOver(RunState run) {
    return canTakeOver(run) ? Optional.of(queue(run)) : dispatcher.find(run.id());
  }

  static String unregistered(RunState run) {
    return "Run %s needs pipeline %s, which this host has not registered."
        .formatted(run.id(), run.pipeline());
  }

  private boolean canTakeOver(RunState run) {
    boolean free = !run.attended() || run.holder().equals(host);
    return !run.ended() && free && !has(run.id()) && obstacle(run).isEmpty();
  }

  private Ticket queue(RunState run) {
    return dispatcher.add(run.id(), environment.pipelines().apply(run.pipeline()).orElse(null));
  }

  private Execution execution(Ticket ticket) {
    return new Execution(environment, host, ticket, cleanupFor(ticket));
  }

  private Cleanup cleanupFor(Ticket ticket) {
    return new Cleanup(environment, pipelinesFor(ticket), this::wakeWaiting);
  }

  /** The run's own pipeline comes first, even if another has since taken its name. */
  private Function<String, Optional<Workflow>> pipelinesFor(Ticket ticket) {
    return name ->
        ticket
            .pipeline()
            .filter(own -> own.name().equals(name))
            .or(() -> environment.pipelines().apply(name));
  }

  private void takeTurn(Ticket ticket, Execution execution) {
    boolean parked = false;
    try {
      if (execution.run()) {
        afterEnd(ticket);
      }
      if (execution.holdsLease()) {
        dispatcher.freeWorker(ticket);
        ticket.close();
        if (execution.releaseAfterStragglers()) {
          afterEnd(ticket);
        }
      }
    } catch (Places.Full full) {
      dispatcher.park(ticket, full.limit());
      parked = true;
    } catch (RuntimeException e) {
      LOG.warn("What follows run {} is left to maintain()", ticket.runId(), e);
    } finally {
      if (!parked) {
        dispatcher.done(ticket);
        ticket.close();
      }
    }
    wakeWaiting();
  }

  /** Reclaims what the end has made due of earlier runs, and starts the runs that it lets go. */
  private void afterEnd(Ticket ticket) {
    String submissionId = RunIds.submissionOf(ticket.runId());
    if (!isClosed()) {
      cleanUp(cleanupFor(ticket), submissionId);
      startWaiting(submissionId, pipelinesFor(ticket));
    }
  }

  private void startWaiting(String submissionId, Function<String, Optional<Workflow>> pipelines) {
    for (RunState run : journal.runsOf(submissionId)) {
      if (!run.ended() && run.holder().isEmpty()) {
        pipelines
            .apply(run.pipeline())
            .filter(pipeline -> Shape.difference(run, pipeline).isEmpty())
            .ifPresent(pipeline -> dispatcher.addAfresh(run.id(), pipeline));
      }
    }
  }

  private void wakeWaiting() {
    try {
      for (String limit : dispatcher.awaitedLimits()) {
        dispatcher.wake(
            limit, environment.limits().getOrDefault(limit, 0) - journal.inUse(Places.kind(limit)));
      }
    } catch (RuntimeException e) {
      LOG.warn("Could not count the places in use; the next heartbeat will", e);
    }
  }
}
