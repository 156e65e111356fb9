package dev.modelberth.pipeline.internal;

import static java.util.Objects.requireNonNull;

import dev.modelberth.internal.base.Threads;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Gives queued runs their turns, within the worker count. A run that meets a full limit waits here
 * with no thread and no lease, so any host may continue it. Nothing slow is done under this lock.
 */
final class Dispatcher {
  private final int workers;
  private final Function<QueuedRun, Execution> executions;
  private final BiConsumer<QueuedRun, Execution> work;
  private final Map<String, QueuedRun> queuedRuns = new HashMap<>();
  private final Deque<QueuedRun> queue = new ArrayDeque<>();
  private final Map<String, Deque<QueuedRun>> waiting = new HashMap<>();
  private final Map<QueuedRun, Execution> running = new HashMap<>();
  private final Set<QueuedRun> working = new HashSet<>();
  private final Set<String> again = new HashSet<>();
  private final List<Thread> threads = new ArrayList<>();
  private boolean closed;

  /** {@code work} runs on a new thread, and must end with {@link #done} or {@link #park}. */
  Dispatcher(
      int workers,
      Function<QueuedRun, Execution> executions,
      BiConsumer<QueuedRun, Execution> work) {
    this.workers = workers;
    this.executions = executions;
    this.work = work;
  }

  /** Queues a run, unless this host has queued it already. */
  synchronized QueuedRun add(String runId, @Nullable Workflow pipeline) {
    QueuedRun queued = queuedRuns.get(runId);
    if (queued == null) {
      queued = new QueuedRun(runId, pipeline);
      if (closed) {
        queued.close();
      } else {
        queuedRuns.put(runId, queued);
        queue.add(queued);
        dispatch();
      }
    }
    return queued;
  }

  /**
   * As {@link #add}, but a turn in progress is followed by another, since it may have tried too
   * early.
   */
  synchronized void addAfresh(String runId, Workflow pipeline) {
    if (running.containsKey(queuedRuns.get(runId))) {
      again.add(runId);
    }
    add(runId, pipeline);
  }

  synchronized Optional<QueuedRun> find(String runId) {
    return Optional.ofNullable(queuedRuns.get(runId));
  }

  /** Signals a run that has its turn. One that waits gets it now, since it will only clean up. */
  synchronized void cancel(QueuedRun queued) {
    Execution execution = running.get(queued);
    if (execution != null) {
      execution.supervisor().cancel();
    } else if (queue.remove(queued)
        || waiting.values().stream().anyMatch(line -> line.remove(queued))) {
      launch(queued);
    }
  }

  /** Frees the run's worker, though its turn goes on. */
  synchronized void freeWorker(QueuedRun queued) {
    working.remove(queued);
    dispatch();
  }

  synchronized void done(QueuedRun queued) {
    Execution execution = requireNonNull(running.remove(queued));
    queuedRuns.remove(queued.runId(), queued);
    if (again.remove(queued.runId()) && execution.log().isEmpty()) {
      add(queued.runId(), queued.pipeline().orElse(null));
    }
    freeWorker(queued);
  }

  synchronized void park(QueuedRun queued, String limit) {
    Execution execution = requireNonNull(running.remove(queued));
    freeWorker(queued);
    if (closed) {
      queued.close();
    } else if (execution.supervisor().isCancelled()) {
      launch(queued);
    } else {
      waiting.computeIfAbsent(limit, unused -> new ArrayDeque<>()).add(queued);
    }
  }

  /** The limits that runs wait under. */
  synchronized Set<String> awaitedLimits() {
    waiting.values().removeIf(Deque::isEmpty);
    return Set.copyOf(waiting.keySet());
  }

  /** Moves the runs that have waited longest under a limit to the head of the queue. */
  synchronized void wake(String limit, int places) {
    Deque<QueuedRun> line = waiting.getOrDefault(limit, new ArrayDeque<>());
    Deque<QueuedRun> woken = new ArrayDeque<>();
    while (woken.size() < places && !line.isEmpty()) {
      woken.push(line.remove());
    }
    woken.forEach(queue::addFirst);
    dispatch();
  }

  synchronized List<Execution> running() {
    return List.copyOf(running.values());
  }

  synchronized boolean isWorkingOn(String runId) {
    return working.contains(queuedRuns.get(runId));
  }

  synchronized boolean isClosed() {
    return closed;
  }

  /** Stops every turn, and returns the threads to wait for. */
  synchronized List<Thread> close() {
    closed = true;
    queue.clear();
    waiting.clear();
    queuedRuns.values().stream()
        .filter(queued -> !running.containsKey(queued))
        .forEach(QueuedRun::close);
    running
        .values()
        .forEach(execution -> execution.supervisor().suspend(StoppedException.Reason.CLOSING));
    return List.copyOf(threads);
  }

  private void dispatch() {
    while (working.size() < workers && !queue.isEmpty()) {
      launch(queue.remove());
    }
  }

  private void launch(QueuedRun queued) {
    Execution execution = executions.apply(queued);
    running.put(queued, execution);
    working.add(queued);
    Thread thread = Threads.daemon(queued.runId(), () -> work.accept(queued, execution));
    threads.removeIf(old -> !old.isAlive());
    threads.add(thread);
    thread.start();
  }
}
