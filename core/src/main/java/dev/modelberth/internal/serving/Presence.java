package dev.modelberth.internal.serving;

import static java.util.Objects.requireNonNull;

import dev.modelberth.internal.base.Threads;
import dev.modelberth.pipeline.internal.HostIds;
import dev.modelberth.registry.DatabaseException;
import dev.modelberth.registry.internal.HostStore;
import dev.modelberth.route.internal.Observations;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * This host's place among the hosts that chat, which it takes with its first chat. Its heartbeat
 * renews the lease, takes up changes, says when it has drained for them, and stores what it has
 * observed. That has a thread of its own, so a slow database or tokenizer holds up no run's lease.
 */
public final class Presence implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Presence.class);
  private static final Duration LONGEST_BEAT = Duration.ofSeconds(1);
  private static final Duration WHILE_DRAINING = Duration.ofMillis(25);
  private static final int RENEWALS_PER_LEASE = 6;

  /** Keeps a host's chats up to date. */
  interface Follower {
    /**
     * Takes up what the database now says, and returns the replies that go on by what it said
     * before.
     */
    List<InProgress> follow(boolean changed);
  }

  private final HostStore hosts;
  private final Duration lease;
  private final String host = HostIds.newId();
  private final Observations observations = new Observations();
  private final Semaphore wake = new Semaphore(0);
  private final Thread thread = Threads.daemon("presence", this::loop);
  private volatile Follower follower = changed -> List.of();
  private volatile boolean joined;
  private volatile boolean closed;

  // Once it has started, these are the thread's alone.
  private HostStore.Marker followed = new HostStore.Marker(-1, -1);
  private @Nullable Drain drain;
  private long drained;
  private long reportedAt;
  private long batchNumber;
  private Observations.Batch unsent = Observations.Batch.EMPTY;

  /** The replies to wait for before a version is acknowledged. */
  private record Drain(long version, List<InProgress> replies) {}

  public Presence(HostStore hosts, Duration lease) {
    this.hosts = hosts;
    this.lease = lease;
  }

  void setFollower(Follower follower) {
    this.follower = follower;
  }

  Observations observations() {
    return observations;
  }

  /** Brings the next heartbeat forward. */
  void hurry() {
    wake.release();
  }

  /** Must come before this host reads where anything serves, so that no drain can miss it. */
  void join() {
    if (!joined) {
      joinOnce();
    }
  }

  private synchronized void joinOnce() {
    if (!joined && !closed) {
      drained = hosts.marker().version();
      report();
      joined = true;
      thread.start();
    }
  }

  /**
   * Returns when every host has taken up all that is committed and drained for it, or has lost its
   * lease.
   */
  void awaitAllHosts() throws InterruptedException {
    if (!hosts.behind(Long.MAX_VALUE).isEmpty()) {
      long version = hosts.announce();
      hurry();
      while (!hosts.behind(version).isEmpty()) {
        Thread.sleep(WHILE_DRAINING.toMillis());
      }
    }
  }

  private void loop() {
    long beat = Math.min(LONGEST_BEAT.toNanos(), lease.toNanos() / RENEWALS_PER_LEASE);
    long pause = beat;
    while (pause(pause)) {
      try {
        beat();
        pause = drained < followed.version() ? Math.min(beat, WHILE_DRAINING.toNanos()) : beat;
      } catch (RuntimeException e) {
        pause = beat;
        LOG.atLevel(closed ? Level.DEBUG : Level.WARN)
            .setCause(e)
            .log("Could not catch up with the database, so chats go on as they are");
      }
    }
  }

  /** False once this host closes. */
  private boolean pause(long nanos) {
    try {
      if (wake.tryAcquire(nanos, TimeUnit.NANOSECONDS)) {
        wake.drainPermits();
      }
      return !closed;
    } catch (InterruptedException e) {
      return false;
    }
  }

  /**
   * A host that can't follow does not renew its lease either, so no drain waits for it for ever.
   */
  private void beat() {
    HostStore.Marker now = hosts.marker();
    List<InProgress> earlier = follower.follow(!now.equals(followed));
    followed = now;
    // A drain is finished before the next begins, or steady changes could put it off for ever.
    if (drain == null && drained < now.version()) {
      drain = new Drain(now.version(), earlier);
    }
    boolean finished = drain != null && drain.replies().stream().allMatch(InProgress::isDrained);
    if (finished) {
      drained = requireNonNull(drain).version();
    }
    if (takeObservations()
        || finished
        || System.nanoTime() - reportedAt >= lease.toNanos() / RENEWALS_PER_LEASE) {
      report();
    }
    if (finished) {
      drain = null;
    }
  }

  /** A batch that may or may not have been stored is sent again as it is, under its number. */
  private boolean takeObservations() {
    if (unsent.equals(Observations.Batch.EMPTY)) {
      unsent = observations.take();
      batchNumber++;
    }
    return !unsent.equals(Observations.Batch.EMPTY);
  }

  private void report() {
    hosts.report(host, lease, drained, batchNumber, unsent);
    reportedAt = System.nanoTime();
    unsent = Observations.Batch.EMPTY;
  }

  @Override
  public synchronized void close() {
    closed = true;
    wake.release();
    if (joined && Threads.join(thread, lease)) {
      try {
        if (takeObservations()) {
          report();
        }
        hosts.leave(host);
      } catch (DatabaseException e) {
        LOG.warn(
            "Could not tell the other hosts that this one has closed; its lease will run out", e);
      }
    }
  }
}
