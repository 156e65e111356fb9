package dev.modelberth.registry.internal;

import dev.modelberth.pipeline.internal.RunIds;
import java.util.Optional;

/** Who changes a route, and why. */
public record RouteAuthor(Optional<String> runId, String actor, String reason) {
  /** Whether this is a run of that submission. */
  public boolean isRunOf(String submissionId) {
    return runId.map(RunIds::submissionOf).equals(Optional.of(submissionId));
  }
}
