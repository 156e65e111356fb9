package dev.modelberth.deploy;

/** Watches a deployment come up. It may be called from any thread, and must return quickly. */
@FunctionalInterface
public interface DeploymentListener {
  /** Ignores everything. */
  DeploymentListener NONE = (phase, detail) -> {};

  /** What a deployment is waiting for. */
  enum Phase {
    /** Hardware to come free. */
    QUEUED,
    /** The weights to arrive. */
    FETCHING,
    /** The server to load them. */
    STARTING,
    /** The answer to a first real request. */
    CHECKING
  }

  /** The deployment entered a phase, or has news within it. */
  void onPhase(Phase phase, String detail);

  /** The server printed a line. */
  default void onLog(String line) {}
}
