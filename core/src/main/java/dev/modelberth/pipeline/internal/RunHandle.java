package dev.modelberth.pipeline.internal;

import dev.modelberth.internal.Failures;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.RunSuspendedException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Follows a run: through this host's queue while it is there, and through the journal always. */
final class RunHandle implements Run {
  private static final long POLL_NANOS = Duration.ofMillis(200).toNanos();

  private final Engine engine;
  private final String id;
  private volatile @Nullable QueuedRun queued;

  RunHandle(Engine engine, String id, @Nullable QueuedRun queued) {
    this.engine = engine;
    this.id = id;
    this.queued = queued;
  }

  @Override
  public String id() {
    return id;
  }

  @Override
  public String submissionId() {
    return RunIds.submissionOf(id);
  }

  @Override
  public RunResult await() {
    return await(Duration.ofDays(365 * 100)).orElseThrow();
  }

  @Override
  public Optional<RunResult> await(Duration timeout) {
    long started = System.nanoTime();
    long nanos = TimeUnit.NANOSECONDS.convert(timeout);
    try {
      while (true) {
        long slice = Math.max(0, Math.min(POLL_NANOS, nanos - (System.nanoTime() - started)));
        Optional<RunResult> result = poll(slice);
        if (result.isPresent() || slice == 0) {
          return result;
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new RunSuspendedException(
          "The wait for run " + id + " was interrupted. The run goes on.", e);
    }
  }

  private Optional<RunResult> poll(long nanos) throws InterruptedException {
    QueuedRun mine = queued;
    boolean inHand = mine != null && !mine.awaitOver(nanos);
    RunState run;
    try {
      run = engine.state(id);
    } catch (RuntimeException e) {
      if (inHand) {
        return Optional.empty();
      }
      throw suspended(mine == null ? e : mine.suspension().orElse(e));
    }
    // This host's turn includes what follows the end, such as stopping a deactivated deployment.
    if (run.ended() && !(inHand && engine.isWorkingOn(id))) {
      return Optional.of(
          StoredRunResult.load(
              engine.journal(), run, mine == null ? Optional.empty() : mine.failure()));
    }
    if (inHand) {
      return Optional.empty();
    }
    if (engine.isClosed() || (mine != null && mine.suspension().isPresent())) {
      queued = null; // Waiting again tries again.
      throw suspended(mine == null ? null : mine.suspension().orElse(null));
    }
    // A turn that came to nothing is not tried again at once.
    queued = mine == null ? engine.takeOver(run).orElse(null) : null;
    if (queued == null) {
      TimeUnit.NANOSECONDS.sleep(nanos);
    }
    return Optional.empty();
  }

  private RunSuspendedException suspended(@Nullable RuntimeException cause) {
    String why =
        cause == null || engine.isClosed() ? "Its host has closed." : Failures.describe(cause);
    return new RunSuspendedException(
        "Run " + id + " is suspended, and can be resumed. " + why, cause);
  }

  @Override
  public void cancel() {
    engine.cancel(id);
  }

  @Override
  public List<Run> followUps() {
    return engine.journal().followUps(id).stream().map(run -> engine.watch(run.id())).toList();
  }

  @Override
  public String toString() {
    return "run " + id;
  }
}
