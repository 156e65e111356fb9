package dev.modelberth.internal.stages;

import dev.modelberth.chat.ModelChat;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.stress.StressCheck;
import dev.modelberth.stress.StressResult;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Checks the endpoint under the load that users will send. Only a pass lets the run go on. */
public record StressStage(
    String name,
    StageKey<Endpoint> endpoint,
    StageKey<StressResult> produces,
    UnaryOperator<StressCheck.Builder> configure)
    implements Stage<StressResult> {

  @Override
  public Set<StageKey<?>> needs() {
    return Set.of(endpoint);
  }

  @Override
  public void plan(PlanContext context) {
    UserLoad.rehearse(context);
    context.note(configure.apply(UserLoad.withoutChat(context)).build().toString());
  }

  @Override
  public StressResult run(StageContext context) throws InterruptedException {
    OptionalInt neighbours = UserLoad.neighbours(context, endpoint);
    Endpoint target = UserLoad.yielding(Gate.toCheck(context, endpoint), neighbours);
    StressResult result;
    try (ModelChat chat = context.get(StageKeys.SERVING).openChat(target)) {
      StressCheck.Builder check = UserLoad.check(context, chat).progress(UserLoad.relay(context));
      result = configure.apply(check.neighbours(neighbours.orElse(0))).build().run(target);
    }
    if (result.interrupted()) {
      throw new InterruptedException("The check was interrupted.");
    }
    result.warnings().forEach(context::log);
    Gate.enforce(result.verdict(), context);
    return result;
  }
}
