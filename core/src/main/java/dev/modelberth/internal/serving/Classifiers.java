package dev.modelberth.internal.serving;

import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.internal.stages.LocalClassifier;
import dev.modelberth.internal.stages.StageKeys;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.registry.internal.FactStore;
import dev.modelberth.registry.internal.SubmissionStore;
import dev.modelberth.score.Classifier;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.WrongStatusException;
import java.util.Map;
import java.util.Optional;

/**
 * Submissions that classify. Their head, config and tokenizer are kept in the database, so that any
 * host can call them without their store.
 */
public record Classifiers(SubmissionStore submissions, FactStore facts, Credentials credentials) {
  private static final StageKey<KeptFiles> FILES =
      StageKey.of("modelberth.classifier-files", KeptFiles.class);

  /** Keeps the small files of an artifact, with the result of the stage that made or found it. */
  void keepFiles(StageContext context, Artifact artifact, ArtifactStore store) {
    context.attach(
        FILES, new KeptFiles(facts.putBlobs(LocalClassifier.classifierFiles(artifact, store))));
  }

  public boolean isClassifier(String id) {
    return facts.find(id, FILES).isPresent();
  }

  /** Where a submission serves, if it is deployed. */
  Optional<Endpoint> endpointOf(String id) {
    return facts.findInService(id, StageKeys.ENDPOINT);
  }

  /** A new client for a deployed classifier. */
  public Classifier open(String id) {
    StoredSubmission stored = submissions.get(id);
    return open(
        stored,
        endpointOf(id)
            .orElseThrow(() -> new WrongStatusException(id, stored.status(), "classify with")));
  }

  Classifier open(StoredSubmission stored, Endpoint endpoint) {
    KeptFiles kept =
        facts
            .find(stored.id(), FILES)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        stored.id() + " was not uploaded as a classifier."));
    return Classifier.builder(endpoint)
        .model(facts.blobs(kept.sha256ByName()))
        .contextLength(stored.submission().generation().maxInputTokens())
        .credentials(credentials)
        .build();
  }

  private record KeptFiles(Map<String, String> sha256ByName) {}
}
