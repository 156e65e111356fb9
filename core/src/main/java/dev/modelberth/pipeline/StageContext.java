package dev.modelberth.pipeline;

import java.util.List;

/**
 * What a running stage sees and does. It may be used from any thread until the stage returns.
 *
 * <p>{@link #own} and {@link #checkpoint} return only when the journal has them. They throw if it
 * can't be written, or if the run has been taken from this stage; let that exception pass.
 */
public interface StageContext extends Values {
  /** The id of this run. It stays the same across attempts and resumes. */
  String runId();

  /**
   * Records a resource, to be called <em>before</em> creating it. It is reclaimed at the end of its
   * lifetime, or when the run does not succeed. Owning the same kind and name again keeps one
   * record, with the newer data; so choose a name that is the same on every attempt, and adopt what
   * is there.
   */
  void own(Resource resource, Lifetime lifetime);

  /** Adds an entry to what this stage has done so far. It must hold no secret. */
  void checkpoint(String entry);

  /**
   * The entries that this stage has added in this run, in any attempt on any host, oldest first.
   */
  List<String> checkpoints();

  /** Stores one more value with the stage's result, which others can {@link #find}. */
  <T> void attach(StageKey<T> key, T value);

  /** Tells listeners how far the stage is. Progress is not stored. */
  void progress(long done, long total, String unit);

  /** Gives listeners a line, which must hold no secret. A stage's last 1,000 lines are stored. */
  void log(String line);

  /** Whether the stage should stop. Its thread has then been interrupted too. */
  boolean isCancelled();

  /** Says that the result which the stage returns was already there. */
  void reused();

  /** Ends the run as rejected once the stage returns. Its result is recorded all the same. */
  void reject(String reason);

  /** Ends the stage with no result: {@code throw context.skip("not an AMD cluster")}. */
  RuntimeException skip(String reason);
}
