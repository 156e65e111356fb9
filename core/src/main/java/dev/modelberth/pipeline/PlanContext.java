package dev.modelberth.pipeline;

/** What a stage sees and says while planning. No stage has a result yet. */
public interface PlanContext extends Values {
  /** Gives later stages a fact, both while they plan and while they run. It is not stored. */
  <T> void publish(StageKey<T> key, T fact);

  /** Says in a line what the stage would do. */
  void note(String line);

  /** Points out something that does not stop the run but is likely a mistake. */
  void warn(String line);

  /** Says how many bytes the stage would store. */
  void bytes(long count);

  /** Shows a document that the stage would apply, such as a Kubernetes manifest. */
  void manifest(String name, String text);

  /**
   * Has the stage wait, with no worker, while a live run on any host is in a stage that gave the
   * same name. It is for work that would only be done twice, so a host that stalls may be
   * overtaken.
   */
  default void takeTurns(String name) {
    throw new UnsupportedOperationException("Only a pipeline's own context can take turns.");
  }

  /** Skips the stage in this run: {@code throw context.skip("not an AMD cluster")}. */
  RuntimeException skip(String reason);
}
