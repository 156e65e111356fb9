package dev.modelberth.internal.stages;

import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.WeightNeeds;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.Values;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import dev.modelberth.upload.Upload;
import dev.modelberth.upload.Uploader;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Fetches, quantizes and stores the model, unless the store has it already. */
public record UploadStage(
    String name,
    StageKey<Artifact> produces,
    Recipe recipe,
    ArtifactStore store,
    Uploader uploader,
    List<Deployer> deployers)
    implements Stage<Artifact> {
  private static final StageKey<Boolean> CLASSIFIER = StageKey.unstored("modelberth.classifier");

  /** Tells it of the deployers of its artifact, whose hardware has a say in the weights. */
  public UploadStage servedBy(List<DeployStage> deploys) {
    List<Deployer> serving =
        deploys.stream()
            .filter(deploy -> deploy.artifact().equals(produces))
            .flatMap(deploy -> deploy.deployers().stream())
            .toList();
    return new UploadStage(name, produces, recipe, store, uploader, serving);
  }

  /** Whether the model scores sequences, as the upload stage planned or, in a follow-up, found. */
  static boolean plansClassifier(Values values) {
    return values
        .find(CLASSIFIER)
        .or(() -> values.find(StageKeys.MODEL).map(ModelInfo::classifier))
        .orElse(false);
  }

  @Override
  public String settings() {
    return recipe.toJson();
  }

  @Override
  public Map<String, Reclaimer> reclaimers() {
    return uploader.reclaimers();
  }

  @Override
  public void plan(PlanContext context) throws Exception {
    store.check();
    ModelSnapshot snapshot = context.get(StageKeys.SOURCE);
    ModelInfo model = ModelInfo.of(snapshot);
    WeightNeeds needs =
        deployers.stream()
            .flatMap(deployer -> deployer.needs(model).stream())
            .findFirst()
            .orElse(new WeightNeeds(1, Optional.empty()));
    QuantizationPlan plan =
        Quantizer.create()
            .plan(
                context.get(StageKeys.SERVING).source(),
                snapshot,
                needs.recipe().orElse(recipe),
                needs.gpuCount());
    context.publish(StageKeys.beside(produces, StageKeys.QUANTIZATION), plan);
    context.publish(StageKeys.beside(produces, StageKeys.STORE), store);
    context.publish(CLASSIFIER, model.classifier());
    context.bytes(plan.size());
    context.note(
        String.format(
            Locale.ROOT,
            "%s of %s with %,d parameters: %,.0f MB in %d files at %s",
            plan.recipe(),
            model.architecture(),
            model.parameters(),
            plan.size() / 1e6,
            plan.files().size(),
            Artifacts.in(store).location(plan.artifactId())));
    plan.warnings().forEach(context::warn);
    uploader.plan(context, new Upload(plan, store));
  }

  @Override
  public Artifact run(StageContext context) throws Exception {
    QuantizationPlan plan = context.get(StageKeys.beside(produces, StageKeys.QUANTIZATION));
    context.attach(StageKeys.beside(produces, StageKeys.MODEL), plan.model());
    Artifact artifact = reuseOrMake(plan, context);
    if (plan.model().classifier()) {
      context.get(StageKeys.SERVING).keepClassifier(context, artifact, store);
    }
    return artifact;
  }

  private Artifact reuseOrMake(QuantizationPlan plan, StageContext context) throws Exception {
    Optional<Artifact> existing = Artifacts.in(store).find(plan.artifactId());
    if (existing.isPresent()) {
      context.reused();
      return existing.get();
    }
    uploader.upload(context, new Upload(plan, store));
    return Quantizer.create().commit(plan, store);
  }

  @Override
  public boolean isValid(Artifact artifact, Values values) {
    return artifact
            .id()
            .equals(values.get(StageKeys.beside(produces, StageKeys.QUANTIZATION)).artifactId())
        && Artifacts.in(store).find(artifact.id()).isPresent();
  }
}
