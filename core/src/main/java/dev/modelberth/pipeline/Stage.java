package dev.modelberth.pipeline;

import java.util.Map;
import java.util.Set;

/**
 * One step of a pipeline. Write one with {@link #named}, or implement this interface.
 *
 * <p>A stage runs at least once and its result is recorded once: after a crash it runs again, so it
 * must be safe to repeat. One instance serves many runs at once, each on a thread of its own. That
 * thread is interrupted when the run is cancelled, times out or its host closes.
 *
 * @param <O> the type of its result
 */
public interface Stage<O> {
  /** Starts a stage made of lambdas. */
  static StageBuilder.Start named(String name) {
    return new StageBuilder.Start(name);
  }

  /** The name, unique in its pipeline. */
  String name();

  /** The results of earlier stages that {@link #run} reads with {@link Values#get}. */
  default Set<StageKey<?>> needs() {
    return Set.of();
  }

  /** The key under which its result is stored. */
  StageKey<O> produces();

  /**
   * Says what the stage would do, or refuses by throwing. Every stage is asked before the first one
   * runs, and again when a run is resumed. It must change nothing. At a resume, only an {@link
   * IllegalArgumentException} from here or from {@link #isValid} fails the run; any other is taken
   * for an outage, and leaves the run to be resumed again.
   */
  default void plan(PlanContext context) throws Exception {}

  /** Does the work. An exception fails the run, with its message as the cause. */
  O run(StageContext context) throws Exception;

  /**
   * Whether a recorded result still holds when a run is resumed. If not, this stage and all after
   * it run again, once what they own has been reclaimed.
   */
  default boolean isValid(O result, Values values) throws Exception {
    return true;
  }

  /**
   * Whether the stage takes over what it created before, when it runs again after {@link #isValid}
   * said no. Those resources then stay, and any that it does not own again end with the run.
   */
  default boolean adoptsItsResources() {
    return false;
  }

  /** The reclaimer for each kind of {@link Resource} that this stage owns. */
  default Map<String, Reclaimer> reclaimers() {
    return Map.of();
  }

  /** Its timeout, attempts and limit. */
  default StageOptions options() {
    return StageOptions.defaults();
  }

  /**
   * The settings that shape its result, in a line with no secret. A run is not resumed by a
   * pipeline whose settings differ from those it began with.
   */
  default String settings() {
    return "";
  }
}
