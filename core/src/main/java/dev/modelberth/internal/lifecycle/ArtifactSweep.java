package dev.modelberth.internal.lifecycle;

import dev.modelberth.internal.lifecycle.MaintenancePass.Kind;
import dev.modelberth.internal.stages.StageKeys;
import dev.modelberth.internal.stages.UploadStage;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.internal.Workflow;
import dev.modelberth.pipeline.internal.Workflows;
import dev.modelberth.registry.internal.FactStore;
import dev.modelberth.registry.internal.LifecycleStore;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import dev.modelberth.submission.StoredSubmission;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Removes the artifacts, in the stores of the registered pipelines, that this installation's
 * submissions once used and no longer do. One that none of them ever used is a stranger's.
 */
public record ArtifactSweep(LifecycleStore lifecycle, FactStore facts, Workflows workflows) {
  private static final Duration DEAD_UPLOAD_AGE = Duration.ofDays(1);

  void sweep(MaintenancePass pass, Instant cutoff, Instant started) {
    Map<String, Boolean> unused = new HashMap<>();
    for (StageKey<Artifact> key : keys(workflows.all())) {
      for (LifecycleStore.Use<Artifact> use : lifecycle.uses(key)) {
        boolean over = !use.needed() && !use.since().isAfter(cutoff);
        unused.merge(use.result().location(), over, Boolean::logicalAnd);
      }
    }
    for (ArtifactStore store : stores()) {
      pass.attempt(store.location(""), () -> sweep(pass, Artifacts.in(store), unused, started));
    }
  }

  private void sweep(
      MaintenancePass pass, Artifacts artifacts, Map<String, Boolean> unused, Instant started) {
    for (Artifacts.Entry entry : artifacts.list()) {
      Artifact artifact = entry.artifact();
      if (unused.remove(artifact.location(), true) && !mayBeWanted(artifact, started)) {
        if (!pass.preview()) {
          artifacts.delete(artifact.id());
        }
        String size = String.format(Locale.ROOT, "%,.0f MB", artifact.size() / 1e6);
        pass.report(Kind.REMOVED_ARTIFACT, artifact.location(), size);
      }
    }
  }

  void sweepDeadUploads(MaintenancePass pass) {
    for (ArtifactStore store : stores()) {
      pass.attempt(store.location(""), () -> Artifacts.in(store).sweep(DEAD_UPLOAD_AGE));
    }
  }

  /** Whether a run has taken it up since the sweep began, or has yet to say what it will use. */
  private boolean mayBeWanted(Artifact artifact, Instant started) {
    for (StoredSubmission changing : lifecycle.changingSince(started)) {
      for (StageKey<Artifact> key : keys(changing.pipeline().flatMap(workflows::find).stream())) {
        if (facts
            .find(changing.id(), key)
            .map(used -> used.id().equals(artifact.id()))
            .orElse(true)) {
          return true;
        }
      }
    }
    return false;
  }

  /**
   * The usual key, which a host's own upload stage has too, and those of the pipelines' uploads.
   */
  private static List<StageKey<Artifact>> keys(Stream<Workflow> pipelines) {
    return Stream.concat(
            Stream.of(StageKeys.ARTIFACT), uploads(pipelines).map(UploadStage::produces))
        .distinct()
        .toList();
  }

  private List<ArtifactStore> stores() {
    return uploads(workflows.all()).map(UploadStage::store).distinct().toList();
  }

  private static Stream<UploadStage> uploads(Stream<Workflow> pipelines) {
    return pipelines.flatMap(workflow -> workflow.stages(UploadStage.class).stream());
  }
}
