package dev.modelberth;

import static java.util.Objects.requireNonNull;

import dev.modelberth.calibration.Calibrator;
import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.SharedBase;
import dev.modelberth.fidelity.FidelityCheck;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.internal.stages.CalibrateStage;
import dev.modelberth.internal.stages.DeployStage;
import dev.modelberth.internal.stages.FidelityStage;
import dev.modelberth.internal.stages.Gate;
import dev.modelberth.internal.stages.RestartStage;
import dev.modelberth.internal.stages.UploadStage;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.StageOptions;
import dev.modelberth.pipeline.WiringException;
import dev.modelberth.pipeline.internal.WiringCheck;
import dev.modelberth.pipeline.internal.Workflow;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.replies.ReplyCheck;
import dev.modelberth.route.Promotion;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.stress.StressCheck;
import dev.modelberth.stress.Verdict;
import dev.modelberth.upload.Uploader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.UnaryOperator;

/**
 * Stages in order, and the follow-ups that their success starts. Immutable, and safe to share among
 * runs.
 *
 * <pre>{@code
 * Pipeline release = Pipeline.builder("release")
 *     .upload(Recipe.q8(), ArtifactStore.folder(Path.of("artifacts")))
 *     .deploy(LlamaCpp.local())
 *     .stress(check -> check.requests(30).require(P90, Duration.ofSeconds(10)))
 *     .build();
 * }</pre>
 */
public final class Pipeline {
  private final Workflow workflow;

  private Pipeline(Workflow workflow) {
    this.workflow = workflow;
  }

  /** Starts a pipeline. Its name is how a later process finds the code for a stored run. */
  public static Builder builder(String name) {
    return new Builder(name, List.of(), List.of());
  }

  public String name() {
    return workflow.name();
  }

  /** In order, and without those of its follow-ups. */
  public List<String> stageNames() {
    return workflow.steps().stream().map(Workflow.Step::name).toList();
  }

  public Builder toBuilder() {
    return new Builder(name(), workflow.steps(), workflow.followUps());
  }

  Workflow workflow() {
    return workflow;
  }

  @Override
  public String toString() {
    return name() + ": " + String.join(" -> ", stageNames());
  }

  /** Builds a {@link Pipeline}. Faults are kept for {@link #build}, which lists them all. */
  public static final class Builder {
    private String name;
    private final List<Workflow.Step> steps;
    private final List<Workflow.Branch> followUps;
    private final List<String> faults = new ArrayList<>();

    private Builder(String name, List<Workflow.Step> steps, List<Workflow.Branch> followUps) {
      this.name = requireNonNull(name);
      this.steps = new ArrayList<>(steps);
      this.followUps = new ArrayList<>(followUps);
    }

    /** Renames it, so that it can be registered beside the pipeline it was made from. */
    public Builder name(String name) {
      this.name = requireNonNull(name);
      return this;
    }

    /**
     * Adds {@code calibrate}, which measures the model's activations in this host, unless the store
     * has them. Every later upload whose recipe can {@linkplain
     * Recipe#calibration(java.nio.file.Path) take a calibration}, and has none, uses them. The
     * calibrator starts out with the submission's formatter and budget.
     */
    public Builder calibrate(ArtifactStore store, UnaryOperator<Calibrator.Builder> options) {
      return stage(new CalibrateStage(Optional.empty(), store, options));
    }

    /**
     * Adds {@code calibrate} for the fine-tunes and adapters of one base. It measures the base, so
     * all that are formatted alike share one calibration.
     */
    public Builder calibrate(
        String base, ArtifactStore store, UnaryOperator<Calibrator.Builder> options) {
      return stage(new CalibrateStage(Optional.of(base), store, options));
    }

    /** Adds {@code upload}, which fetches, quantizes and stores the model in this host. */
    public Builder upload(Recipe recipe, ArtifactStore store) {
      return upload(recipe, store, Uploader.inHost());
    }

    /** Adds {@code upload}, with the files made by an uploader such as a Kubernetes Job. */
    public Builder upload(Recipe recipe, ArtifactStore store, Uploader uploader) {
      return stage(Stages.upload("upload", Stages.ARTIFACT, recipe, store, uploader));
    }

