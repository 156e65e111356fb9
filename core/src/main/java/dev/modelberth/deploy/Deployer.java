package dev.modelberth.deploy;

import dev.modelberth.source.ModelInfo;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Serves models somewhere: on this machine, on a cluster, or on a server that already runs.
 *
 * <p>A caller first records the {@link #locate reference} and then {@link #deploy deploys}, so that
 * whatever a crash leaves can be found. A deployer is thread-safe. It labels what it creates with
 * the request's owner, and never changes anything that lacks the label.
 */
public interface Deployer extends AutoCloseable {
  /** A stable name for this type of deployer, such as {@code llama-cpp}. */
  String kind();

  /** False if the model is served from weights that it does not get from us. */
  default boolean needsArtifact() {
    return true;
  }

  /** Whether its deployments are to be {@link #stop stopped} when the host that made them ends. */
  default boolean endsWithHost() {
    return false;
  }

  /** What the hardware chosen for this model asks of its weights; empty for nothing special. */
  default Optional<WeightNeeds> needs(ModelInfo model) {
    return Optional.empty();
  }

  /**
   * Says what {@link #deploy} would do, and changes nothing. The request may have no artifact yet.
   *
   * @throws DeploymentRefusedException if the deployment could never work, with what to fix
   */
  DeploymentPlan plan(DeploymentRequest request);

  /** Where the deployment is or will be. Creates nothing, and is the same at every call. */
  DeploymentRef locate(DeploymentRequest request);

  /**
   * Serves the model, and returns once it has answered a real request. Idempotent: it adopts what
   * an earlier call created, even in another process, and starts a stopped deployment again.
   *
   * @throws DeploymentFailedException as soon as it is plain that the model will not come up
   */
  Deployment deploy(DeploymentRequest request, DeploymentListener listener)
      throws InterruptedException;

  /** Whether the deployment answers now. Throws where it can't tell. */
  boolean isServing(DeploymentRef ref) throws InterruptedException;

  /** Frees the hardware and keeps the definition. Idempotent. */
  void stop(DeploymentRef ref) throws InterruptedException;

  /** Removes the deployment, and returns when it is gone. Idempotent. */
  void teardown(DeploymentRef ref) throws InterruptedException;

  /**
   * Whether this deployer can act on the reference. One that it can't, such as a process on another
   * machine, is not gone: acting on it throws {@link DeploymentOutOfReachException}.
   */
  default boolean reaches(DeploymentRef ref) {
    return ref.kind().equals(kind());
  }

  /**
   * The owner's deployments within reach, stopped ones included, as {@link #locate} gave them.
   * Throws rather than list only some.
   */
  List<DeploymentRef> list(String owner, Path workFolder);

  /** Releases what this deployer holds in this process. */
  @Override
  default void close() {}
}
