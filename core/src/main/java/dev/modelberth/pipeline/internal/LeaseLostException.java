package dev.modelberth.pipeline.internal;

/** Another host has taken the run over. */
public final class LeaseLostException extends RuntimeException {
  public LeaseLostException(String runId) {
    super("Run " + runId + " has been taken over by another host.");
  }
}
