package dev.modelberth.internal.lifecycle;

import dev.modelberth.arena.RetirementPolicy;
import dev.modelberth.internal.lifecycle.MaintenancePass.Kind;
import dev.modelberth.internal.serving.Chats;
import dev.modelberth.internal.sharing.SharedServers;
import dev.modelberth.pipeline.internal.Engine;
import dev.modelberth.pipeline.internal.Journal;
import dev.modelberth.pipeline.internal.JournalEntry;
import dev.modelberth.pipeline.internal.RunState;
import dev.modelberth.registry.internal.BattleStore;
import dev.modelberth.registry.internal.SharedServerStore;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** The steps of a pass of maintenance, in order. */
public record Maintenance(
    Engine engine,
    Journal journal,
    BattleStore battles,
    Chats chats,
    HealthCheck health,
    BlendStatus blends,
    SharedServers shared,
    Retirement retirement,
    OrphanSweep orphans,
    ArtifactSweep artifacts,
    Clock clock) {
  static final String ACTOR = "maintain";

  private static final Duration VOTING_TIME = Duration.ofDays(7);

  /** Throws nothing, since a scheduler would never call it again. */
  public void run(MaintenancePass pass) {
    RetirementPolicy policy = retirement.rules().retirement();
    pass.attempt("runs", () -> takeOver(pass));
    pass.attempt("clean-up", () -> cleanUp(pass));
    pass.attempt("health", () -> health.run(pass));
    // Before retiring, so that even with no grace period a pass does only what its preview said.
    policy
        .teardownAfter()
        .ifPresent(
            grace -> pass.attempt("teardown", () -> retirement.tearDown(pass, before(grace))));
    pass.attempt("ratings", () -> retirement.refitAndRetire(pass, clock.instant()));
    pass.attempt("shared bases", () -> tidySharedServers(pass));
    pass.attempt("orphans", () -> orphans.sweep(pass));
    policy
        .removeArtifactsAfter()
        .ifPresent(
            unused ->
                pass.attempt(
                    "artifacts", () -> artifacts.sweep(pass, before(unused), clock.instant())));
    if (!pass.preview()) {
      pass.attempt("blends", blends::update);
      pass.attempt("battles", () -> battles.expire(before(VOTING_TIME)));
      pass.attempt("chats", chats::followAll);
      artifacts.sweepDeadUploads(pass, clock.instant());
    }
  }

  private void takeOver(MaintenancePass pass) {
    List<String> abandoned =
        pass.preview()
            ? engine.abandoned().stream().map(RunState::id).toList()
            : engine.takeOverAbandoned();
    abandoned.forEach(runId -> pass.report(Kind.TOOK_OVER, runId, ""));
  }

  private void cleanUp(MaintenancePass pass) {
    if (pass.preview()) {
      journal
          .unattendedResources(null)
          .forEach(due -> pass.report(Kind.RECLAIMED, due.resource().toString(), ""));
      return;
    }
    for (JournalEntry.Reclaimed outcome : engine.cleanUp(null)) {
      Kind kind = outcome.error().isEmpty() ? Kind.RECLAIMED : Kind.FAILED;
      pass.report(kind, outcome.owned().resource().toString(), outcome.error());
    }
  }

  private void tidySharedServers(MaintenancePass pass) {
    if (!pass.preview()) {
      shared
          .scattered()
          .forEach(lineage -> pass.attempt(lineage, () -> shared.consolidate(lineage)));
    }
    for (SharedServerStore.Server server : shared.store().expired()) {
      pass.attempt(
          server.name(),
          () -> {
            if (pass.preview() || shared.removeIfExpired(server)) {
              pass.report(Kind.RECLAIMED, server.name(), "no adapter uses this base");
            }
          });
    }
  }

  private Instant before(Duration time) {
    Instant now = clock.instant();
    return Duration.between(Instant.EPOCH, now).compareTo(time) < 0
        ? Instant.EPOCH
        : now.minus(time);
  }
}
