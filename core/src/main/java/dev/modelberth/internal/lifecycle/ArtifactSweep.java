package dev.modelberth.internal.lifecycle;

import static java.util.stream.Collectors.toSet;

import dev.modelberth.internal.lifecycle.MaintenancePass.Kind;
import dev.modelberth.internal.sharing.SharedServers;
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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Removes the artifacts, in the stores of the registered pipelines, that this installation's
 * submissions once used and no longer do. One that none of them ever used is a stranger's.
 */
public final class ArtifactSweep {
  private static final Duration DEAD_UPLOAD_AGE = Duration.ofDays(1);
  private static final Duration BETWEEN_UPLOAD_SWEEPS = Duration.ofHours(1);

  /** Covers hosts whose clocks are behind this one's. */
  private static final Duration OVERLAP = Duration.ofMinutes(1);

  private final LifecycleStore lifecycle;
  private final FactStore facts;
  private final Workflows workflows;
  private final SharedServers shared;

  /** How far each store has been swept, so that a pass looks only at what has ended since. */
  private final Map<ArtifactStore, Swept> swept = new ConcurrentHashMap<>();

  private final Map<ArtifactStore, Instant> uploadsSwept = new ConcurrentHashMap<>();

  private record Swept(Instant cutoff, Instant at) {}

  public ArtifactSweep(
      LifecycleStore lifecycle, FactStore facts, Workflows workflows, SharedServers shared) {
    this.shared = shared;
    this.lifecycle = lifecycle;
    this.facts = facts;
    this.workflows = workflows;
  }

  void sweep(MaintenancePass pass, Instant cutoff, Instant started) {
    for (ArtifactStore store : stores()) {
      pass.attempt(store.location(""), () -> sweep(pass, store, cutoff, started));
    }
  }

  private void sweep(MaintenancePass pass, ArtifactStore store, Instant cutoff, Instant started) {
    Artifacts artifacts = Artifacts.in(store);
    Map<String, Artifact> unused =
        newlyUnused(swept.getOrDefault(store, new Swept(Instant.EPOCH, Instant.EPOCH)), cutoff);
    unused
        .values()
        .removeIf(artifact -> !artifacts.location(artifact.id()).equals(artifact.location()));
    Set<String> stored =
        unused.isEmpty()
            ? Set.of()
            : store.list("").stream()
                .map(object -> object.key().replaceFirst("/.*", ""))
                .collect(toSet());
    boolean postponed = false;
    for (Artifact artifact : unused.values()) {
      if (!stored.contains(artifact.id())) {
        continue;
      } else if (shared.needs(artifact.id()) || mayBeWanted(artifact, started)) {
        postponed = true;
        continue;
      } else if (!pass.preview()) {
        artifacts.delete(artifact.id());
      }
      String size = String.format(Locale.ROOT, "%,.0f MB", artifact.size() / 1e6);
      pass.report(Kind.REMOVED_ARTIFACT, artifact.location(), size);
    }
    if (!pass.preview() && !postponed) {
      swept.put(store, new Swept(cutoff.minus(OVERLAP), started.minus(OVERLAP)));
    }
  }

  /** By location. */
  private Map<String, Artifact> newlyUnused(Swept before, Instant cutoff) {
    Map<String, Artifact> unused = new LinkedHashMap<>();
    List<StageKey<Artifact>> keys = keys(workflows.all());
    for (StageKey<Artifact> key : keys) {
      lifecycle
          .resultsEnded(key, before.cutoff(), cutoff, before.at())
          .forEach(artifact -> unused.put(artifact.location(), artifact));
    }
    for (StageKey<Artifact> key : unused.isEmpty() ? List.<StageKey<Artifact>>of() : keys) {
      lifecycle.resultsInUse(key, cutoff).forEach(artifact -> unused.remove(artifact.location()));
    }
    return unused;
  }

  void sweepDeadUploads(MaintenancePass pass, Instant now) {
    for (ArtifactStore store : stores()) {
      if (!uploadsSwept
          .getOrDefault(store, Instant.MIN)
          .isAfter(now.minus(BETWEEN_UPLOAD_SWEEPS))) {
        pass.attempt(
            store.location(""),
            () -> {
              Artifacts.in(store).sweep(DEAD_UPLOAD_AGE);
              uploadsSwept.put(store, now);
            });
      }
    }
  }

  /** Whether a run has taken it up since the sweep began, or has yet to say what it will use. */
  private boolean mayBeWanted(Artifact artifact, Instant started) {
    for (StoredSubmission changing : lifecycle.changingSince(started)) {
      for (StageKey<Artifact> key : keys(changing.pipeline().flatMap(workflows::find).stream())) {
        Optional<Artifact> used = facts.find(changing.id(), key);
        // Most runs never have a base, and one that will has it with its artifact.
        if (used.map(it -> it.id().equals(artifact.id())).orElse(!key.equals(StageKeys.BASE))) {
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
            Stream.of(StageKeys.ARTIFACT, StageKeys.BASE),
            uploads(pipelines).map(UploadStage::produces))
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
