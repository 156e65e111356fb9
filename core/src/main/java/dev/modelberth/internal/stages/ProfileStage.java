package dev.modelberth.internal.stages;

import dev.modelberth.chat.ModelChat;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.stress.Profile;
import dev.modelberth.stress.ProfileResult;
import dev.modelberth.stress.StressCheck;
import dev.modelberth.stress.StressResult;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Measures the endpoint at rising concurrency, under the load that users will send. */
public record ProfileStage(
    String name,
    StageKey<Endpoint> endpoint,
    StageKey<ProfileResult> produces,
    UnaryOperator<Profile.Builder> configure)
    implements Stage<ProfileResult> {

  @Override
  public Set<StageKey<?>> needs() {
    return Set.of(endpoint);
  }

  @Override
  public void plan(PlanContext context) {
    UserLoad.rehearse(context);
    Profile unused =
        configure.apply(Profile.builder().check(UserLoad.withoutChat(context).build())).build();
  }

  @Override
  public ProfileResult run(StageContext context) throws InterruptedException {
    Endpoint target =
        UserLoad.yielding(context.get(endpoint), UserLoad.neighbours(context, endpoint));
    ProfileResult result;
    try (ModelChat chat = context.get(StageKeys.SERVING).openChat(target)) {
      Profile.Builder profile = Profile.builder().check(UserLoad.check(context, chat).build());
      result = configure.apply(profile.progress(UserLoad.relay(context))).build().run(target);
      if (!result.interrupted()) {
        requireMeasured(result, UserLoad.check(context, chat), target);
      }
    }
    if (result.interrupted()) {
      throw new InterruptedException("The profile was interrupted.");
    }
    result.warnings().forEach(context::log);
    return result;
  }

  /** Failures under load are a finding. Those of a server that was or went down measure nothing. */
  private static void requireMeasured(
      ProfileResult result, StressCheck.Builder check, Endpoint target) {
    String failures = String.join(" ", result.warnings());
    if (result.steps().stream().allMatch(step -> step.latencyMean().isEmpty())) {
      throw new IllegalStateException("No request of the profile succeeded. " + failures);
    }
    if (result.failed() > 0) {
      StressResult alone = check.requests(1).warmUp(0).build().run(target);
      if (!alone.verdict().passed()) {
        throw new IllegalStateException(
            "The model stopped answering during the profile. " + failures);
      }
    }
  }
}
