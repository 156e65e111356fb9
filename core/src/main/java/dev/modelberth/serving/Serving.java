package dev.modelberth.serving;

import dev.modelberth.chat.ModelChat;
import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.Deployment;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.deploy.SharingDeployer;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.route.Routes;
import dev.modelberth.score.Classifier;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * What a host lends to the stages of one submission, as {@code Stages.SERVING}. The built-in stages
 * have nothing more. Thread-safe.
 */
public interface Serving {
  /** Where the host reads models from. Don't close it. */
  ModelSource source();

  /** Finds the secrets that endpoints name. */
  Credentials credentials();

  /**
   * Opens a chat at any endpoint of this submission, as users would have it. The caller closes it.
   */
  ModelChat openChat(Endpoint endpoint);

  /**
   * Opens a client for a deployed classifier. The caller closes it.
   *
   * @return empty if no submission has that id
   */
  Optional<Classifier> openClassifier(String submissionId);

  /**
   * During a redeploy, the result under that key of the deployment that still serves users. Empty
   * if the submission is not in service.
   */
  <T> Optional<T> inService(StageKey<T> key);

  /**
   * The routes, as this run changes them. It may route to its own submission while that is pending.
   * It then holds the route until it ends, and unless it succeeds, its submission leaves the route
   * again.
   */
  default Routes routes(StageContext context) {
    throw new UnsupportedOperationException("This host lends no routes.");
  }

  /** Stores a classifier's small files with the stage's result, so that any host can call it. */
  void keepClassifier(StageContext context, Artifact artifact, ArtifactStore store);

  /**
   * Has a resource that the run {@linkplain StageContext#own owns} stopped when this host closes,
   * unless another host has adopted it by then.
   *
   * @param servesUsers whether the submission is then deactivated
   */
  void stopWithHost(Resource resource, Reclaimer reclaimer, boolean servesUsers);

  /**
   * A deployer that attaches this submission's adapter to a shared server of the engine. Its
   * request has the base as its artifact, and the adapter as its {@linkplain
   * DeploymentRequest#adapters one}.
   */
  Deployer attaching(SharingDeployer engine);

  /** How many other submissions share a deployment's base. Empty if it has a server of its own. */
  OptionalInt neighbours(Deployment deployment);

  /** Whether the host has asked for this submission to be merged and deployed alone. */
  boolean hasGraduated();
}
