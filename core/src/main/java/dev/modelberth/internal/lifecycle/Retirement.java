package dev.modelberth.internal.lifecycle;

import dev.modelberth.arena.RetirementPolicy;
import dev.modelberth.internal.lifecycle.MaintenancePass.Kind;
import dev.modelberth.registry.internal.LifecycleStore;
import dev.modelberth.registry.internal.RatingStore;
import dev.modelberth.registry.internal.SubmissionStore;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.SubmissionQuery;
import dev.modelberth.submission.SubmissionStatus;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Applies the retirement policy: deactivates by the ratings, and later tears down.
 *
 * @param lastFitted the change marker of this host's last fit, which need not be repeated
 */
public record Retirement(
    RatingFit.Rules rules,
    RatingStore ratings,
    SubmissionStore submissions,
    LifecycleStore lifecycle,
    Releases releases,
    AtomicReference<String> lastFitted) {

  void refitAndRetire(MaintenancePass pass, Instant now) {
    String changes = lifecycle.changeMarker();
    if (changes.equals(lastFitted.get())) {
      return;
    }
    RatingFit fit = new RatingFit(ratings, rules);
    if (!pass.preview()) {
      fit.save(now);
    }
    fit.describe().ifPresent(covered -> pass.report(Kind.REFITTED, "ratings", covered));
    for (RetirementPolicy.Retirement due : rules.retirement().select(fit.trials(reliedOn()))) {
      if (pass.preview()
          || submissions.retire(
              due.model(),
              Set.of(SubmissionStatus.DEPLOYED),
              SubmissionStatus.INACTIVE,
              true,
              Maintenance.ACTOR,
              due.reason())) {
        pass.windUp(releases, Kind.DEACTIVATED, due.model(), due.reason());
      }
    }
    if (!pass.preview()) {
      lastFitted.set(changes);
    }
  }

  void tearDown(MaintenancePass pass, Instant cutoff) {
    String reason = "its grace period ended";
    for (String id : lifecycle.inactiveSince(cutoff)) {
      if (pass.preview() || lifecycle.expire(id, cutoff, Maintenance.ACTOR, reason)) {
        pass.windUp(releases, Kind.TORE_DOWN, id, reason);
      }
    }
  }

  /**
   * What routes need, the members of the blends in service, and the reward models of any submission
   * in service.
   */
  private Set<String> reliedOn() {
    SubmissionQuery deployed =
        SubmissionQuery.all()
            .withStatus(SubmissionStatus.DEPLOYED, SubmissionStatus.PENDING)
            .withLimit(Integer.MAX_VALUE);
    Set<String> needed = new HashSet<>(lifecycle.routed());
    for (StoredSubmission stored : submissions.list(deployed)) {
      needed.addAll(stored.submission().members().keySet());
      needed.add(stored.submission().rewardModel());
    }
    return needed;
  }
}
