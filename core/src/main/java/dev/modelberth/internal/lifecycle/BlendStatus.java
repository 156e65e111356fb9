package dev.modelberth.internal.lifecycle;

import static dev.modelberth.submission.SubmissionStatus.DEPLOYED;
import static dev.modelberth.submission.SubmissionStatus.INACTIVE;

import dev.modelberth.registry.internal.LifecycleStore;
import dev.modelberth.registry.internal.SubmissionStore;
import dev.modelberth.submission.StoredSubmission;
import java.util.Set;

/** A blend is inactive while none of its members serves, and deployed again when one does. */
public record BlendStatus(SubmissionStore submissions, LifecycleStore lifecycle) {
  /** Tells these changes from a host's own deactivation, which is never undone. */
  private static final String ACTOR = "members";

  void update() {
    for (StoredSubmission blend : lifecycle.blends(ACTOR)) {
      boolean serves =
          blend.submission().members().keySet().stream().anyMatch(lifecycle::isInService);
      if (serves && blend.status() == INACTIVE) {
        submissions.move(
            blend.id(), Set.of(INACTIVE), DEPLOYED, true, ACTOR, "a member is deployed again");
      } else if (!serves && blend.status() == DEPLOYED) {
        submissions.move(
            blend.id(), Set.of(DEPLOYED), INACTIVE, true, ACTOR, "none of its members is deployed");
      }
    }
  }
}
