package dev.modelberth;

import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.internal.ResourceRecord;

/**
 * A resource that should be gone or stopped, and is not. Each pass of {@link Modelberth#maintain}
 * tries again.
 *
 * @param runId the run that created it
 * @param error why the last try failed, or an empty string if there has been none
 */
public record Leak(String runId, Resource resource, String error) {
  static Leak of(ResourceRecord owned) {
    return new Leak(owned.runId(), owned.resource(), owned.error());
  }

  @Override
  public String toString() {
    return resource + " of run " + runId + (error.isEmpty() ? "" : ": " + error);
  }
}
