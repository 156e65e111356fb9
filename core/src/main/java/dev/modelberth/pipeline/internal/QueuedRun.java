package dev.modelberth.pipeline.internal;

import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** This host's intent to work on a run, from queueing it until its turn is over. */
final class QueuedRun {
  private final String runId;
  private final @Nullable Workflow pipeline;
  private final CountDownLatch over = new CountDownLatch(1);
  private volatile @Nullable Throwable failure;
  private volatile @Nullable RuntimeException suspension;

  /** The pipeline may be absent for a run that has only clean-up left. */
  QueuedRun(String runId, @Nullable Workflow pipeline) {
    this.runId = runId;
    this.pipeline = pipeline;
  }

  String runId() {
    return runId;
  }

  Optional<Workflow> pipeline() {
    return Optional.ofNullable(pipeline);
  }

  void failedBy(@Nullable Throwable failure) {
    this.failure = failure;
  }

  /** What a stage threw to fail the run. */
  Optional<Throwable> failure() {
    return Optional.ofNullable(failure);
  }

  void suspendedBy(RuntimeException suspension) {
    this.suspension = suspension;
  }

  /** What kept this host from going on with the run. */
  Optional<RuntimeException> suspension() {
    return Optional.ofNullable(suspension);
  }

  void close() {
    over.countDown();
  }

  boolean awaitOver(long nanos) throws InterruptedException {
    return over.await(nanos, TimeUnit.NANOSECONDS);
  }
}
