package dev.modelberth.pipeline.internal;

/** A run's id is its submission's id, a dot and a number. Submission ids hold no dot. */
public final class RunIds {
  private RunIds() {}

  public static String of(String submissionId, int number) {
    return submissionId + "." + number;
  }

  public static String submissionOf(String id) {
    int dot = id.lastIndexOf('.');
    return dot < 0 ? id : id.substring(0, dot);
  }
}
