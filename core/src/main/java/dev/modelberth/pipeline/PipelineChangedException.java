package dev.modelberth.pipeline;

/**
 * A run can't be resumed, because the pipeline is not the one it began with. The run is untouched.
 */
public final class PipelineChangedException extends IllegalArgumentException {
  public PipelineChangedException(String message) {
    super(message);
  }
}