    /**
     * Adds {@code deploy}. It uses the first deployer that applies, and is skipped if none does.
     */
    public Builder deploy(Deployer deployer, Deployer... alternatives) {
      return stage(
          Stages.deploy(
              "deploy",
              Stages.ARTIFACT,
              Stages.ENDPOINT,
              "",
              Lifetime.DEPLOYMENT,
              deployer,
              alternatives));
    }

    /** As {@link #sharedBase(SharedBase)}, with the defaults. */
    public Builder sharedBase() {
      return sharedBase(SharedBase.defaults());
    }

    /**
     * Has {@code upload} store an adapter alone, and {@code deploy} attach it to a server of its
     * base, which other submissions share. A model that can't be served so is merged and deployed
     * as usual, and the plan says why. Call it after {@link #deploy}.
     */
    public Builder sharedBase(SharedBase options) {
      for (int i = 0; i < steps.size(); i++) {
        if (steps.get(i).stage() instanceof DeployStage deploy
            && deploy.produces().equals(Stages.ENDPOINT)) {
          steps.set(i, new Workflow.Step(deploy.sharing(options), steps.get(i).options()));
          return this;
        }
      }
      faults.add("A shared base needs the built-in deploy stage before it.");
      return this;
    }

    /**
     * Adds {@code stress}, which rejects the run unless its verdict is a pass. The check starts out
     * with what users will send: the submission's formatter and parameters on a full input budget,
     * after a warm-up until latency settles.
     */
    public Builder stress(UnaryOperator<StressCheck.Builder> check) {
      return stage(Stages.stress("stress", Stages.ENDPOINT, Stages.STRESS, check));
    }

    /**
     * Adds {@code replies}, which sends conversations as users will, and rejects the run if no
     * reply has any text or a fault passes a limit that the check sets.
     */
    public Builder replies(UnaryOperator<ReplyCheck.Builder> check) {
      return stage(Stages.replies("replies", Stages.ENDPOINT, Stages.REPLIES, check));
    }

    /**
     * Adds {@code upload-reference} and {@code deploy-reference}, which serve the same model by a
     * more exact recipe until the run ends, and {@code fidelity}, which rejects the run unless the
     * model's predictions are close to those. The check starts out with the submission's formatter
     * and budget.
     */
    public Builder fidelity(
        Recipe reference,
        ArtifactStore store,
        Deployer deployer,
        UnaryOperator<FidelityCheck.Builder> check) {
      StageKey<Artifact> weights = FidelityStage.REFERENCE_ARTIFACT;
      StageKey<Endpoint> served = FidelityStage.REFERENCE;
      return stage(Stages.upload("upload-reference", weights, reference, store, Uploader.inHost()))
          .stage(Stages.deploy("deploy-reference", weights, served, "ref", Lifetime.RUN, deployer))
          .stage(Stages.fidelity("fidelity", Stages.ENDPOINT, served, Stages.FIDELITY, check));
    }

    /** Adds {@code fidelity}, against a model with the same tokenizer that is already served. */
    public Builder fidelity(Endpoint reference, UnaryOperator<FidelityCheck.Builder> check) {
      return stage(
          new FidelityStage(
              "fidelity",
              Stages.ENDPOINT,
              Optional.empty(),
              Optional.of(reference),
              Stages.FIDELITY,
              check));
    }

    /**
     * Adds {@code promote}, which makes the submission the route's stable release at once. It
     * creates the route if need be.
     */
    public Builder promote(String route) {
      return promote(route, Promotion.Builder::steps);
    }

    /**
     * Adds {@code promote}, which gives the submission a growing share of the route's traffic. If
     * it is worse than the stable release, or there is too little traffic to tell, it is rolled
     * back and the run is rejected. A route's first release goes at once.
     */
    public Builder promote(String route, UnaryOperator<Promotion.Builder> promotion) {
      return stage(
          Stages.promote(
              "promote", Stages.PROMOTION, route, promotion.apply(Promotion.builder()).build()));
    }

