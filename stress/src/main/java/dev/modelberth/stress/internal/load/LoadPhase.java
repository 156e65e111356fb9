package dev.modelberth.stress.internal.load;

import dev.modelberth.stress.Progress;

/** A stretch of load, warm-up or measurement, as {@link LoadDriver} sees it. Thread-safe. */
interface LoadPhase {
  /** Called once, just before the first request. */
  default void begin(long at) {}

  /** Whether request number {@code index}, from 0, is to start {@code nanos} into the phase. */
  boolean admits(long index, long nanos);

  void record(Sample sample);

  /** Called when a fixed concurrency is no longer kept up, by each thread that runs out of work. */
  default void drain(long at) {}

  Progress progress();
}
