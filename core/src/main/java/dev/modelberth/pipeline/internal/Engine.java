package dev.modelberth.pipeline.internal;

import dev.modelberth.internal.base.Threads;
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

  private final EngineConfig config;
  private final Journal journal;
  private final String host = HostIds.newId();
  private final Dispatcher dispatcher;
  private final Heartbeat heartbeat;
  private final Set<ReclaimLease> cleaning = ConcurrentHashMap.newKeySet();

  private Engine(EngineConfig config) {
    this.config = config;
    this.journal = config.journal();
    this.dispatcher = new Dispatcher(config.workers(), this::execution, this::takeTurn);
    this.heartbeat = new Heartbeat(config, dispatcher::running, this::afterBeat);
  }

  public static Engine start(EngineConfig config) {
    Engine engine = new Engine(config);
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
    Optional<Workflow> pipeline = config.pipelines().apply(run.pipeline());
    return pipeline.isEmpty()
        ? Optional.of(unregistered(run))
        : WorkflowSignature.difference(run, pipeline.get());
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

  /**
   * Reclaims, and waits for, what ended runs have left: of one submission, whoever is reclaiming
   * it, or of all.
   */
  public List<JournalEntry.Reclaimed> cleanUp(@Nullable String submissionId) {
    List<JournalEntry.Reclaimed> outcomes =
        cleanUp(
            new ResourceCleanup(config, config.pipelines(), this::wakeWaiting),
            submissionId,
            submissionId != null);
    // A redeploy may have been waiting for this.
    outcomes.stream()
        .map(reclaimed -> RunIds.submissionOf(reclaimed.owned().runId()))
        .distinct()
        .forEach(id -> startWaiting(id, config.pipelines()));
    return outcomes;
  }

  private List<JournalEntry.Reclaimed> cleanUp(
      ResourceCleanup cleanup, @Nullable String submissionId, boolean waitsForOthers) {
    ReclaimLease lease = new ReclaimLease(config);
    cleaning.add(lease);
    try {
      return cleanup.unattended(submissionId, lease, waitsForOthers);
    } finally {
      lease.end();
      cleaning.removeIf(ReclaimLease::isFinished);
    }
  }

  private void afterBeat() {
    cleaning.removeIf(ReclaimLease::isFinished);
    cleaning.forEach(ReclaimLease::renew);
    wakeWaiting();
  }

  /** Interrupts every stage and releases its run, which stays resumable. */
  @Override
  public void close() {
    Duration patience = config.grace().multipliedBy(2).plusSeconds(5);
    List<Thread> threads = dispatcher.close();
    cleaning.forEach(lease -> lease.supervisor().suspend(StoppedException.Reason.CLOSING));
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

  /** This host's queue entry for a run, made now if nobody works on the run and this host can. */
  Optional<QueuedRun> takeOver(RunState run) {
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

  private QueuedRun queue(RunState run) {
    return dispatcher.add(run.id(), config.pipelines().apply(run.pipeline()).orElse(null));
  }

  private Execution execution(QueuedRun queued) {
    return new Execution(config, host, queued, cleanupFor(queued));
  }

  private ResourceCleanup cleanupFor(QueuedRun queued) {
    return new ResourceCleanup(config, pipelinesFor(queued), this::wakeWaiting);
  }

  /** The run's own pipeline comes first, even if another has since taken its name. */
  private Function<String, Optional<Workflow>> pipelinesFor(QueuedRun queued) {
    return name ->
        queued
            .pipeline()
            .filter(own -> own.name().equals(name))
            .or(() -> config.pipelines().apply(name));
  }

  private void takeTurn(QueuedRun queued, Execution execution) {
    boolean parked = false;
    try {
      if (execution.run()) {
        afterEnd(queued);
      }
      if (execution.holdsLease()) {
        dispatcher.freeWorker(queued);
        queued.close();
        if (execution.releaseAfterStragglers()) {
          afterEnd(queued);
        }
      }
    } catch (Permits.Full full) {
      dispatcher.park(queued, full.limit());
      parked = true;
    } catch (RuntimeException e) {
      LOG.warn("What follows run {} is left to maintain()", queued.runId(), e);
    } finally {
      if (!parked) {
        dispatcher.done(queued);
        queued.close();
      }
    }
    wakeWaiting();
  }

  /** Reclaims what the end has made due of earlier runs, and starts the runs that it lets go. */
  private void afterEnd(QueuedRun queued) {
    String submissionId = RunIds.submissionOf(queued.runId());
    if (!isClosed()) {
      cleanUp(cleanupFor(queued), submissionId, false);
      startWaiting(submissionId, pipelinesFor(queued));
    }
  }

  private void startWaiting(String submissionId, Function<String, Optional<Workflow>> pipelines) {
    for (RunState run : journal.runsOf(submissionId)) {
      if (!run.ended() && run.holder().isEmpty()) {
        pipelines
            .apply(run.pipeline())
            .filter(pipeline -> WorkflowSignature.difference(run, pipeline).isEmpty())
            .ifPresent(pipeline -> dispatcher.addAfresh(run.id(), pipeline));
      }
    }
  }

  private void wakeWaiting() {
    try {
      for (String limit : dispatcher.awaitedLimits()) {
        dispatcher.wake(limit, config.places(limit) - journal.inUse(Permits.kind(limit)));
      }
    } catch (RuntimeException e) {
      LOG.warn("Could not count the places in use; the next heartbeat will", e);
    }
  }
}
