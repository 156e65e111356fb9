package dev.modelberth;

import dev.modelberth.inference.Endpoint;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.stress.StressCheck;
import dev.modelberth.stress.StressResult;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Checks the endpoint under the load that users will send. Only a pass lets the run go on. */
record StressStage(UnaryOperator<StressCheck.Builder> configure) implements Stage<StressResult> {
  @Override
  public String name() {
    return "stress";
  }

  @Override
  public Set<StageKey<?>> needs() {
    return Set.of(Stages.ENDPOINT);
  }

  @Override
  public StageKey<StressResult> produces() {
    return Stages.STRESS;
  }

  @Override
  public void plan(PlanContext context) {
    UserLoad.rehearse(context);
    context.note(configure.apply(UserLoad.check(context)).build().toString());
  }

  @Override
  public StressResult run(StageContext context) throws InterruptedException {
    // Unlike another stage, a check is not skipped along with its input: a skip never passes a
    // gate.
    Endpoint endpoint =
        context
            .find(Stages.ENDPOINT)
            .orElseThrow(
                () ->
                    new IllegalStateException(
                        "There is no endpoint to check, because its stage was skipped."));
    StressResult result =
        configure
            .apply(UserLoad.check(context).progress(UserLoad.relay(context)))
            .build()
            .run(endpoint);
    if (result.interrupted()) {
      throw new InterruptedException("The check was interrupted.");
    }
    result.warnings().forEach(context::log);
    Gate.enforce(result.verdict(), context);
    return result;
  }
}
