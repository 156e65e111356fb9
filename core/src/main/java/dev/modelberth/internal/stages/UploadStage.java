package dev.modelberth.internal.stages;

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
import dev.modelberth.quantize.internal.layout.Scheme;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.ModelSource;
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
public record UploadStage(
    String name,
    StageKey<Artifact> produces,
    Recipe recipe,
    ArtifactStore store,
    Uploader uploader,
    List<DeployStage> deploys)
    implements Stage<Artifact> {
  private static final StageKey<Boolean> CLASSIFIER = StageKey.unstored("modelberth.classifier");

  /** Fact: the calibration that an earlier stage makes for this one. */
  private static final StageKey<CalibrateStage.Planned> CALIBRATED =
      StageKey.unstored("modelberth.upload.calibration");

  /** Tells it which stages deploy its artifact, since their hardware has a say in the weights. */
  public UploadStage servedBy(List<DeployStage> all) {
    List<DeployStage> serving =
        all.stream().filter(deploy -> deploy.artifact().equals(produces)).toList();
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
        deploys.stream()
            .flatMap(deploy -> deploy.deployers().stream())
            .flatMap(deployer -> deployer.needs(model).stream())
            .findFirst()
            .orElse(new WeightNeeds(1, Optional.empty()));
    Recipe chosen = needs.recipe().orElse(recipe);
    if (recipe.calibrationHash().isPresent() && chosen.calibrationHash().isEmpty()) {
      context.warn("The placement chose " + chosen + ", which lacks this stage's calibration.");
    }
    Optional<SharedUpload> shared =
        SharedUpload.plan(context, deploys, chosen, needs.gpuCount(), store);
    if (shared.isPresent() && context.find(CalibrateStage.PLANNED).isPresent()) {
      context.warn(
          "A shared base makes no use of the calibrate stage's result. Give the recipe a file.");
    }
    ModelSource source = context.get(StageKeys.SERVING).source();
    QuantizationPlan plan =
        shared
            .map(SharedUpload::adapter)
            .orElseGet(
                () ->
                    Quantizer.create()
                        .plan(source, snapshot, calibrated(chosen, context), needs.gpuCount()));
    context.publish(StageKeys.beside(produces, StageKeys.QUANTIZATION), plan);
    context.publish(StageKeys.beside(produces, StageKeys.STORE), store);
    context.publish(CLASSIFIER, model.classifier());
    if (shared.isEmpty()) {
      describe(context, plan.recipe().toString(), plan);
      uploader.plan(context, new Upload(plan, store));
      return;
    }
    context.publish(StageKeys.beside(produces, SharedUpload.PLANNED), shared.get());
    describe(context, "an unmerged adapter", plan);
    QuantizationPlan base = shared.get().base();
    if (Artifacts.in(store).find(base.artifactId()).isPresent()) {
      context.note(
          "its shared base is stored at " + Artifacts.in(store).location(base.artifactId()));
    } else {
      describe(context, "its shared base, " + base.recipe(), base);
      context.takeTurns(Artifacts.in(store).location(base.artifactId()));
      uploader.plan(context, new Upload(base, store));
    }
  }

  private void describe(PlanContext context, String what, QuantizationPlan plan) {
    context.bytes(plan.size());
    context.note(
        String.format(
            Locale.ROOT,
            "%s of %s with %,d parameters: %,.0f MB in %d files at %s",
            what,
            plan.model().architecture(),
            plan.model().parameters(),
            plan.size() / 1e6,
            plan.files().size(),
            Artifacts.in(store).location(plan.artifactId())));
    plan.warnings().forEach(context::warn);
  }

  private Recipe calibrated(Recipe chosen, PlanContext context) {
    Optional<CalibrateStage.Planned> calibration = context.find(CalibrateStage.PLANNED);
    if (calibration.isEmpty()) {
      return chosen;
    }
    if (!Scheme.of(chosen.name()).takesCalibration() || chosen.calibrationHash().isPresent()) {
      if (produces.equals(StageKeys.ARTIFACT)) {
        context.warn(chosen + " makes no use of the calibrate stage's result.");
      }
      return chosen;
    }
    context.publish(StageKeys.beside(produces, CALIBRATED), calibration.get());
    Recipe calibrated = calibration.get().applyTo(chosen, context);
    if (calibrated.calibration().isEmpty()) {
      context.note("the artifact's id will change once the calibration is made");
    }
    return calibrated;
  }

  /** The plan, with a calibration that has been made since. */
  private QuantizationPlan currentPlan(Values values) {
    QuantizationPlan plan = values.get(StageKeys.beside(produces, StageKeys.QUANTIZATION));
    return values
        .find(StageKeys.beside(produces, CALIBRATED))
        .map(calibration -> calibration.applyTo(plan.recipe(), values))
        .map(calibrated -> Quantizer.create().plan(plan.snapshot(), calibrated, plan.gpuCount()))
        .orElse(plan);
  }

  @Override
  public Artifact run(StageContext context) throws Exception {
    QuantizationPlan plan = currentPlan(context);
    List<String> heard = context.get(StageKeys.beside(produces, StageKeys.QUANTIZATION)).warnings();
    plan.warnings().stream().filter(warning -> !heard.contains(warning)).forEach(context::log);
    context.attach(StageKeys.beside(produces, StageKeys.MODEL), plan.model());
    Optional<SharedUpload> shared = context.find(StageKeys.beside(produces, SharedUpload.PLANNED));
    boolean reused = true;
    if (shared.isPresent()) {
      Quantizer.Result base = reuseOrMake(shared.get().base(), uploader, context);
      context.attach(StageKeys.beside(produces, StageKeys.BASE), base.artifact());
      reused = base.reused();
    }
    // An adapter is too small to be worth a Job.
    Quantizer.Result made =
        reuseOrMake(plan, shared.isPresent() ? Uploader.inHost() : uploader, context);
    if (reused && made.reused()) {
      context.reused();
    }
    Artifact artifact = made.artifact();
    if (plan.model().classifier()) {
      context.get(StageKeys.SERVING).keepClassifier(context, artifact, store);
    }
    return artifact;
  }

  private Quantizer.Result reuseOrMake(QuantizationPlan plan, Uploader maker, StageContext context)
      throws Exception {
    Optional<Artifact> existing = Artifacts.in(store).find(plan.artifactId());
    if (existing.isPresent()) {
      return new Quantizer.Result(existing.get(), true);
    }
    maker.upload(context, new Upload(plan, store));
    return new Quantizer.Result(Quantizer.create().commit(plan, store), false);
  }

  @Override
  public boolean isValid(Artifact artifact, Values values) {
    return artifact
            .id()
            .equals(values.get(StageKeys.beside(produces, StageKeys.QUANTIZATION)).artifactId())
        && Stream.concat(
                Stream.of(artifact),
                values.find(StageKeys.beside(produces, StageKeys.BASE)).stream())
            .allMatch(stored -> Artifacts.in(store).find(stored.id()).isPresent());
  }
}
