package dev.modelberth.internal.stages;

import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.StageOptions;
import dev.modelberth.route.Promotion;
import dev.modelberth.route.PromotionResult;
import dev.modelberth.route.internal.RouteNames;
import java.util.Set;

/** Moves a route to the submission. Only a pass lets the run go on. */
public record PromoteStage(
    String name, StageKey<PromotionResult> produces, String route, Promotion promotion)
    implements Stage<PromotionResult> {
  public PromoteStage {
    RouteNames.require(route);
  }

  @Override
  public Set<StageKey<?>> needs() {
    return Set.of(StageKeys.ENDPOINT);
  }

  @Override
  public String settings() {
    return route + " " + promotion;
  }

  /** Promotions of one route queue, and take up no worker while they wait. */
  @Override
  public StageOptions options() {
    return StageOptions.defaults()
        .withLimit(StageOptions.ONE_AT_A_TIME + "route:" + route, Lifetime.RUN);
  }

  @Override
  public void plan(PlanContext context) {
    if (UploadStage.plansClassifier(context)) {
      throw new IllegalArgumentException(
          "A classifier can't chat, so it can't take over the route " + route + ".");
    }
    context.note("takes over " + settings());
  }

  @Override
  public PromotionResult run(StageContext context) throws InterruptedException {
    Gate.toCheck(context, StageKeys.ENDPOINT);
    PromotionResult result =
        new Promoter(context, context.get(StageKeys.SERVING).routes(context), route, promotion)
            .run();
    Gate.enforce(result.verdict(), context);
    return result;
  }
}
