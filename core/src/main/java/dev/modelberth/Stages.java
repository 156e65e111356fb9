package dev.modelberth;

import dev.modelberth.chat.Chat;
import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.Deployment;
import dev.modelberth.fidelity.FidelityCheck;
import dev.modelberth.fidelity.FidelityResult;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.internal.stages.DeployStage;
import dev.modelberth.internal.stages.FidelityStage;
import dev.modelberth.internal.stages.ProfileStage;
import dev.modelberth.internal.stages.PromoteStage;
import dev.modelberth.internal.stages.ReplyCheckStage;
import dev.modelberth.internal.stages.SafetyStage;
import dev.modelberth.internal.stages.ScorerSource;
import dev.modelberth.internal.stages.StageKeys;
import dev.modelberth.internal.stages.StressStage;
import dev.modelberth.internal.stages.UploadStage;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.replies.ReplyCheck;
import dev.modelberth.replies.ReplyCheckResult;
import dev.modelberth.route.Promotion;
import dev.modelberth.route.PromotionResult;
import dev.modelberth.score.SafetyCheck;
import dev.modelberth.score.SafetyResult;
import dev.modelberth.score.SafetyScorer;
import dev.modelberth.serving.Serving;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.stress.Profile;
import dev.modelberth.stress.ProfileResult;
import dev.modelberth.stress.StressCheck;
import dev.modelberth.stress.StressResult;
import dev.modelberth.submission.Submission;
import dev.modelberth.upload.Uploader;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The built-in stages, and the keys that every pipeline shares: the inputs of a run, the facts that
 * stages publish while planning, and the stages' usual results.
 *
 * <p>{@link Pipeline.Builder} and {@link FollowUp} add each stage under its usual name and keys.
 * The factories here make another beside it, with keys from {@link StageKey#withName}.
 */
public final class Stages {
  /** Input: what was submitted. */
  public static final StageKey<Submission> SUBMISSION = StageKeys.SUBMISSION;

  /** Input: the model's files, at the commit that the submission's first run found. */
  public static final StageKey<ModelSnapshot> SOURCE = StageKeys.SOURCE;

  /** Input: the model's own tokenizer. Don't close it. */
  public static final StageKey<Tokenizer> TOKENIZER = StageKeys.TOKENIZER;

  /**
   * Input: the model as users will talk to it. A stage that reads it must need {@link #ENDPOINT}.
   */
  public static final StageKey<Chat> CHAT = StageKeys.CHAT;

  /** Input: the host's model source, credentials and clients. */
  public static final StageKey<Serving> SERVING = StageKeys.SERVING;

  /** Fact: the store that {@link #ARTIFACT} is in. A host's own upload stage must publish it. */
  public static final StageKey<ArtifactStore> STORE = StageKeys.STORE;

  /** Fact: what the upload stage will make. */
  public static final StageKey<QuantizationPlan> QUANTIZATION = StageKeys.QUANTIZATION;

  /** The result of {@code calibrate}. */
  public static final StageKey<Artifact> CALIBRATION = StageKeys.CALIBRATION;

  /** The result of {@code upload}. */
  public static final StageKey<Artifact> ARTIFACT = StageKeys.ARTIFACT;

  /** Attached by {@code upload} where {@link #ARTIFACT} is an adapter alone: its shared base. */
  public static final StageKey<Artifact> BASE = StageKeys.BASE;

  /** Attached by {@code upload}: the architecture and parameter counts. */
  public static final StageKey<ModelInfo> MODEL = StageKeys.MODEL;

  /** The result of {@code deploy}. */
  public static final StageKey<Endpoint> ENDPOINT = StageKeys.ENDPOINT;

  /** Attached by {@code deploy}: where the endpoint runs, and on which GPUs. */
  public static final StageKey<Deployment> DEPLOYMENT = StageKeys.DEPLOYMENT;

  /** The result of {@code stress}, which a rejected run has too. */
  public static final StageKey<StressResult> STRESS = StageKeys.STRESS;

  /** The result of {@code replies}, which a rejected run has too. */
  public static final StageKey<ReplyCheckResult> REPLIES = StageKeys.REPLIES;

  /** The result of {@code fidelity}, which a rejected run has too. */
  public static final StageKey<FidelityResult> FIDELITY = StageKeys.FIDELITY;

  /** The result of {@code promote}, which a rejected run has too. */
  public static final StageKey<PromotionResult> PROMOTION = StageKeys.PROMOTION;

  /** The result of the follow-up {@code profile}. */
  public static final StageKey<ProfileResult> PROFILE = StageKeys.PROFILE;

  /** The result of the follow-up {@code safety}. It always has a score. */
  public static final StageKey<SafetyResult> SAFETY = StageKeys.SAFETY;

  private Stages() {}

  /** Returns a stage like {@link Pipeline.Builder#upload}'s. */
  public static Stage<Artifact> upload(
      String name,
      StageKey<Artifact> result,
      Recipe recipe,
      ArtifactStore store,
      Uploader uploader) {
    return new UploadStage(name, result, recipe, store, uploader, List.of());
  }

  /**
   * Returns a stage like {@link Pipeline.Builder#deploy}'s. Users chat with the one whose result is
   * {@link #ENDPOINT}.
   *
   * @param deployment what follows the submission's id and a hyphen in the deployment's name: up to
   *     20 lower-case letters, digits and hyphens. If it is empty, the name is the id.
   * @param lifetime {@link Lifetime#RUN} for a deployment that only this run's stages use, and else
   *     {@link Lifetime#DEPLOYMENT}
   */
  public static Stage<Endpoint> deploy(
      String name,
      StageKey<Artifact> artifact,
      StageKey<Endpoint> result,
      String deployment,
      Lifetime lifetime,
      Deployer deployer,
      Deployer... alternatives) {
    List<Deployer> deployers = Stream.concat(Stream.of(deployer), Stream.of(alternatives)).toList();
    return new DeployStage(
        name, artifact, result, deployment, lifetime, deployers, Optional.empty());
  }

  /** Returns a stage like {@link Pipeline.Builder#stress}'s. */
  public static Stage<StressResult> stress(
      String name,
      StageKey<Endpoint> endpoint,
      StageKey<StressResult> result,
      UnaryOperator<StressCheck.Builder> check) {
    return new StressStage(name, endpoint, result, check);
  }

  /** Returns a stage like {@link Pipeline.Builder#replies}'s. */
  public static Stage<ReplyCheckResult> replies(
      String name,
      StageKey<Endpoint> endpoint,
      StageKey<ReplyCheckResult> result,
      UnaryOperator<ReplyCheck.Builder> check) {
    return new ReplyCheckStage(name, endpoint, result, check.apply(ReplyCheck.builder()).build());
  }

  /**
   * Returns a stage like {@link Pipeline.Builder#fidelity}'s, between two of the run's endpoints.
   */
  public static Stage<FidelityResult> fidelity(
      String name,
      StageKey<Endpoint> endpoint,
      StageKey<Endpoint> reference,
      StageKey<FidelityResult> result,
      UnaryOperator<FidelityCheck.Builder> check) {
    return new FidelityStage(
        name, endpoint, Optional.of(reference), Optional.empty(), result, check);
  }

  /**
   * Returns a stage like {@link Pipeline.Builder#promote(String, UnaryOperator)}'s, which a
   * follow-up can have too.
   */
  public static Stage<PromotionResult> promote(
      String name, StageKey<PromotionResult> result, String route, Promotion promotion) {
    return new PromoteStage(name, result, route, promotion);
  }

  /** Returns a stage like {@link FollowUp#profile}'s. */
  public static Stage<ProfileResult> profile(
      String name,
      StageKey<Endpoint> endpoint,
      StageKey<ProfileResult> result,
      UnaryOperator<Profile.Builder> profile) {
    return new ProfileStage(name, endpoint, result, profile);
  }

  /** Returns a stage like {@link FollowUp#safety(UnaryOperator, String)}'s. */
  public static Stage<SafetyResult> safety(
      String name,
      StageKey<Endpoint> endpoint,
      StageKey<SafetyResult> result,
      UnaryOperator<SafetyCheck.Builder> check,
      String classifier) {
    return new SafetyStage(
        name,
        endpoint,
        result,
        check.apply(SafetyCheck.builder()).build(),
        new ScorerSource.Named(classifier));
  }

  /** Returns a stage like {@link FollowUp#safety(UnaryOperator, SafetyScorer)}'s. */
  public static Stage<SafetyResult> safety(
      String name,
      StageKey<Endpoint> endpoint,
      StageKey<SafetyResult> result,
      UnaryOperator<SafetyCheck.Builder> check,
      SafetyScorer scorer) {
    return new SafetyStage(
        name,
        endpoint,
        result,
        check.apply(SafetyCheck.builder()).build(),
        new ScorerSource.Given(scorer));
  }

  /**
   * Returns the key of a fact or attachment of the upload or deploy stage that has this result:
   * {@code beside(reference, DEPLOYMENT)}. Beside {@link #ARTIFACT} and {@link #ENDPOINT}, it is
   * the key itself.
   */
  public static <T> StageKey<T> beside(StageKey<?> result, StageKey<T> key) {
    return StageKeys.beside(result, key);
  }
}
