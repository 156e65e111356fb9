package dev.modelberth;

import dev.modelberth.MaintenanceReport.Action;
import dev.modelberth.MaintenanceReport.Kind;
import dev.modelberth.arena.RetirementPolicy;
import dev.modelberth.internal.Failures;
import dev.modelberth.pipeline.internal.Entry;
import dev.modelberth.pipeline.internal.RunState;
import dev.modelberth.registry.internal.BattleStore;
import dev.modelberth.registry.internal.LifecycleStore;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.SubmissionQuery;
import dev.modelberth.submission.SubmissionStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** One pass of maintenance, or its preview. A step that fails is reported, and the others go on. */
final class Maintenance {
  private static final String ACTOR = "maintain";
  private static final Duration VOTING_TIME = Duration.ofDays(7);
  private static final Duration DEAD_UPLOAD_AGE = Duration.ofDays(1);

  private final Host host;
  private final boolean preview;
  private final RetirementPolicy policy;
  private final LifecycleStore lifecycle;
  private final List<Action> actions = new ArrayList<>();

  Maintenance(Host host, boolean preview) {
    this.host = host;
    this.preview = preview;
    this.policy = host.settings().retirement;
    this.lifecycle = new LifecycleStore(host.registry().database(), host.clock());
  }

  MaintenanceReport run() {
    List<String> abandoned =
        preview
            ? host.engine().abandoned().stream().map(RunState::id).toList()
            : host.engine().takeOverAbandoned();
    abandoned.forEach(runId -> actions.add(new Action(Kind.TOOK_OVER, runId, "")));
    cleanUp();
    // Before retiring, so that even with no grace period a pass does only what its preview said.
    policy.teardownAfter().ifPresent(this::tearDown);
    attempt("ratings", this::refitAndRetire);
    actions.addAll(new Orphans(host).sweep(preview));
    policy
        .removeArtifactsAfter()
        .ifPresent(
            unused -> actions.addAll(new UnusedArtifacts(host, before(unused)).sweep(preview)));
    if (!preview) {
      attempt("chats", host.chats()::prune);
      for (ArtifactStore store : UnusedArtifacts.stores(host)) {
        attempt(store.location(""), () -> Artifacts.in(store).sweep(DEAD_UPLOAD_AGE));
      }
    }
    return new MaintenanceReport(actions);
  }

  private void cleanUp() {
    if (preview) {
      host.registry()
          .journal()
          .unattendedDebts(null)
          .forEach(debt -> actions.add(new Action(Kind.RECLAIMED, debt.resource().toString(), "")));
      return;
    }
    for (Entry.Paid paid : host.engine().cleanUp(null)) {
      actions.add(
          new Action(
              paid.error().isEmpty() ? Kind.RECLAIMED : Kind.FAILED,
              paid.debt().resource().toString(),
              paid.error()));
    }
    new BattleStore(host.registry().database(), host.clock()).expire(before(VOTING_TIME));
  }

  private void refitAndRetire() {
    Refit refit = new Refit(host);
    if (!preview) {
      refit.save();
    }
    refit.describe().ifPresent(fit -> actions.add(new Action(Kind.REFITTED, "ratings", fit)));
    for (RetirementPolicy.Retirement retirement : policy.select(refit.trials(reliedOn()))) {
      String id = retirement.model();
      if (preview
          || host.registry()
              .submissions()
              .move(
                  id,
                  Set.of(SubmissionStatus.DEPLOYED),
                  SubmissionStatus.INACTIVE,
                  true,
                  ACTOR,
                  retirement.reason())) {
        windUp(new Action(Kind.DEACTIVATED, id, retirement.reason()));
      }
    }
  }

  private void tearDown(Duration grace) {
    Instant cutoff = before(grace);
    String reason = "its grace period ended";
    for (String id : lifecycle.inactiveSince(cutoff)) {
      if (preview || lifecycle.expire(id, cutoff, ACTOR, reason)) {
        windUp(new Action(Kind.TORE_DOWN, id, reason));
      }
    }
  }

  private void windUp(Action change) {
    actions.add(change);
    if (!preview) {
      attempt(change.subject(), () -> new Submissions(host, ACTOR).windUp(change.subject()));
    }
  }

  /** The members of the blends in service, and the reward models of any submission in service. */
  private Set<String> reliedOn() {
    SubmissionQuery deployed =
        SubmissionQuery.all().withStatus(SubmissionStatus.DEPLOYED).withLimit(Integer.MAX_VALUE);
    Set<String> needed = new HashSet<>();
    for (StoredSubmission stored : host.registry().submissions().list(deployed)) {
      needed.addAll(stored.submission().members().keySet());
      needed.add(stored.submission().rewardModel());
    }
    return needed;
  }

  private Instant before(Duration time) {
    Instant now = host.clock().instant();
    return Duration.between(Instant.EPOCH, now).compareTo(time) < 0
        ? Instant.EPOCH
        : now.minus(time);
  }

  private void attempt(String subject, Runnable step) {
    try {
      step.run();
    } catch (RuntimeException e) {
      actions.add(new Action(Kind.FAILED, subject, Failures.describe(e)));
    }
  }
}
