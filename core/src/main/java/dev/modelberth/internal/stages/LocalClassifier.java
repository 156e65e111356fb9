package dev.modelberth.internal.stages;

import static java.util.stream.Collectors.toMap;

import dev.modelberth.deploy.DeploymentListener;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.Values;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.score.Classifier;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import java.time.Duration;
import java.util.Map;
import java.util.function.Function;

/**
 * A classifier that one stage quantizes into the home folder, and serves for as long as it runs.
 */
public final class LocalClassifier {
  private static final int CONTEXT = 512;

  private final QuantizationPlan plan;
  private final ArtifactStore store;
  private final DeploymentRequest.Builder request;

  LocalClassifier(Values values, String repository) {
    ModelSource source = values.get(StageKeys.SERVING).source();
    this.plan = Quantizer.create().plan(source, source.resolve(repository, null), Recipe.q8(), 1);
    if (!plan.model().classifier()) {
      throw new IllegalArgumentException(
          "%s can't score replies: it is %s, and not …ForSequenceClassification."
              .formatted(repository, plan.model().architecture()));
    }
    this.store = ArtifactStore.folder(values.installation().home().resolve("scorers"));
    this.request =
        DeploymentRequest.builder(values.submissionId() + "-scorer")
            .owner(values.installation().id())
            .workFolder(values.installation().home())
            .model(plan.model())
            .format(plan.format())
            .generation(GenerationParams.builder().maxInputTokens(context()).build());
  }

  void plan(PlanContext context) {
    try (LlamaCpp llama = LlamaCpp.local()) {
      llama.plan(request.build()).notes().forEach(note -> context.note("scorer: " + note));
    }
  }

  <T> T serve(StageContext context, Function<Classifier, T> work) throws InterruptedException {
    Artifact artifact =
        Quantizer.builder()
            .progress((done, total) -> context.progress(done, total, "bytes"))
            .build()
            .run(plan, store)
            .artifact();
    DeploymentRequest serving = request.artifact(artifact, store).build();
    try (LlamaCpp llama = LlamaCpp.local()) {
      context.own(DeploymentReclaimer.resource(llama.locate(serving)), Lifetime.STAGE);
      Endpoint endpoint = llama.deploy(serving, DeploymentListener.NONE).endpoint();
      try (Classifier classifier =
          Classifier.builder(endpoint)
              .model(classifierFiles(artifact, store))
              .contextLength(context())
              .timeout(Duration.ofMinutes(2))
              .build()) {
        return work.apply(classifier);
      }
    }
  }

  /** The small files of a classifier's artifact, which run in the host. */
  public static Map<String, byte[]> classifierFiles(Artifact artifact, ArtifactStore store) {
    return Classifier.FILE_NAMES.stream()
        .filter(name -> artifact.file(name).isPresent())
        .collect(toMap(name -> name, name -> Artifacts.in(store).read(artifact, name)));
  }

  private int context() {
    int most = plan.model().contextLength();
    return most > 0 ? Math.min(CONTEXT, most) : CONTEXT;
  }
}
