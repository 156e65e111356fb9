package dev.modelberth;

import dev.modelberth.chat.Chat;
import dev.modelberth.deploy.Deployment;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.pipeline.Codec;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.registry.internal.FactStore;
import dev.modelberth.score.SafetyResult;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.stress.ProfileResult;
import dev.modelberth.stress.StressResult;
import dev.modelberth.submission.Submission;

/**
 * The keys that every pipeline shares: the inputs of a run, the facts that stages publish while
 * planning, and the results of the built-in stages.
 */
public final class Stages {
  /** Input: what was submitted. */
  public static final StageKey<Submission> SUBMISSION = StageKey.unstored("modelberth.submission");

  /** Input: the model's files, at the commit that the submission's first run found. */
  public static final StageKey<ModelSnapshot> SOURCE = StageKey.unstored("modelberth.source");

  /** Input: the model's own tokenizer. Don't close it. */
  public static final StageKey<Tokenizer> TOKENIZER = StageKey.unstored("modelberth.tokenizer");

  /**
   * Input: the model as users will talk to it. A stage that reads it must need {@link #ENDPOINT}.
   */
  public static final StageKey<Chat> CHAT = StageKey.unstored("modelberth.chat");

  /** Fact: the store that {@link #ARTIFACT} is in. A host's own upload stage must publish it. */
  public static final StageKey<ArtifactStore> STORE = StageKey.unstored("modelberth.store");

  /** Fact: what the upload stage will make. */
  public static final StageKey<QuantizationPlan> QUANTIZATION =
      StageKey.unstored("modelberth.quantization");

  /** The result of {@code upload}. */
  public static final StageKey<Artifact> ARTIFACT =
      StageKey.of("modelberth.artifact", Artifact.class);

  /** Attached by {@code upload}: the architecture and parameter counts. */
  public static final StageKey<ModelInfo> MODEL = StageKey.of("modelberth.model", ModelInfo.class);

  /** The result of {@code deploy}. */
  public static final StageKey<Endpoint> ENDPOINT =
      StageKey.of(FactStore.ENDPOINT_KEY, Codec.of(Endpoint::toJson, Endpoint::parse));

  /** Attached by {@code deploy}: where the endpoint runs, and on which GPUs. */
  public static final StageKey<Deployment> DEPLOYMENT =
      StageKey.of("modelberth.deployment", Codec.of(Deployment::toJson, Deployment::parse));

  /** The result of {@code stress}, which a rejected run has too. */
  public static final StageKey<StressResult> STRESS =
      StageKey.of("modelberth.stress", Codec.of(StressResult::toJson, StressResult::parse));

  /** The result of the follow-up {@code profile}. */
  public static final StageKey<ProfileResult> PROFILE =
      StageKey.of("modelberth.profile", Codec.of(ProfileResult::toJson, ProfileResult::parse));

  /** The result of the follow-up {@code safety}. It always has a score. */
  public static final StageKey<SafetyResult> SAFETY =
      StageKey.of("modelberth.safety", Codec.of(SafetyResult::toJson, SafetyResult::parse));

  /** Input: the host that the run is on, for the built-in stages. */
  static final StageKey<Host> HOST = StageKey.unstored("modelberth.host");

  private Stages() {}
}
