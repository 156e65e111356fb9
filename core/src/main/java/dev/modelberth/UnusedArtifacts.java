package dev.modelberth;

import dev.modelberth.MaintenanceReport.Action;
import dev.modelberth.MaintenanceReport.Kind;
import dev.modelberth.internal.Failures;
import dev.modelberth.registry.internal.LifecycleStore;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import dev.modelberth.submission.StoredSubmission;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * Removes the artifacts, in the stores of the registered pipelines, that this installation's
 * submissions once used and no longer do. One that none of them ever used is a stranger's.
 */
final class UnusedArtifacts {
  private final Host host;
  private final Instant cutoff;
  private final LifecycleStore lifecycle;
  private final List<Action> actions = new ArrayList<>();

  UnusedArtifacts(Host host, Instant cutoff) {
    this.host = host;
    this.cutoff = cutoff;
    this.lifecycle = new LifecycleStore(host.registry().database(), host.clock());
  }

  List<Action> sweep(boolean preview) {
    Instant started = host.clock().instant();
    Map<String, Boolean> unused = new HashMap<>();
    for (LifecycleStore.Use<Artifact> use : lifecycle.uses(Stages.ARTIFACT)) {
      boolean over = !use.needed() && !use.since().isAfter(cutoff);
      unused.merge(use.result().location(), over, Boolean::logicalAnd);
    }
    for (ArtifactStore store : stores(host)) {
      Artifacts artifacts = Artifacts.in(store);
      try {
        for (Artifacts.Entry entry : artifacts.list()) {
          Artifact artifact = entry.artifact();
          if (unused.remove(artifact.location(), true) && !mayBeWanted(artifact, started)) {
            if (!preview) {
              artifacts.delete(artifact.id());
            }
            String size = String.format(Locale.ROOT, "%,.0f MB", artifact.size() / 1e6);
            actions.add(new Action(Kind.REMOVED_ARTIFACT, artifact.location(), size));
          }
        }
      } catch (RuntimeException e) {
        actions.add(new Action(Kind.FAILED, store.location(""), Failures.describe(e)));
      }
    }
    return actions;
  }

  /** Whether a run has taken it up since the sweep began, or has yet to say what it will use. */
  private boolean mayBeWanted(Artifact artifact, Instant started) {
    for (StoredSubmission changing : lifecycle.changingSince(started)) {
      Optional<Artifact> used = host.registry().facts().find(changing.id(), Stages.ARTIFACT);
      if (used.map(other -> other.id().equals(artifact.id())).orElse(true)) {
        return true;
      }
    }
    return false;
  }

  /** The stores that the registered pipelines upload to. */
  static List<ArtifactStore> stores(Host host) {
    return host.pipelines().stream()
        .flatMap(pipeline -> pipeline.workflow().steps().stream())
        .filter(step -> step.stage() instanceof UploadStage)
        .map(step -> ((UploadStage) step.stage()).store())
        .distinct()
        .toList();
  }
}
