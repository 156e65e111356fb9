package dev.modelberth.pipeline;

import java.util.List;

/** A pipeline's stages don't fit together. */
public final class WiringException extends IllegalArgumentException {
  private final List<String> faults;

  public WiringException(String pipeline, List<String> faults) {
    super("Pipeline " + pipeline + " is wired wrongly:\n  - " + String.join("\n  - ", faults));
    this.faults = List.copyOf(faults);
  }

  /** Every fault, a sentence each. */
  public List<String> faults() {
    return faults;
  }
}
