package dev.modelberth;

import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.DeploymentRef;
import dev.modelberth.registry.DatabaseException;
import dev.modelberth.registry.internal.Registry;
import dev.modelberth.submission.SubmissionStatus;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The deployments that end with this host, such as a llama-server that is not detached. */
final class Tenants implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Tenants.class);

  private final Registry registry;
  private final Map<DeploymentRef, Deployer> deployments = new ConcurrentHashMap<>();

  Tenants(Registry registry) {
    this.registry = registry;
  }

  void add(Deployer deployer, DeploymentRef ref) {
    if (deployer.endsWithHost()) {
      deployments.put(ref, deployer);
    }
  }

  /** Stops them, and records that they no longer serve. A run that had not ended deploys again. */
  @Override
  public void close() {
    boolean interrupted = Thread.interrupted();
    for (Map.Entry<DeploymentRef, Deployer> tenant : deployments.entrySet()) {
      String id = tenant.getKey().name();
      try {
        if (isOurs(id)) {
          tenant.getValue().stop(tenant.getKey());
          registry
              .submissions()
              .move(
                  id,
                  Set.of(SubmissionStatus.DEPLOYED),
                  SubmissionStatus.INACTIVE,
                  false,
                  "host",
                  "its server ended with the host that started it");
        }
      } catch (InterruptedException e) {
        interrupted = true;
      } catch (RuntimeException e) {
        LOG.warn("Could not stop {}, or record that it is stopped", id, e);
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** False if it is gone already, or if another host has taken its run over and adopted it. */
  private boolean isOurs(String id) {
    try {
      return !registry.journal().resourcesOf(id).isEmpty()
          && registry.journal().runsOf(id).stream()
              .noneMatch(run -> run.parentId().isEmpty() && !run.ended() && run.attended());
    } catch (DatabaseException e) {
      return true;
    }
  }
}
