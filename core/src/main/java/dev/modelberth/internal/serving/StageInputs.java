package dev.modelberth.internal.serving;

import dev.modelberth.chat.ModelChat;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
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

/** Gives the stages of a run their inputs. */
public record StageInputs(
    Installation installation,
    SubmissionStore submissions,
    PinnedModels models,
    Chats chats,
    Classifiers classifiers,
    HostBoundResources hostBound,
    HostRoutes routes) {
  /** For a stored submission. */
  public RunInputs forRun(String id) {
    return common(id)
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
    return common(SubmissionIds.of(SubmissionIds.nameOf(submission.repository()), 1))
        .provide(
            StageKeys.SUBMISSION,
            values ->
                DefaultFormatter.tokenizerIfOpen(submission, values)
                    .map(
                        tokenizer ->
                            submission.toBuilder()
                                .formatter(DefaultFormatter.of(tokenizer))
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

  private RunInputs common(String id) {
    return new RunInputs(id, installation).provide(StageKeys.SERVING, RunServing::new);
  }

  private final class RunServing implements Serving {
    private final Values values;

    RunServing(Values values) {
      this.values = values;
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
      return classifiers.facts().findInService(values.submissionId(), key);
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
