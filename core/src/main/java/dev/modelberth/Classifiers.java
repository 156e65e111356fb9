package dev.modelberth;

import static java.util.stream.Collectors.toMap;

import dev.modelberth.inference.Endpoint;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.registry.internal.FactStore;
import dev.modelberth.score.Classifier;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionStatus;
import dev.modelberth.submission.WrongStatusException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Submissions that classify. Their head, config and tokenizer are kept in the database, so that any
 * host can call them without their store.
 */
final class Classifiers {
  private static final StageKey<KeptFiles> FILES =
      StageKey.of("modelberth.classifier-files", KeptFiles.class);

  private Classifiers() {}

  /** Keeps the small files of an artifact, with the result of the stage that made or found it. */
  static void keepFiles(StageContext context, Artifact artifact, ArtifactStore store) {
    FactStore facts = context.get(Stages.HOST).registry().facts();
    Map<String, String> hashes = new HashMap<>();
    read(artifact, store).forEach((name, content) -> hashes.put(name, facts.putBlob(content)));
    context.attach(FILES, new KeptFiles(hashes));
  }

  static Map<String, byte[]> read(Artifact artifact, ArtifactStore store) {
    return Classifier.FILE_NAMES.stream()
        .filter(name -> artifact.file(name).isPresent())
        .collect(toMap(name -> name, name -> Artifacts.in(store).read(artifact, name)));
  }

  static boolean isClassifier(Host host, String id) {
    return host.registry().facts().find(id, FILES).isPresent();
  }

  /** A new client for a deployed classifier. */
  static Classifier open(Host host, String id) {
    StoredSubmission stored = host.registry().submissions().get(id);
    Optional<Endpoint> endpoint = host.registry().facts().find(id, Stages.ENDPOINT);
    if (stored.status() != SubmissionStatus.DEPLOYED || endpoint.isEmpty()) {
      throw new WrongStatusException(id, stored.status(), "classify with");
    }
    return open(host, id, stored.submission(), endpoint.get());
  }

  static Classifier open(Host host, String id, Submission submission, Endpoint endpoint) {
    FactStore facts = host.registry().facts();
    KeptFiles kept =
        facts
            .find(id, FILES)
            .orElseThrow(
                () -> new IllegalArgumentException(id + " was not uploaded as a classifier."));
    Map<String, byte[]> files = new HashMap<>();
    kept.sha256ByName().forEach((name, hash) -> files.put(name, facts.blob(hash)));
    return Classifier.builder(endpoint)
        .model(files)
        .contextLength(submission.generation().maxInputTokens())
        .credentials(host.credentials())
        .build();
  }

  private record KeptFiles(Map<String, String> sha256ByName) {}
}
