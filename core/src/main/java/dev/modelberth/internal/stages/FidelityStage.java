package dev.modelberth.internal.stages;

import dev.modelberth.fidelity.FidelityCheck;
import dev.modelberth.fidelity.FidelityResult;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.Values;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.store.Artifact;
import dev.modelberth.submission.Submission;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * Compares a deployed model with a reference. Only a pass lets the run go on.
 *
 * @param deployed the key of a reference that the run deploys
 * @param given a reference that is already served, in place of that
 */
public record FidelityStage(
    String name,
    StageKey<Endpoint> endpoint,
    Optional<StageKey<Endpoint>> deployed,
    Optional<Endpoint> given,
    StageKey<FidelityResult> produces,
    UnaryOperator<FidelityCheck.Builder> setUp)
    implements Stage<FidelityResult> {
  /** The results of the stages that make a reference of the same model. */
  public static final StageKey<Artifact> REFERENCE_ARTIFACT =
      StageKeys.ARTIFACT.withName("modelberth.reference.artifact");

  public static final StageKey<Endpoint> REFERENCE =
      StageKeys.ENDPOINT.withName("modelberth.reference.endpoint");

  private static final int USUAL_TOKENS = 16;

  @Override
  public Set<StageKey<?>> needs() {
    return Set.copyOf(List.of(endpoint, deployed.orElse(endpoint)));
  }

  @Override
  public String settings() {
    return setUp.apply(FidelityCheck.builder()).build()
        + ", against "
        + deployed.map(StageKey::name).orElseGet(() -> given.orElseThrow().toString());
  }

  @Override
  public void plan(PlanContext context) {
    UserLoad.rehearse(context);
    Optional<String> weights = plannedWeights(context, REFERENCE_ARTIFACT);
    if (deployed.equals(Optional.of(REFERENCE))
        && weights.isPresent()
        && weights.equals(plannedWeights(context, StageKeys.ARTIFACT))) {
      throw new IllegalArgumentException(
          "The model and its reference would both be %s, so the check could not fail. Give the reference a more exact recipe, and no placement rule that overrides it."
              .formatted(weights.get()));
    }
    context.note(check(context).toString());
  }

  @Override
  public FidelityResult run(StageContext context) throws InterruptedException {
    Endpoint candidate = Gate.toCheck(context, endpoint);
    Endpoint reference = given.orElseGet(() -> Gate.toCheck(context, deployed.orElseThrow()));
    try (InferenceClient client =
        InferenceClient.create(context.get(StageKeys.SERVING).credentials())) {
      FidelityResult result =
          check(context)
              .run(
                  candidate,
                  reference,
                  client,
                  context.get(StageKeys.TOKENIZER),
                  (done, total) -> context.progress(done, total, "replies"));
      context.log(result.toString());
      Gate.enforce(result.verdict(), context);
      return result;
    }
  }

  private FidelityCheck check(Values values) {
    Submission submission = values.get(StageKeys.SUBMISSION);
    return setUp
        .apply(
            FidelityCheck.builder()
                .formatter(submission.formatter())
                .maxInputTokens(submission.generation().maxInputTokens())
                .tokensPerReply(Math.min(USUAL_TOKENS, submission.generation().maxOutputTokens())))
        .build();
  }

  private static Optional<String> plannedWeights(Values values, StageKey<Artifact> artifact) {
    return values
        .find(StageKeys.beside(artifact, StageKeys.QUANTIZATION))
        .map(QuantizationPlan::artifactId);
  }
}
