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

  /** Skips the stage in this run: {@code throw context.skip("not an AMD cluster")}. */
  RuntimeException skip(String reason);
}
