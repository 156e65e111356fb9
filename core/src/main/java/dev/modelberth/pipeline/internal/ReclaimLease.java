package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.RunEvent;
import java.time.Duration;

/**
 * One clean-up's sole right to the resource that it is reclaiming outside any run. The heartbeat
 * renews it, and the work is interrupted if it runs out, so that it can't reach a successor.
 */
final class ReclaimLease {
  private static final Duration POLL = Duration.ofMillis(100);

  private final Journal journal;
  private final Duration term;
  private final Supervisor supervisor;
  private final String holder = HostIds.newId();
  private volatile boolean held;
  private volatile boolean over;

  ReclaimLease(EngineConfig config) {
    this.journal = config.journal();
    this.term = config.lease();
    this.supervisor = new Supervisor("maintenance", config.grace());
  }

  Supervisor supervisor() {
    return supervisor;
  }

  Journal.Claim take(ResourceRecord owned, boolean waits) throws StoppedException {
    while (true) {
      long asked = System.nanoTime();
      Journal.Claim claim = journal.claimReclaiming(owned, holder, term);
      supervisor.renewed(term, asked, false);
      held |= claim == Journal.Claim.TAKEN;
      if (claim != Journal.Claim.BUSY || !waits) {
        return claim;
      }
      supervisor.pause(POLL);
    }
  }

  /** A reclaimer that ignored its interrupt may yet act, so it keeps the lease. */
  void settle(JournalEntry.Reclaimed outcome, RunEvent event) {
    journal.settle(outcome, event, supervisor.hasStraggler() ? "" : holder);
  }

  void end() {
    over = true;
  }

  /** Whether the clean-up has ended, and left nothing running. */
  boolean isFinished() {
    return over && !supervisor.hasStraggler();
  }

  void renew() {
    if (held) {
      long asked = System.nanoTime();
      journal.renewReclaiming(holder, term);
      supervisor.renewed(term, asked, false);
    }
  }
}
