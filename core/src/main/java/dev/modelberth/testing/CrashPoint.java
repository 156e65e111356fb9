package dev.modelberth.testing;

import java.util.Locale;

/** A moment in a stage at which {@link StageTester#crash} ends its host. Counts start at 1. */
public final class CrashPoint {
  private final Step step;
  private final int count;

  private CrashPoint(Step step, int count) {
    if (count < 1) {
      throw new IllegalArgumentException("A crash point counts from 1, not " + count + ".");
    }
    this.step = step;
    this.count = count;
  }

  /** The attempt's nth resource is on record, and not yet created. */
  public static CrashPoint afterOwn(int nth) {
    return new CrashPoint(Step.AFTER_OWN, nth);
  }

  /** The work of the attempt's nth checkpoint is done, and the checkpoint is lost. */
  public static CrashPoint beforeCheckpoint(int nth) {
    return new CrashPoint(Step.BEFORE_CHECKPOINT, nth);
  }

  /** The attempt's nth checkpoint is on record. */
  public static CrashPoint afterCheckpoint(int nth) {
    return new CrashPoint(Step.AFTER_CHECKPOINT, nth);
  }

  /** The stage has done everything, and its result is lost. */
  public static CrashPoint beforeResult() {
    return new CrashPoint(Step.BEFORE_RESULT, 1);
  }

  /** The result is on record, so a resume asks whether it is still valid. */
  public static CrashPoint afterResult() {
    return new CrashPoint(Step.AFTER_RESULT, 1);
  }

  Step step() {
    return step;
  }

  int count() {
    return count;
  }

  @Override
  public String toString() {
    return step.name().toLowerCase(Locale.ROOT).replace('_', ' ') + " " + count;
  }

  enum Step {
    AFTER_OWN,
    BEFORE_CHECKPOINT,
    AFTER_CHECKPOINT,
    BEFORE_RESULT,
    AFTER_RESULT
  }
}
