package dev.modelberth.pipeline.internal;

import static java.util.Objects.requireNonNull;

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
 * Gives tickets their turns, within the worker count. A run that meets a full limit waits here with
 * no thread and no lease, so any host may continue it. Nothing slow is done under this lock.
 */
final class Dispatcher {
  private final int workers;
  private final Function<Ticket, Execution> executions;
  private final BiConsumer<Ticket, Execution> work;
  private final Map<String, Ticket> tickets = new HashMap<>();
  private final Deque<Ticket> queue = new ArrayDeque<>();
  private final Map<String, Deque<Ticket>> waiting = new HashMap<>();
  private final Map<Ticket, Execution> running = new HashMap<>();
  private final Set<Ticket> working = new HashSet<>();
  private final Set<String> again = new HashSet<>();
  private final List<Thread> threads = new ArrayList<>();
  private boolean closed;

  /** {@code work} runs on a new thread, and must end with {@link #done} or {@link #park}. */
  Dispatcher(
      int workers, Function<Ticket, Execution> executions, BiConsumer<Ticket, Execution> work) {
    this.workers = workers;
    this.executions = executions;
    this.work = work;
  }

  /** Queues a run, unless this host has a ticket for it already. */
  synchronized Ticket add(String runId, @Nullable Workflow pipeline) {
    Ticket ticket = tickets.get(runId);
    if (ticket == null) {
      ticket = new Ticket(runId, pipeline);
      if (closed) {
        ticket.close();
      } else {
        tickets.put(runId, ticket);
        queue.add(ticket);
        dispatch();
      }
    }
    return ticket;
  }

  /**
   * As {@link #add}, but a turn in progress is followed by another, since it may have tried too
   * early.
   */
  synchronized void addAfresh(String runId, Workflow pipeline) {
    if (running.containsKey(tickets.get(runId))) {
      again.add(runId);
    }
    add(runId, pipeline);
  }

  synchronized Optional<Ticket> find(String runId) {
    return Optional.ofNullable(tickets.get(runId));
  }

  /** Signals a run that has its turn. One that waits gets it now, since it will only clean up. */
  synchronized void cancel(Ticket ticket) {
    Execution execution = running.get(ticket);
    if (execution != null) {
      execution.supervisor().cancel();
    } else if (queue.remove(ticket)
        || waiting.values().stream().anyMatch(line -> line.remove(ticket))) {
      launch(ticket);
    }
  }

  /** Frees the ticket's worker, though its turn goes on. */
  synchronized void freeWorker(Ticket ticket) {
    working.remove(ticket);
    dispatch();
  }

  synchronized void done(Ticket ticket) {
    Execution execution = requireNonNull(running.remove(ticket));
    tickets.remove(ticket.runId(), ticket);
    if (again.remove(ticket.runId()) && execution.log().isEmpty()) {
      add(ticket.runId(), ticket.pipeline().orElse(null));
    }
    freeWorker(ticket);
  }

  synchronized void park(Ticket ticket, String limit) {
    Execution execution = requireNonNull(running.remove(ticket));
    freeWorker(ticket);
    if (closed) {
      ticket.close();
    } else if (execution.supervisor().isCancelled()) {
      launch(ticket);
    } else {
      waiting.computeIfAbsent(limit, unused -> new ArrayDeque<>()).add(ticket);
    }
  }

  /** The limits that runs wait under. */
  synchronized Set<String> awaitedLimits() {
    waiting.values().removeIf(Deque::isEmpty);
    return Set.copyOf(waiting.keySet());
  }

  /** Moves the runs that have waited longest under a limit to the head of the queue. */
  synchronized void wake(String limit, int places) {
    Deque<Ticket> line = waiting.getOrDefault(limit, new ArrayDeque<>());
    Deque<Ticket> woken = new ArrayDeque<>();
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
    return working.contains(tickets.get(runId));
  }

  synchronized boolean isClosed() {
    return closed;
  }

  /** Stops every turn, and returns the threads to wait for. */
  synchronized List<Thread> close() {
    closed = true;
    queue.clear();
    waiting.clear();
    tickets.values().stream().filter(ticket -> !running.containsKey(ticket)).forEach(Ticket::close);
    running.values().forEach(execution -> execution.supervisor().suspend(Stopped.Reason.CLOSING));
    return List.copyOf(threads);
  }

  private void dispatch() {
    while (working.size() < workers && !queue.isEmpty()) {
      launch(queue.remove());
    }
  }

  private void launch(Ticket ticket) {
    Execution execution = executions.apply(ticket);
    running.put(ticket, execution);
    working.add(ticket);
    Thread thread = Threads.daemon(ticket.runId(), () -> work.accept(ticket, execution));
    threads.removeIf(old -> !old.isAlive());
    threads.add(thread);
    thread.start();
  }
}
