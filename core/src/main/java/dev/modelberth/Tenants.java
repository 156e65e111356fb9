package dev.modelberth;

import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.DeploymentRef;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.internal.Debt;
import dev.modelberth.registry.DatabaseException;
import dev.modelberth.submission.SubmissionStatus;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The deployments that end with this host, such as a llama-server that is not detached. */
final class Tenants implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Tenants.class);

  private final Host host;
  private final Map<DeploymentRef, Tenant> tenants = new ConcurrentHashMap<>();

  Tenants(Host host) {
    this.host = host;
  }

  /** Notes a deployment that is on record, and that this host has made or adopted. */
  void add(Deployer deployer, DeploymentRef ref) {
    if (deployer.endsWithHost()) {
      tenants.values().removeIf(tenant -> !runOf(tenant.ref()).equals(tenant.runId()));
      tenants.put(ref, new Tenant(deployer, ref, runOf(ref)));
    }
  }

  /** Stops them, and records that they no longer serve. A run that had not ended deploys again. */
  @Override
  public void close() {
    boolean interrupted = Thread.interrupted();
    for (Tenant tenant : tenants.values()) {
      try {
        if (isOurs(tenant)) {
          stop(tenant);
        }
      } catch (InterruptedException e) {
        interrupted = true;
      } catch (RuntimeException e) {
        LOG.warn("Could not stop {}, or record that it is stopped", tenant.ref().name(), e);
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void stop(Tenant tenant) throws InterruptedException {
    // Before any write, so that a database which is down leaves no process behind.
    tenant.deployer().stop(tenant.ref());
    String id = tenant.ref().name();
    if (host.registry()
        .submissions()
        .move(
            id,
            Set.of(SubmissionStatus.DEPLOYED),
            SubmissionStatus.INACTIVE,
            false,
            "host",
            "its server ended with the host that started it")) {
      host.engine().cleanUp(id);
    }
  }

  /** False if it is gone, or if another host has adopted it for the same run or a later one. */
  private boolean isOurs(Tenant tenant) {
    try {
      return runOf(tenant.ref()).equals(tenant.runId())
          && host.registry()
              .journal()
              .find(tenant.runId())
              .filter(run -> !run.ended() && run.attended())
              .isEmpty();
    } catch (DatabaseException e) {
      return true;
    }
  }

  /** The run that has the deployment on record, or an empty string. */
  private String runOf(DeploymentRef ref) {
    Resource resource = DeploymentReclaimer.resource(ref);
    return host.registry().journal().resourcesOf(ref.name()).stream()
        .filter(record -> record.resource().equals(resource))
        .map(Debt::runId)
        .findAny()
        .orElse("");
  }

  private record Tenant(Deployer deployer, DeploymentRef ref, String runId) {}
}
