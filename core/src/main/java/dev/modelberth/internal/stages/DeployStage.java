package dev.modelberth.internal.stages;

import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.Deployment;
import dev.modelberth.deploy.DeploymentListener;
import dev.modelberth.deploy.DeploymentPlan;
import dev.modelberth.deploy.DeploymentRef;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.deploy.SharedBase;
import dev.modelberth.deploy.SharingDeployer;
import dev.modelberth.deploy.internal.Fingerprint;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.internal.Failures;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.Values;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.registry.DatabaseException;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import dev.modelberth.submission.Submission;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Serves the model with the first deployer that applies.
 *
 * @param shared present if an adapter may be attached to a shared base
 */
public record DeployStage(
    String name,
    StageKey<Artifact> artifact,
    StageKey<Endpoint> produces,
    String deployment,
    Lifetime lifetime,
    List<Deployer> deployers,
    Optional<SharedBase> shared)
    implements Stage<Endpoint> {
  private static final StageKey<Choice> CHOICE = StageKey.unstored("modelberth.deploy.choice");

  public DeployStage {
    if (!deployment.matches("([a-z][a-z0-9-]{0,19})?")) {
      throw new IllegalArgumentException(
          "'%s' can't name a deployment. Use up to 20 lower-case letters, digits and hyphens, starting with a letter."
              .formatted(deployment));
    }
    if (lifetime == Lifetime.STAGE
        || (lifetime == Lifetime.RUN && produces.equals(StageKeys.ENDPOINT))) {
      throw new IllegalArgumentException(
          "With the lifetime %s, the deployment of stage %s would be gone while %s is still used."
              .formatted(lifetime, name, produces));
    }
  }

  public DeployStage sharing(SharedBase options) {
    return new DeployStage(
        name, artifact, produces, deployment, lifetime, deployers, Optional.of(options));
  }

  @Override
  public Set<StageKey<?>> needs() {
    return deployers.stream().anyMatch(Deployer::needsArtifact) ? Set.of(artifact) : Set.of();
  }

  @Override
  public String settings() {
    String kinds = deployers.stream().map(Deployer::kind).collect(Collectors.joining(", "));
    return kinds
        + (deployment.isEmpty() ? "" : " as " + deployment)
        + (lifetime == Lifetime.RUN ? " for the run" : "")
        + (shared.isPresent() ? " on a shared base" : "");
  }

  @Override
  public Map<String, Reclaimer> reclaimers() {
    return DeploymentReclaimer.byKind(deployers);
  }

  /** A server that was slow to answer is asked again, and not removed first. */
  @Override
  public boolean adoptsItsResources() {
    return true;
  }

  @Override
  public void plan(PlanContext context) {
    DeploymentNames names = new DeploymentNames(this);
    DeploymentRequest usual = planned(context, names.usual(context));
    List<String> skipped = new ArrayList<>();
    Optional<SharedUpload> adapter = context.find(StageKeys.beside(artifact, SharedUpload.PLANNED));
    for (Deployer engine : deployers) {
      // The upload stage plans an adapter only where every engine can share.
      Optional<SharingDeployer> sharing = adapter.map(unused -> (SharingDeployer) engine);
      Deployer deployer = sharing.map(context.get(StageKeys.SERVING)::attaching).orElse(engine);
      DeploymentPlan plan = deployer.plan(usual);
      if (plan.skipReason().isEmpty()) {
        String fingerprint =
            Fingerprint.of(deployer, usual, plan)
                + adapter.map(it -> it.adapter().artifactId()).orElse("");
        // Checks on a llama-server with users would starve them, so a redeploy gets a new one.
        boolean mayAdopt = sharing.map(SharingDeployer::loadsWhileServing).orElse(true);
        String chosen = names.choose(context, fingerprint, mayAdopt);
        if (!chosen.equals(usual.name())) {
          plan = deployer.plan(planned(context, chosen));
        }
        context.publish(
            StageKeys.beside(produces, CHOICE), new Choice(deployer, skipped, chosen, fingerprint));
        skipped.forEach(reason -> context.note("skipped " + reason));
        adapter.ifPresent(
            it -> context.note("attached to a server of its base, which takes " + it.options()));
        plan.notes().forEach(context::note);
        for (int i = 0; i < plan.manifests().size(); i++) {
          context.manifest(
              deployer.kind() + (i == 0 ? "" : "-" + (i + 1)), plan.manifests().get(i));
        }
        if (produces.equals(StageKeys.ENDPOINT)) {
          lint(context);
        }
        return;
      }
      skipped.add(deployer.kind() + ": " + plan.skipReason().get());
    }
    throw context.skip(String.join("; ", skipped));
  }

  @Override
  public Endpoint run(StageContext context) throws InterruptedException {
    Choice choice = context.get(StageKeys.beside(produces, CHOICE));
    choice.skipped().forEach(reason -> context.log("skipped " + reason));
    context.attach(new DeploymentNames(this).fingerprintKey(), choice.fingerprint());
    return deploy(context, choice.deployer(), choice.name());
  }

  Endpoint deploy(StageContext context, Deployer deployer, String deploymentName)
      throws InterruptedException {
    DeploymentRequest.Builder builder = request(context, deploymentName);
    if (deployer.needsArtifact()) {
      Artifact uploaded = context.get(artifact);
      Optional<Artifact> base = context.find(StageKeys.beside(artifact, StageKeys.BASE));
      builder.artifact(
          base.orElse(uploaded), context.get(StageKeys.beside(artifact, StageKeys.STORE)));
      base.ifPresent(
          unused -> builder.sharedBase(shared.orElse(SharedBase.defaults()), List.of(uploaded)));
    }
    DeploymentRequest request = builder.build();
    DeploymentRef ref = deployer.locate(request);
    context.own(DeploymentReclaimer.resource(ref), lifetime);
    bindToHost(context, deployer, ref);

    Deployment served = deployer.deploy(request, new LogListener(context));
    context.attach(deploymentKey(), served);
    return served.endpoint();
  }

  /** Where the deployment is recorded, beside its endpoint. */
  public StageKey<Deployment> deploymentKey() {
    return StageKeys.beside(produces, StageKeys.DEPLOYMENT);
  }

  /**
   * The deployer that can act on a deployment from this host, if any can.
   *
   * @param attaching gives the deployer of an adapter on an engine's shared base
   */
  public Optional<Deployer> reaching(
      DeploymentRef ref, Function<SharingDeployer, Deployer> attaching) {
    return deployers.stream()
        .flatMap(
            deployer ->
                deployer instanceof SharingDeployer sharing
                    ? Stream.of(deployer, attaching.apply(sharing))
                    : Stream.of(deployer))
        .filter(deployer -> deployer.reaches(ref))
        .findFirst();
  }

  @Override
  public boolean isValid(Endpoint endpoint, Values values) throws InterruptedException {
    DeploymentRef ref = values.find(deploymentKey()).orElseThrow().ref();
    Optional<Deployer> deployer = reaching(ref, values.get(StageKeys.SERVING)::attaching);
    if (deployer.isEmpty() || !deployer.get().isServing(ref)) {
      return false;
    }
    bindToHost(values, deployer.get(), ref);
    return true;
  }

  private void bindToHost(Values values, Deployer deployer, DeploymentRef ref) {
    if (deployer.endsWithHost()) {
      values
          .get(StageKeys.SERVING)
          .stopWithHost(
              DeploymentReclaimer.resource(ref),
              new DeploymentReclaimer(List.of(deployer)),
              produces.equals(StageKeys.ENDPOINT));
    }
  }

  private DeploymentRequest planned(Values values, String deploymentName) {
    DeploymentRequest.Builder request = request(values, deploymentName);
    Optional<SharedUpload> adapter = values.find(StageKeys.beside(artifact, SharedUpload.PLANNED));
    adapter.ifPresent(it -> request.sharedBase(it.options(), List.of()));
    adapter
        .map(SharedUpload::base)
        .or(() -> values.find(StageKeys.beside(artifact, StageKeys.QUANTIZATION)))
        .ifPresent(
            planned -> {
              ArtifactStore store = values.get(StageKeys.beside(artifact, StageKeys.STORE));
              request
                  .format(planned.format())
                  .plannedArtifact(Artifacts.in(store).location(planned.artifactId()), store);
            });
    return request.build();
  }

  private DeploymentRequest.Builder request(Values values, String deploymentName) {
    Submission submission = values.get(StageKeys.SUBMISSION);
    return DeploymentRequest.builder(deploymentName)
        .owner(values.installation().id())
        .workFolder(values.installation().home())
        .model(
            values
                .find(StageKeys.beside(artifact, StageKeys.QUANTIZATION))
                .map(QuantizationPlan::model)
                .or(() -> values.find(StageKeys.beside(artifact, StageKeys.MODEL)))
                .orElse(null))
        .generation(submission.generation())
        .labels(submission.labels());
  }

  private static void lint(PlanContext context) {
    if (UploadStage.plansClassifier(context)) {
      return;
    }
    Submission submission = context.get(StageKeys.SUBMISSION);
    try {
      submission
          .formatter()
          .lint(context.get(StageKeys.TOKENIZER), submission.stopWords())
          .forEach(warning -> context.warn(warning.message()));
    } catch (DatabaseException e) {
      throw e;
    } catch (RuntimeException e) {
      // Deploying needs no tokenizer. A later stage that does will refuse.
      context.warn("The formatter was not checked against the model. " + Failures.describe(e));
    }
  }

  private record Choice(Deployer deployer, List<String> skipped, String name, String fingerprint) {}

  /** Passes a deployer's news on as the stage's log. */
  private record LogListener(StageContext context) implements DeploymentListener {
    @Override
    public void onPhase(Phase phase, String detail) {
      context.log(phase.name().toLowerCase(Locale.ROOT) + ": " + detail);
    }

    @Override
    public void onLog(String line) {
      context.log("| " + line);
    }
  }
}
