package dev.modelberth.internal.stages;

import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.SharedBase;
import dev.modelberth.deploy.SharingDeployer;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.store.ArtifactStore;
import java.util.List;
import java.util.Optional;

/** The two artifacts of an adapter that is served beside a shared base. */
record SharedUpload(QuantizationPlan base, QuantizationPlan adapter, SharedBase options) {
  static final StageKey<SharedUpload> PLANNED = StageKey.unstored("modelberth.upload.shared");

  /**
   * Empty unless the deployment shares a base and this model can. Where it can't, the plan says
   * why.
   *
   * @param deploys the stages that deploy the artifact
   */
  static Optional<SharedUpload> plan(
      PlanContext context,
      List<DeployStage> deploys,
      Recipe recipe,
      int gpuCount,
      ArtifactStore store) {
    SharedBase options =
        deploys.stream().flatMap(deploy -> deploy.shared().stream()).findFirst().orElse(null);
    if (options == null) {
      return Optional.empty();
    }
    ModelSnapshot model = context.get(StageKeys.SOURCE);
    try {
      if (model.base().isEmpty()) {
        throw new IllegalArgumentException("The model has weights of its own.");
      } else if (context.get(StageKeys.SERVING).hasGraduated()) {
        throw new IllegalArgumentException("The submission has graduated.");
      } else if (deploys.size() > 1) {
        throw new IllegalArgumentException("Several stages deploy the artifact.");
      }
      QuantizationPlan base =
          Quantizer.create().plan(model.base().orElseThrow(), unfolded(recipe), gpuCount);
      deploys.get(0).deployers().forEach(deployer -> requireSharing(deployer, base, store));
      return Optional.of(
          new SharedUpload(
              base, Quantizer.create().planAdapter(model, base, options.maxRank()), options));
    } catch (IllegalArgumentException obstacle) {
      // A model that is faulty is refused by the plan that takes this one's place.
      context.warn("It shares no base, and is merged and deployed alone. " + obstacle.getMessage());
      return Optional.empty();
    }
  }

  /** An adapter was trained on the base's own columns. A published W4A16 may be folded too. */
  private static Recipe unfolded(Recipe recipe) {
    Recipe own = recipe.prefersExisting() ? recipe.preferExisting(false) : recipe;
    return own.folding() ? own.folding(false) : own;
  }

  private static void requireSharing(
      Deployer deployer, QuantizationPlan base, ArtifactStore store) {
    Optional<String> obstacle =
        deployer instanceof SharingDeployer sharing
            ? sharing.whyNotShared(base.model(), base.format(), store)
            : Optional.of("The deployer " + deployer.kind() + " takes no adapters.");
    if (obstacle.isPresent()) {
      throw new IllegalArgumentException(obstacle.get());
    }
  }
}
