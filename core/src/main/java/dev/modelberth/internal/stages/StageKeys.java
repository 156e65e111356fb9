package dev.modelberth.internal.stages;

import dev.modelberth.chat.Chat;
import dev.modelberth.deploy.Deployment;
import dev.modelberth.fidelity.FidelityResult;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.pipeline.Codec;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.internal.Journal;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.replies.ReplyCheckResult;
import dev.modelberth.route.PromotionResult;
import dev.modelberth.score.SafetyResult;
import dev.modelberth.serving.Serving;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.stress.ProfileResult;
import dev.modelberth.stress.StressResult;
import dev.modelberth.submission.Submission;

/** The keys that {@code Stages} publishes and documents. */
public final class StageKeys {
  public static final StageKey<Submission> SUBMISSION = StageKey.unstored("modelberth.submission");
  public static final StageKey<ModelSnapshot> SOURCE = StageKey.unstored("modelberth.source");
  public static final StageKey<Tokenizer> TOKENIZER = StageKey.unstored("modelberth.tokenizer");
  public static final StageKey<Chat> CHAT = StageKey.unstored("modelberth.chat");
  public static final StageKey<ArtifactStore> STORE = StageKey.unstored("modelberth.store");
  public static final StageKey<QuantizationPlan> QUANTIZATION =
      StageKey.unstored("modelberth.quantization");
  public static final StageKey<Artifact> ARTIFACT =
      StageKey.of("modelberth.artifact", Artifact.class);
  public static final StageKey<Artifact> BASE = StageKey.of("modelberth.base", Artifact.class);
  public static final StageKey<ModelInfo> MODEL = StageKey.of("modelberth.model", ModelInfo.class);
  public static final StageKey<Endpoint> ENDPOINT =
      StageKey.of(Journal.ENDPOINT_KEY, Codec.of(Endpoint::toJson, Endpoint::parse));
  public static final StageKey<Deployment> DEPLOYMENT =
      StageKey.of("modelberth.deployment", Codec.of(Deployment::toJson, Deployment::parse));
  public static final StageKey<StressResult> STRESS =
      StageKey.of("modelberth.stress", Codec.of(StressResult::toJson, StressResult::parse));
  public static final StageKey<ProfileResult> PROFILE =
      StageKey.of("modelberth.profile", Codec.of(ProfileResult::toJson, ProfileResult::parse));
  public static final StageKey<SafetyResult> SAFETY =
      StageKey.of("modelberth.safety", Codec.of(SafetyResult::toJson, SafetyResult::parse));
  public static final StageKey<ReplyCheckResult> REPLIES =
      StageKey.of(
          "modelberth.replies", Codec.of(ReplyCheckResult::toJson, ReplyCheckResult::parse));
  public static final StageKey<Artifact> CALIBRATION =
      StageKey.of("modelberth.calibration", Artifact.class);
  public static final StageKey<FidelityResult> FIDELITY =
      StageKey.of("modelberth.fidelity", Codec.of(FidelityResult::toJson, FidelityResult::parse));
  public static final StageKey<PromotionResult> PROMOTION =
      StageKey.of("modelberth.promotion", PromotionResult.class);
  public static final StageKey<Serving> SERVING = StageKey.unstored("modelberth.serving");

  private StageKeys() {}

  /** The key of a fact or attachment that goes with a stage's result. */
  public static <T> StageKey<T> beside(StageKey<?> result, StageKey<T> key) {
    return result.equals(ARTIFACT) || result.equals(ENDPOINT)
        ? key
        : key.withName(result.name() + "." + key.name());
  }
}
