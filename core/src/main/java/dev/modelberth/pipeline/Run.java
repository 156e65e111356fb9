package dev.modelberth.pipeline;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * A run that goes on in the background, on this host or another. Thread-safe. Hosts don't implement
 * this interface.
 */
public interface Run {
  /** The submission's id, a dot, and the run's number among that submission's runs. */
  String id();

  String submissionId();

  /**
   * Waits until the run has ended and cleaned up. If its host dies meanwhile and this one has the
   * pipeline, this one takes it over.
   *
   * @throws RunSuspendedException if this host closed or lost its database first, or the thread was
   *     interrupted; the run can be resumed
   */
  RunResult await();

  /** As {@link #await()}, but empty if the time runs out first. The run goes on. */
  Optional<RunResult> await(Duration timeout);

  /**
   * Asks the run to stop and remove what it owns, and returns at once. Another host hears of it
   * with its next heartbeat. It does nothing once the run's outcome is settled.
   */
  void cancel();

  /** The follow-ups that this run's success started. Empty until then. */
  List<Run> followUps();
}