    /** Adds a stage at the end. */
    public Builder stage(Stage<?> stage) {
      steps.add(step(stage));
      return this;
    }

    /**
     * Adds a stage, named {@code gate-} and the key's name, that rejects the run unless the rule
     * passes an earlier result. A result that was skipped never passes.
     */
    public <T> Builder gate(StageKey<T> key, Function<? super T, Verdict> rule) {
      return stage(Gate.on(key, rule, steps));
    }

    /** Adds a run of its own that starts when this pipeline succeeds. */
    public Builder followUp(FollowUp followUp) {
      followUps.add(followUp.branch());
      return this;
    }

    public Builder insertBefore(String existing, Stage<?> stage) {
      return at(existing, index -> steps.add(index, step(stage)));
    }

    public Builder insertAfter(String existing, Stage<?> stage) {
      return at(existing, index -> steps.add(index + 1, step(stage)));
    }

    public Builder replace(String existing, Stage<?> stage) {
      return at(existing, index -> steps.set(index, step(stage)));
    }

    /** Removes the stage or follow-up of that name. */
    public Builder remove(String existing) {
      boolean wasFollowUp = followUps.removeIf(branch -> branch.workflow().name().equals(existing));
      return wasFollowUp ? this : at(existing, steps::remove);
    }

    /**
     * Changes how a stage is run: {@code options("deploy", o -> o.withLimit("gpu", DEPLOYMENT))}.
     */
    public Builder options(String existing, UnaryOperator<StageOptions> change) {
      return at(
          existing,
          index -> {
            Workflow.Step step = steps.get(index);
            steps.set(index, new Workflow.Step(step.stage(), change.apply(step.options())));
          });
    }

    /**
     * Returns the pipeline.
     *
     * @throws WiringException listing every fault
     */
    public Pipeline build() {
      List<DeployStage> deploys = new Workflow(name, steps, followUps).stages(DeployStage.class);
      Workflow workflow =
          new Workflow(
              name,
              steps.stream().map(step -> introduce(step, deploys)).toList(),
              followUps,
              restart());
      List<String> all = new ArrayList<>(faults);
      all.addAll(WiringCheck.faults(workflow));
      Map<String, String> deployments = new HashMap<>();
      for (DeployStage deploy : deploys) {
        String other = deployments.put(deploy.deployment(), deploy.name());
        if (other != null && !other.equals(deploy.name())) {
          all.add(other + " and " + deploy.name() + " give their deployments the same name.");
        }
      }
      if (!all.isEmpty()) {
        throw new WiringException(name, all);
      }
      return new Pipeline(workflow);
    }

    private static Workflow.Step introduce(Workflow.Step step, List<DeployStage> deploys) {
      return step.stage() instanceof UploadStage upload
          ? new Workflow.Step(upload.servedBy(deploys), step.options())
          : step;
    }

    /** The stages that start this pipeline's lasting deployments again, if it has any. */
    private Optional<Workflow> restart() {
      List<Workflow.Step> restarts = new ArrayList<>();
      for (Workflow.Step step : steps) {
        if (step.stage() instanceof DeployStage deploy
            && deploy.lifetime() == Lifetime.DEPLOYMENT) {
          Optional<Stage<?>> upload =
              steps.stream()
                  .<Stage<?>>map(Workflow.Step::stage)
                  .filter(stage -> deploy.needs().contains(stage.produces()))
                  .findFirst();
          restarts.add(new Workflow.Step(new RestartStage(deploy, upload), step.options()));
        }
      }
      return Optional.of(new Workflow(Workflow.RESTART, restarts, List.of()))
          .filter(unused -> !restarts.isEmpty());
    }

    private Builder at(String existing, IntConsumer change) {
      List<String> names = steps.stream().map(Workflow.Step::name).toList();
      if (names.contains(existing)) {
        change.accept(names.indexOf(existing));
      } else {
        faults.add("There is no stage named " + existing + " among " + names + ".");
      }
      return this;
    }
  }

  static Workflow.Step step(Stage<?> stage) {
    return new Workflow.Step(stage, stage.options());
  }
}
