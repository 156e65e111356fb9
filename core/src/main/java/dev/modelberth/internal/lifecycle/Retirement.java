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

/** Applies the retirement policy: deactivates by the ratings, and later tears down. */
public record Retirement(
    RatingFit.Rules rules,
    RatingStore ratings,
    SubmissionStore submissions,
    LifecycleStore lifecycle,
    Releases releases) {
  private static final String ACTOR = "maintain";

  void refitAndRetire(MaintenancePass pass, Instant now) {
    RatingFit fit = new RatingFit(ratings, rules);
    if (!pass.preview()) {
      fit.save(now);
    }
    fit.describe().ifPresent(covered -> pass.report(Kind.REFITTED, "ratings", covered));
    for (RetirementPolicy.Retirement due : rules.retirement().select(fit.trials(reliedOn()))) {
      if (pass.preview()
          || submissions.move(
              due.model(),
              Set.of(SubmissionStatus.DEPLOYED),
              SubmissionStatus.INACTIVE,
              true,
              ACTOR,
              due.reason())) {
        windUp(pass, Kind.DEACTIVATED, due.model(), due.reason());
      }
    }
  }

  void tearDown(MaintenancePass pass, Instant cutoff) {
    String reason = "its grace period ended";
    for (String id : lifecycle.inactiveSince(cutoff)) {
      if (pass.preview() || lifecycle.expire(id, cutoff, ACTOR, reason)) {
        windUp(pass, Kind.TORE_DOWN, id, reason);
      }
    }
  }

  private void windUp(MaintenancePass pass, Kind change, String id, String reason) {
    pass.report(change, id, reason);
    if (!pass.preview()) {
      pass.attempt(
          id,
          () ->
              releases
                  .windUp(id)
                  .forEach(
                      leak ->
                          pass.report(
                              Kind.FAILED,
                              id,
                              leak.resource() + " is still there: " + leak.error())));
    }
  }

  /** The members of the blends in service, and the reward models of any submission in service. */
  private Set<String> reliedOn() {
    SubmissionQuery deployed =
        SubmissionQuery.all().withStatus(SubmissionStatus.DEPLOYED).withLimit(Integer.MAX_VALUE);
    Set<String> needed = new HashSet<>();
    for (StoredSubmission stored : submissions.list(deployed)) {
      needed.addAll(stored.submission().members().keySet());
      needed.add(stored.submission().rewardModel());
    }
    return needed;
  }
}
