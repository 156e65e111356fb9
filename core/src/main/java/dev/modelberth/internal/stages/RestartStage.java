package dev.modelberth.internal.stages;

import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.Deployment;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceException;
import dev.modelberth.internal.Failures;
import dev.modelberth.kubernetes.ClusterSetupException;
import dev.modelberth.kubernetes.ClusterUnavailableException;
import dev.modelberth.kubernetes.WorkloadException;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.registry.DatabaseException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.EnumSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.stream.Stream;

/**
 * Deploys what a passed run deployed, again and under the same name, with no need of the model's
 * source. It is rejected if the model can't come up, and fails if that could not be found out.
 *
 * @param upload the stage that made the artifact, and so knows its store
 */
public record RestartStage(DeployStage deploy, Optional<Stage<?>> upload)
    implements Stage<Endpoint> {
  private static final Set<WorkloadException.Reason> NOT_THE_MODELS_FAULT =
      EnumSet.of(
          WorkloadException.Reason.NO_ANSWER,
          WorkloadException.Reason.UNSCHEDULABLE,
          WorkloadException.Reason.QUOTA);

  @Override
  public String name() {
    return deploy.name();
  }

  @Override
  public Set<StageKey<?>> needs() {
    return deploy.needs();
  }

  @Override
  public StageKey<Endpoint> produces() {
    return deploy.produces();
  }

  @Override
  public Map<String, Reclaimer> reclaimers() {
    return deploy.reclaimers();
  }

  @Override
  public void plan(PlanContext context) throws Exception {
    if (upload.orElse(null) instanceof UploadStage builtIn) {
      context.publish(StageKeys.beside(builtIn.produces(), StageKeys.STORE), builtIn.store());
    } else if (upload.isPresent()) {
      upload.get().plan(context);
    }
  }

  @Override
  public Endpoint run(StageContext context) throws InterruptedException {
    Deployment before =
        context.find(deploy.deploymentKey()).orElseThrow(() -> context.skip("it deployed nothing"));
    Deployer deployer =
        deploy
            .reaching(before.ref(), context.get(StageKeys.SERVING)::attaching)
            .orElseThrow(() -> context.skip("this host can't reach it"));
    try {
      return deploy.deploy(context, deployer, before.ref().name());
    } catch (RuntimeException e) {
      if (Stream.<Throwable>iterate(e, Objects::nonNull, Throwable::getCause)
          .anyMatch(RestartStage::isOutage)) {
        throw e;
      }
      context.reject(Failures.describe(e));
      return before.endpoint();
    }
  }

  private static boolean isOutage(Throwable failure) {
    return (failure instanceof IOException && !(failure instanceof FileSystemException))
        || (failure instanceof WorkloadException pods
            && NOT_THE_MODELS_FAULT.contains(pods.reason()))
        || (failure instanceof InferenceException call
            && (call.isTransient() || call.reason() == InferenceException.Reason.UNAUTHORIZED))
        || failure instanceof ClusterSetupException
        || failure instanceof ClusterUnavailableException
        || failure instanceof DatabaseException
        || failure instanceof CancellationException;
  }
}
