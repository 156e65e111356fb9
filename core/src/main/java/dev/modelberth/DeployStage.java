package dev.modelberth;

import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.Deployment;
import dev.modelberth.deploy.DeploymentListener;
import dev.modelberth.deploy.DeploymentPlan;
import dev.modelberth.deploy.DeploymentRef;
import dev.modelberth.deploy.DeploymentRequest;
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
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import dev.modelberth.submission.Submission;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Serves the model with the first deployer that applies. */
record DeployStage(List<Deployer> deployers) implements Stage<Endpoint> {
  private static final StageKey<Choice> CHOICE = StageKey.unstored("modelberth.deploy.choice");

  @Override
  public String name() {
    return "deploy";
  }

  @Override
  public Set<StageKey<?>> needs() {
    return deployers.stream().anyMatch(Deployer::needsArtifact)
        ? Set.of(Stages.ARTIFACT)
        : Set.of();
  }

  @Override
  public StageKey<Endpoint> produces() {
    return Stages.ENDPOINT;
  }

  @Override
  public String settings() {
    return deployers.stream().map(Deployer::kind).collect(Collectors.joining(", "));
  }

  @Override
  public Map<String, Reclaimer> reclaimers() {
    return DeploymentReclaimer.byKind(deployers);
  }

  @Override
  public void plan(PlanContext context) {
    DeploymentRequest.Builder request = request(context);
    context
        .find(Stages.QUANTIZATION)
        .ifPresent(
            planned -> {
              ArtifactStore store = context.get(Stages.STORE);
              request
                  .format(planned.format())
                  .plannedArtifact(Artifacts.in(store).location(planned.artifactId()), store);
            });
    List<String> skipped = new ArrayList<>();
    for (Deployer deployer : deployers) {
      DeploymentPlan plan = deployer.plan(request.build());
      if (plan.skipReason().isEmpty()) {
        context.publish(CHOICE, new Choice(deployer, skipped));
        skipped.forEach(reason -> context.note("skipped " + reason));
        plan.notes().forEach(context::note);
        for (int i = 0; i < plan.manifests().size(); i++) {
          context.manifest(
              deployer.kind() + (i == 0 ? "" : "-" + (i + 1)), plan.manifests().get(i));
        }
        lint(context);
        return;
      }
      skipped.add(deployer.kind() + ": " + plan.skipReason().get());
    }
    throw context.skip(String.join("; ", skipped));
  }

  @Override
  public Endpoint run(StageContext context) throws InterruptedException {
    Choice choice = context.get(CHOICE);
    choice.skipped().forEach(reason -> context.log("skipped " + reason));
    Deployer deployer = choice.deployer();
    DeploymentRequest.Builder builder = request(context);
    if (deployer.needsArtifact()) {
      builder.artifact(context.get(Stages.ARTIFACT), context.get(Stages.STORE));
    }
    DeploymentRequest request = builder.build();
    DeploymentRef ref = deployer.locate(request);
    context.own(DeploymentReclaimer.resource(ref), Lifetime.DEPLOYMENT);
    context.get(Stages.HOST).tenants().add(deployer, ref);
    Deployment deployment = deployer.deploy(request, new Relay(context));
    context.attach(Stages.DEPLOYMENT, deployment);
    return deployment.endpoint();
  }

  @Override
  public boolean isValid(Endpoint endpoint, Values values) throws InterruptedException {
    DeploymentRef ref = values.find(Stages.DEPLOYMENT).orElseThrow().ref();
    for (Deployer deployer : deployers) {
      if (deployer.reaches(ref) && deployer.isServing(ref)) {
        values.get(Stages.HOST).tenants().add(deployer, ref);
        return true;
      }
    }
    return false;
  }

  private static DeploymentRequest.Builder request(Values values) {
    Submission submission = values.get(Stages.SUBMISSION);
    return DeploymentRequest.builder(values.submissionId())
        .owner(values.installation().id())
        .workFolder(values.installation().home())
        .model(values.find(Stages.QUANTIZATION).map(QuantizationPlan::model).orElse(null))
        .generation(submission.generation())
        .labels(submission.labels());
  }

  private static void lint(PlanContext context) {
    if (UploadStage.plansClassifier(context)) {
      return;
    }
    Submission submission = context.get(Stages.SUBMISSION);
    try {
      submission
          .formatter()
          .lint(context.get(Stages.TOKENIZER), submission.stopWords())
          .forEach(warning -> context.warn(warning.message()));
    } catch (DatabaseException e) {
      throw e;
    } catch (RuntimeException e) {
      // Deploying needs no tokenizer. A later stage that does will refuse.
      context.warn("The formatter was not checked against the model. " + Failures.describe(e));
    }
  }

  private record Choice(Deployer deployer, List<String> skipped) {}

  /** Passes a deployer's news on as the stage's log. */
  private record Relay(StageContext context) implements DeploymentListener {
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
