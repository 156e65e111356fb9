package dev.modelberth.kubernetes;

/** Watches a Job. It is called on the thread that runs the Job, and what it throws is ignored. */
@FunctionalInterface
public interface JobListener {
  /**
   * A line that a pod logged. Each pod's lines come once and in order.
   *
   * @param pod the pod's index, from 0
   * @param line without its line break, and cut at 16 KiB
   */
  void onLine(int pod, String line);

  /** The Job waits for a node or for quota. Called again if the reason changes. */
  default void onQueued(String reason) {}
}
