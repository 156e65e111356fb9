package dev.modelberth.kubernetes.internal.workload;

import dev.modelberth.internal.base.Durations;
import dev.modelberth.kubernetes.ClusterUnavailableException;
import dev.modelberth.kubernetes.WorkloadException.Reason;
import dev.modelberth.kubernetes.internal.client.ApiClient;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The clocks of one wait. Time in a queue counts against one deadline, and all other time against
 * another.
 *
 * <p>Waits poll. A watch saves a few small requests a second, but it can go stale or silent, and
 * each of those needs its own recovery. A fresh look needs none.
 */
public final class WorkloadDeadlines {
  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(100);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);
  private static final Duration PASSING_TROUBLE_LASTS = Duration.ofMinutes(2);
  private static final Duration REMOVAL_DEADLINE = Duration.ofMinutes(10);

  private final Duration deadline;
  private final Duration queueDeadline;
  private final long start = System.nanoTime();
  private long lastLook = start;
  private Duration queued = Duration.ZERO;
  private Duration working = Duration.ZERO;
  private Duration troubled = Duration.ZERO;

  public WorkloadDeadlines(Duration deadline, Duration queueDeadline) {
    this.deadline = deadline;
    this.queueDeadline = queueDeadline;
  }

  /**
   * Books the time since the last look, and returns the reason to give up, if there is one by now.
   *
   * @param trouble what this look found wrong
   * @param state what is still awaited, for the message
   */
  public Optional<PodProblem> giveUp(@Nullable PodProblem trouble, String state) {
    long now = System.nanoTime();
    Duration step = Duration.ofNanos(now - lastLook);
    lastLook = now;
    if (trouble != null && trouble.outlook() == PodProblem.Outlook.FINAL) {
      return Optional.of(trouble);
    }
    if (trouble != null && trouble.outlook() == PodProblem.Outlook.QUEUED) {
      queued = queued.plus(step);
      String message =
          "still queued after " + Durations.format(queueDeadline) + ", as " + trouble.message();
      return queued.compareTo(queueDeadline) > 0
          ? Optional.of(PodProblem.fatal(trouble.reason(), message))
          : Optional.empty();
    }
    working = working.plus(step);
    boolean late = working.compareTo(deadline) > 0;
    troubled = trouble == null ? Duration.ZERO : troubled.plus(step);
    if (trouble != null && (late || troubled.compareTo(PASSING_TROUBLE_LASTS) > 0)) {
      return Optional.of(trouble);
    }
    String message = "its deadline of " + Durations.format(deadline) + " passed while " + state;
    return late ? Optional.of(PodProblem.fatal(Reason.DEADLINE, message)) : Optional.empty();
  }

  /** The time until the next look: a twentieth of the wait so far, within bounds. */
  public Duration pause() {
    long nanos = Math.max(SHORTEST_PAUSE.toNanos(), (System.nanoTime() - start) / 20);
    return Duration.ofNanos(Math.min(nanos, LONGEST_PAUSE.toNanos()));
  }

  void sleep() {
    try {
      TimeUnit.NANOSECONDS.sleep(pause().toNanos());
    } catch (InterruptedException e) {
      throw ApiClient.interrupted();
    }
  }

  public static void untilGone(String what, BooleanSupplier gone) {
    WorkloadDeadlines wait = new WorkloadDeadlines(REMOVAL_DEADLINE, REMOVAL_DEADLINE);
    while (!gone.getAsBoolean()) {
      if (wait.giveUp(null, what).isPresent()) {
        throw new ClusterUnavailableException(
            "%s did not go within %s. Look for a stuck finalizer or a lost node."
                .formatted(what, Durations.format(REMOVAL_DEADLINE)),
            null);
      }
      wait.sleep();
    }
  }
}
