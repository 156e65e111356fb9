package dev.modelberth.internal.serving;

import dev.modelberth.chat.ModelChat;
import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.Deployment;
import dev.modelberth.deploy.SharingDeployer;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.internal.sharing.SharedServers;
import dev.modelberth.internal.stages.StageKeys;
import dev.modelberth.pipeline.Installation;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.Values;
import dev.modelberth.pipeline.internal.RunInputs;
import dev.modelberth.registry.internal.SubmissionStore;
import dev.modelberth.route.Routes;
import dev.modelberth.score.Classifier;
import dev.modelberth.serving.Serving;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.internal.SubmissionIds;
import java.util.Optional;
import java.util.OptionalInt;

/** Gives the stages of a run their inputs. */
public record StageInputs(
    Installation installation,
    SubmissionStore submissions,
    PinnedModels models,
    Chats chats,
    Classifiers classifiers,
    HostBoundResources hostBound,
    HostRoutes routes,
    SharedServers shared) {
  /** For a stored submission. */
  public RunInputs forRun(String id) {
    return common(id, true)
        .provide(StageKeys.SUBMISSION, values -> submission(id, values))
        .provide(StageKeys.SOURCE, values -> models.pinned(id, submissions.get(id).submission()))
        .provide(
            StageKeys.TOKENIZER, values -> models.tokenizer(id, () -> values.get(StageKeys.SOURCE)))
        .provide(
            StageKeys.CHAT,
            values ->
                chats.forStage(
                    id,
                    values.get(StageKeys.SUBMISSION),
                    values.get(StageKeys.ENDPOINT),
                    values.get(StageKeys.TOKENIZER)));
  }

  /** For a plan alone, which stores nothing. */
  public RunInputs forPlan(Submission submission) {
    return common(SubmissionIds.of(SubmissionIds.nameOf(submission.repository()), 1), false)
        .provide(
            StageKeys.SUBMISSION,
            values ->
                DefaultFormatter.tokenizerIfOpen(submission, values)
                    .map(
                        tokenizer ->
                            submission.toBuilder()
                                .formatter(PromptFormatter.usualFor(tokenizer))
                                .build())
                    .orElse(submission))
        .provide(StageKeys.SOURCE, values -> models.latest(submission))
        .provide(StageKeys.TOKENIZER, values -> models.tokenizer(values.get(StageKeys.SOURCE)));
  }

  private Submission submission(String id, Values values) {
    Submission stored = submissions.get(id).submission();
    return DefaultFormatter.tokenizerIfOpen(stored, values)
        .map(tokenizer -> DefaultFormatter.settle(submissions, id, stored, tokenizer))
        .orElse(stored);
  }

  private RunInputs common(String id, boolean stored) {
    return new RunInputs(id, installation)
        .provide(StageKeys.SERVING, values -> new RunServing(values, stored));
  }

  private final class RunServing implements Serving {
    private final Values values;

    /** A plan alone borrows the id of a first version, which may be another submission's. */
    private final boolean stored;

    RunServing(Values values, boolean stored) {
      this.values = values;
      this.stored = stored;
    }

    @Override
    public ModelSource source() {
      return models.source();
    }

    @Override
    public Credentials credentials() {
      return classifiers.credentials();
    }

    @Override
    public ModelChat openChat(Endpoint endpoint) {
      return chats.open(
          values.submissionId(),
          values.get(StageKeys.SUBMISSION),
          endpoint,
          values.get(StageKeys.TOKENIZER));
    }

    @Override
    public Optional<Classifier> openClassifier(String submissionId) {
      return submissions.find(submissionId).map(stored -> classifiers.open(submissionId));
    }

    @Override
    public <T> Optional<T> inService(StageKey<T> key) {
      return stored
          ? classifiers.facts().findInService(values.submissionId(), key)
          : Optional.empty();
    }

    @Override
    public Deployer attaching(SharingDeployer engine) {
      return shared.attaching(values.submissionId(), engine);
    }

    @Override
    public OptionalInt neighbours(Deployment deployment) {
      return shared.neighbours(deployment.ref());
    }

    @Override
    public boolean hasGraduated() {
      return stored && shared.hasGraduated(values.submissionId());
    }

    @Override
    public Routes routes(StageContext context) {
      return routes.of(context);
    }

    @Override
    public void keepClassifier(StageContext context, Artifact artifact, ArtifactStore store) {
      classifiers.keepFiles(context, artifact, store);
    }

    @Override
    public void stopWithHost(Resource resource, Reclaimer reclaimer, boolean servesUsers) {
      hostBound.add(values.submissionId(), resource, reclaimer, servesUsers);
    }
  }
}
