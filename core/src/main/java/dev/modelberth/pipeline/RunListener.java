package dev.modelberth.pipeline;

/**
 * Watches runs. It gets each run's events in order, one at a time, on the run's own threads, so it
 * should be quick. Different runs call it at the same time. What it throws is logged and ignored.
 */
@FunctionalInterface
public interface RunListener {
  void onEvent(RunEvent event);
}
