package dev.modelberth.internal.stages;

import dev.modelberth.pipeline.StageContext;
import dev.modelberth.registry.DatabaseException;
import dev.modelberth.route.Comparison;
import dev.modelberth.route.Promotion;
import dev.modelberth.route.PromotionResult;
import dev.modelberth.route.Route;
import dev.modelberth.route.RouteChange;
import dev.modelberth.route.RouteConflictException;
import dev.modelberth.route.Routes;
import dev.modelberth.route.internal.Shares;
import dev.modelberth.stress.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * One attempt at a promotion. All that it has done is in the route, so another host can go on from
 * there.
 */
final class Promoter {
  private static final Duration BETWEEN_LOOKS = Duration.ofMillis(200);

  private final StageContext context;
  private final Routes routes;
  private final String name;
  private final Promotion promotion;
  private final String id;
  private Comparison seen = Comparison.NONE;

  Promoter(StageContext context, Routes routes, String name, Promotion promotion) {
    this.context = context;
    this.routes = routes;
    this.name = name;
    this.promotion = promotion;
    this.id = context.submissionId();
  }

  PromotionResult run() throws InterruptedException {
    Verdict verdict;
    try {
      verdict = promote();
    } catch (RouteConflictException | IllegalArgumentException e) {
      verdict = decidedByOthers().orElseThrow(() -> e);
    }
    return new PromotionResult(
        name, routes.find(name).map(Route::stable).orElse(""), verdict, seen);
  }

  private Verdict promote() throws InterruptedException {
    Optional<Route> route = routes.find(name);
    if (route.filter(this::isStable).isPresent()) {
      context.reused();
      return Verdict.pass(id + " is the stable release of " + name + ".");
    }
    Optional<Verdict> ended = decidedByOthers();
    if (ended.isPresent()) {
      return ended.get();
    } else if (wasReplaced()) {
      throw context.skip(
          name + " has moved on from " + id + ", and a redeploy does not move it back");
    } else if (route.isEmpty() || promotion.steps().isEmpty()) {
      return takeOver(route.isEmpty() ? "It is the first release." : "It was promoted at once.");
    }
    double reached = isOurs(route.get()) ? route.get().share() : 0;
    Verdict verdict = Verdict.inconclusive("No step was taken.");
    for (double share : promotion.steps().stream().filter(step -> step >= reached).toList()) {
      verdict = step(share);
      ended = decidedByOthers();
      if (ended.isPresent()) {
        return ended.get();
      } else if (!verdict.passed()) {
        return rollBack(verdict, share);
      }
    }
    return takeOver(verdict.reason());
  }

  private Verdict step(double share) throws InterruptedException {
    int number = promotion.steps().indexOf(share) + 1;
    String step = "step " + number + " of " + promotion.steps().size();
    context.log(step + ": " + routes.split(name, id, share, step));
    boolean awaitsApproval = promotion.needsApproval() && number == promotion.steps().size();
    long start = System.nanoTime();
    for (; ; Thread.sleep(BETWEEN_LOOKS.toMillis())) {
      Verdict verdict;
      try {
        Comparison now = routes.compare(name);
        Route route = routes.get(name);
        if (!isOurs(route) || isStable(route)) {
          return decidedByOthers().orElseThrow();
        }
        seen = now;
        verdict = promotion.judge(seen);
      } catch (DatabaseException outage) {
        continue; // It says nothing of the candidate. If it lasts, the run is suspended.
      }
      long fresh = Math.min(seen.candidateReplies(), seen.stableReplies());
      context.progress(Math.min(fresh, promotion.replies()), promotion.replies(), "replies");
      Duration afterPause = Duration.ofNanos(System.nanoTime() - start).minus(promotion.pause());
      Duration wait = verdict.passed() ? Duration.ZERO : promotion.patience();
      if (verdict.outcome() == Verdict.Outcome.FAIL
          || (!awaitsApproval && afterPause.compareTo(wait) >= 0)) {
        return verdict;
      }
    }
  }

  private Verdict takeOver(String reason) {
    context.log(routes.point(name, id, reason).toString());
    return Verdict.pass(reason);
  }

  private Verdict rollBack(Verdict verdict, double share) {
    Route route = routes.rollback(name, verdict.reason());
    return new Verdict(
        verdict.outcome(),
        "%s It was rolled back at %s, and %s serves %s."
            .formatted(verdict.reason(), Shares.format(share), route.stable(), name));
  }

  private boolean isStable(Route route) {
    return route.stable().equals(id);
  }

  private boolean isOurs(Route route) {
    return route.promotion().equals(Optional.of(context.runId()));
  }

  /** The verdict, if this promotion had begun and then someone else ended or approved it. */
  private Optional<Verdict> decidedByOthers() {
    Optional<String> run = Optional.of(context.runId());
    List<RouteChange> byOthers =
        routes.history(name).stream()
            .dropWhile(change -> !change.runId().equals(run))
            .filter(change -> !change.runId().equals(run))
            .toList();
    return byOthers.stream()
        .filter(change -> change.route().filter(this::isOurs).isEmpty())
        .findFirst()
        .map(
            change ->
                Verdict.fail("It was rolled back by " + change.actor() + ": " + change.reason()))
        .or(
            () ->
                byOthers.stream()
                    .filter(change -> change.route().filter(this::isStable).isPresent())
                    .findFirst()
                    .map(
                        change ->
                            Verdict.pass(
                                "It was approved by " + change.actor() + ": " + change.reason())));
  }

  /** Whether it was once the stable release, and left by anything but a failed run of its own. */
  private boolean wasReplaced() {
    boolean stable = false;
    boolean replaced = false;
    for (RouteChange change : routes.history(name)) {
      if (stable) {
        replaced = change.runId().filter(run -> run.startsWith(id + ".")).isEmpty();
      }
      stable = change.route().filter(this::isStable).isPresent();
    }
    return replaced;
  }
}
