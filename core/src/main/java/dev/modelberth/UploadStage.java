package dev.modelberth;

import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.WeightNeeds;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.Values;
import dev.modelberth.pipeline.internal.Workflow;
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
import java.util.stream.Stream;

/** Fetches, quantizes and stores the model, unless the store has it already. */
record UploadStage(Recipe recipe, ArtifactStore store, Uploader uploader, List<Deployer> deployers)
    implements Stage<Artifact> {
  /** Tells an upload stage of the deployers after it, whose hardware has a say in the weights. */
  static List<Workflow.Step> introduce(List<Workflow.Step> steps) {
    List<Deployer> deployers =
        steps.stream()
            .flatMap(
                step ->
                    step.stage() instanceof DeployStage deploy
                        ? deploy.deployers().stream()
                        : Stream.empty())
            .toList();
    return steps.stream()
        .map(
            step ->
                step.stage() instanceof UploadStage upload
                    ? new Workflow.Step(
                        new UploadStage(upload.recipe, upload.store, upload.uploader, deployers),
                        step.options())
                    : step)
        .toList();
  }

  /** Whether the model scores sequences, as the upload stage planned or, in a follow-up, found. */
  static boolean plansClassifier(Values values) {
    return values
        .find(Stages.QUANTIZATION)
        .map(QuantizationPlan::model)
        .or(() -> values.find(Stages.MODEL))
        .filter(ModelInfo::classifier)
        .isPresent();
  }

  @Override
  public String name() {
    return "upload";
  }

  @Override
  public StageKey<Artifact> produces() {
    return Stages.ARTIFACT;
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
    ModelSnapshot snapshot = context.get(Stages.SOURCE);
    ModelInfo model = ModelInfo.of(snapshot);
    WeightNeeds needs =
        deployers.stream()
            .flatMap(deployer -> deployer.needs(model).stream())
            .findFirst()
            .orElse(new WeightNeeds(1, Optional.empty()));
    QuantizationPlan plan =
        Quantizer.create()
            .plan(
                context.get(Stages.HOST).sources().source(),
                snapshot,
                needs.recipe().orElse(recipe),
                needs.gpuCount());
    context.publish(Stages.QUANTIZATION, plan);
    context.publish(Stages.STORE, store);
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
    QuantizationPlan plan = context.get(Stages.QUANTIZATION);
    context.attach(Stages.MODEL, plan.model());
    Artifact artifact = reuseOrMake(plan, context);
    if (plan.model().classifier()) {
      Classifiers.keepFiles(context, artifact, store);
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
    return artifact.id().equals(values.get(Stages.QUANTIZATION).artifactId())
        && Artifacts.in(store).find(artifact.id()).isPresent();
  }
}
