package dev.modelberth.internal.stages;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.calibration.CalibrationPlan;
import dev.modelberth.calibration.Calibrator;
import dev.modelberth.internal.Digests;
import dev.modelberth.internal.Folders;
import dev.modelberth.internal.Json;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.Values;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import dev.modelberth.submission.Submission;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * Calibrates the submitted model, or its base, for the upload stages after it.
 *
 * @param base the model to measure in place of the submitted one
 */
public record CalibrateStage(
    Optional<String> base, ArtifactStore store, UnaryOperator<Calibrator.Builder> setUp)
    implements Stage<Artifact> {
  private static final String FOLDER = "calibration-folder";

  /** Fact: what this stage will make, and where. */
  static final StageKey<Planned> PLANNED = StageKey.unstored("modelberth.calibration.planned");

  record Planned(CalibrationPlan plan, ArtifactStore store) {
    /**
     * The recipe with this calibration. Until that is made, a hash of its id stands in for the
     * file's, which gives a plan the right files and sizes.
     */
    Recipe applyTo(Recipe recipe, Values values) {
      Optional<Artifact> made = Artifacts.in(store).find(plan.artifactId());
      if (made.isPresent()) {
        return recipe.calibration(
            Calibrator.file(made.get(), store, folder(values).resolve("copies")));
      }
      ObjectNode json = (ObjectNode) Json.parse(recipe.toJson());
      return Recipe.parse(json.put("calibration", Digests.sha256(plan.artifactId())).toString());
    }
  }

  @Override
  public String name() {
    return "calibrate";
  }

  @Override
  public StageKey<Artifact> produces() {
    return StageKeys.CALIBRATION;
  }

  @Override
  public String settings() {
    return setUp.apply(Calibrator.builder()).build()
        + base.map(name -> " through " + name).orElse("");
  }

  @Override
  public Map<String, Reclaimer> reclaimers() {
    return Map.of(FOLDER, resource -> Folders.delete(Path.of(resource.name())));
  }

  @Override
  public void plan(PlanContext context) {
    store.check();
    ModelSnapshot model =
        base.isPresent()
            ? context.get(StageKeys.SERVING).source().resolve(base.get())
            : context.get(StageKeys.SOURCE);
    if (ModelInfo.of(model).classifier()) {
      throw context.skip("llama-imatrix can't run a classifier");
    }
    CalibrationPlan plan =
        calibrator(context).build().plan(model, context.get(StageKeys.TOKENIZER));
    context.publish(PLANNED, new Planned(plan, store));
    context.note(plan + " at " + Artifacts.in(store).location(plan.artifactId()));
    plan.warnings().forEach(context::warn);
  }

  @Override
  public Artifact run(StageContext context) throws InterruptedException {
    Path work = folder(context).resolve("run-" + Digests.sha256(context.runId()).substring(0, 16));
    context.own(Resource.of(FOLDER, work.toString()), Lifetime.STAGE);
    Quantizer.Result result =
        calibrator(context)
            .progress(context::progress)
            .build()
            .run(context.get(PLANNED).plan(), store, work);
    if (result.reused()) {
      context.reused();
    }
    return result.artifact();
  }

  @Override
  public boolean isValid(Artifact calibration, Values values) {
    return Artifacts.in(store)
        .find(values.get(PLANNED).plan().artifactId())
        .equals(Optional.of(calibration));
  }

  private Calibrator.Builder calibrator(Values values) {
    Submission submission = values.get(StageKeys.SUBMISSION);
    return setUp.apply(
        Calibrator.builder()
            .formatter(submission.formatter())
            .maxInputTokens(submission.generation().maxInputTokens()));
  }

  private static Path folder(Values values) {
    return values.installation().home().toAbsolutePath().resolve("calibration");
  }
}
