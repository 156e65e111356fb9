package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.StageResult;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where runs are kept. Each method is atomic and may be called from any thread and any host. One
 * that throws may or may not have taken effect.
 */
public interface Journal {
  /** A run that has a result of this name has deployed its submission. */
  String ENDPOINT_KEY = "modelberth.endpoint";

  Optional<RunState> find(String runId);

  /** The runs that have not ended, and ended ones whose lease a stuck stage keeps; oldest first. */
  List<RunState> open();

  /** A submission's runs, oldest first. */
  List<RunState> runsOf(String submissionId);

  List<RunState> followUps(String runId);

  /** The stages of a run that have ended, in order. */
  List<StageResult> stages(String runId);

  /** A run's results by key name, with those of the run that it follows and of its restarts. */
  Map<String, StoredValue> values(String runId);

  List<String> checkpoints(String runId, String stage);

  /**
   * Takes a run that has not ended, unless another host holds it or it must wait: a follow-up for
   * an exclusive one, a redeploy for an earlier run's stuck stage or for a removal in progress.
   * Taking it from a host that did not release it counts as a crash.
   *
   * @param deadHost a host whose lease need not be waited out, or an empty string
   */
  Optional<Lease> claim(String runId, String host, Duration term, String deadHost);

  /**
   * Extends leases by their term.
   *
   * @return for the id of each run that is still held, whether it has been asked to cancel
   */
  Map<String, Boolean> renew(List<Lease> leases);

  /** Gives a run up. It does nothing if the lease is lost already. */
  void release(Lease lease);

  /**
   * Applies entries, all or none, and extends the lease.
   *
   * @param sequence 1 for the lease's first write, then one more each time; a repeated write is
   *     applied once
   * @return whether the run has been asked to cancel
   * @throws LeaseLostException if another lease has been given since
   */
  boolean append(Lease lease, long sequence, List<JournalEntry> entries);

  /** Takes a permit under a limit, unless {@code max} others of its kind are taken. */
  boolean acquire(Lease lease, JournalEntry.Owned place, int max);

  /** How many resources of a kind are in use or not yet reclaimed. */
  int inUse(String kind);

  void requestCancel(String runId);

  /** What a run has yet to reclaim, newest first. */
  List<ResourceRecord> dueResources(String runId);

  /**
   * What runs that nobody works on have yet to reclaim, newest first: of one submission, or all.
   */
  List<ResourceRecord> unattendedResources(@Nullable String submissionId);

  /** What came of asking to reclaim a resource. */
  enum Claim {
    TAKEN,
    /** Somebody else is reclaiming it. */
    BUSY,
    /** It is gone, or its submission is being deployed again, which may adopt it. */
    NOT_DUE
  }

  /** Takes a lease on reclaiming one of {@link #unattendedResources}. A redeploy waits for it. */
  Claim claimReclaiming(ResourceRecord owned, String reclaimer, Duration term);

  void renewReclaiming(String reclaimer, Duration term);

  /**
   * Records the outcome of reclaiming one of {@link #unattendedResources}.
   *
   * @param reclaimer whose lease ends, or an empty string if its work is stuck and may yet go on
   */
  void settle(JournalEntry.Reclaimed reclaimed, RunEvent event, String reclaimer);
}
