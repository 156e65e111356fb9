package dev.modelberth.internal.serving;

import dev.modelberth.internal.base.Threads;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds where a model is now, for callers whose replies failed. There is one look at a time for
 * each model, on a thread of its own, so a database that is down holds no caller for long.
 */
final class EndpointLookups implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(EndpointLookups.class);
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private record Lookup(Thread thread, long startedAt) {}

  private final Consumer<String> look;
  private final Map<String, Lookup> running = new HashMap<>();
  private boolean closed;

  EndpointLookups(Consumer<String> look) {
    this.look = look;
  }

  /** Returns once a look that began after this call has ended, or the time is up. */
  synchronized void await(String id, Duration atMost) {
    long asked = System.nanoTime();
    long until = asked + (atMost.compareTo(PATIENCE) < 0 ? atMost : PATIENCE).toNanos();
    try {
      while (!closed && until - System.nanoTime() > 0) {
        Lookup lookup = running.computeIfAbsent(id, this::start);
        while (lookup.equals(running.get(id)) && until - System.nanoTime() > 0) {
          TimeUnit.NANOSECONDS.timedWait(this, until - System.nanoTime());
        }
        if (lookup.startedAt() - asked >= 0) {
          return;
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private Lookup start(String id) {
    Lookup lookup = new Lookup(Threads.daemon("lookup-" + id, () -> run(id)), System.nanoTime());
    lookup.thread().start();
    return lookup;
  }

  private void run(String id) {
    try {
      look.accept(id);
    } catch (RuntimeException e) {
      LOG.debug("Could not find out where {} is served", id, e);
    } finally {
      synchronized (this) {
        running.remove(id);
        notifyAll();
      }
    }
  }

  @Override
  public void close() {
    List<Lookup> last;
    synchronized (this) {
      closed = true;
      last = List.copyOf(running.values());
    }
    last.forEach(lookup -> lookup.thread().interrupt());
    last.forEach(lookup -> Threads.join(lookup.thread(), PATIENCE));
  }
}
