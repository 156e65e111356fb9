package dev.modelberth.kubernetes;

import static dev.modelberth.kubernetes.internal.workload.OwnedObjects.SPEC_HASH;
import static dev.modelberth.kubernetes.internal.workload.OwnedObjects.annotation;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.kubernetes.internal.client.ApiClient;
import dev.modelberth.kubernetes.internal.client.ObjectNames;
import dev.modelberth.kubernetes.internal.client.PermissionCheck;
import dev.modelberth.kubernetes.internal.client.ResourceKind;
import dev.modelberth.kubernetes.internal.workload.JobWatch;
import dev.modelberth.kubernetes.internal.workload.OwnedObjects;
import java.util.List;

/**
 * Runs one owner's Jobs, with or without a pipeline. Thread-safe. Get it from {@link Cluster#jobs}.
 *
 * <p>A name such as {@code pony_v4-upload} is {@code pony-v4-upload} in the cluster. An interrupted
 * call throws {@link java.util.concurrent.CancellationException} and keeps the interrupt.
 */
public final class Jobs {
  private final ApiClient api;

  private final OwnedObjects objects;

  Jobs(ApiClient api, String owner) {
    this.api = api;

    this.objects = new OwnedObjects(api, ResourceKind.JOB, owner);
  }

  /**
   * Checks the credentials, namespace, permissions, name and manifest. Creates nothing.
   *
   * @throws ClusterSetupException with what to fix
   */
  public Manifest plan(String name, ContainerJob job) {
    Manifest manifest = render(name, job);
    PermissionCheck.forJobs(api);
    objects.validate(name, manifest.tree());
    return manifest;
  }

  /** As {@link #run(String, ContainerJob, JobListener)}, with nobody listening. */
  public JobResult run(String name, ContainerJob job) {
    return run(name, job, (pod, line) -> {});
  }

  /**
   * Runs a Job to its end. If the same Job is there already, running or finished, it is adopted and
   * its log is read from the start. A different Job of ours with that name is replaced.
   *
   * <p>A Job that fails is deleted, so that it holds no GPU. One that succeeds, or whose wait is
   * interrupted, stays until {@link #delete}, so that a restarted host does not run it twice.
   *
   * @throws WorkloadException if it fails
   * @throws ClusterSetupException if it is refused, or a stranger's Job has that name
   * @throws ClusterUnavailableException if the API server stays away for too long
   */
  public JobResult run(String name, ContainerJob job, JobListener listener) {
    Manifest manifest = render(name, job);
    JsonNode object = objects.createOrAdopt(name, manifest.tree());
    if (!annotation(object, SPEC_HASH).equals(annotation(manifest.tree(), SPEC_HASH))) {
      objects.delete(name);
      object = objects.createOrAdopt(name, manifest.tree());
    }
    try (JobWatch watch = new JobWatch(api, objects, name, object, listener)) {
      return watch.await(job.newWait());
    } catch (WorkloadException failure) {
      try {
        objects.delete(name);
      } catch (RuntimeException e) {
        failure.addSuppressed(e);
      }
      throw failure;
    }
  }

  /** Deletes our Job of that name, if there is one, and returns when its pods are gone. */
  public void delete(String name) {
    objects.delete(name);
  }

  /** The names of this owner's Jobs, as they were given to {@link #run}. */
  public List<String> list() {
    return objects.names();
  }

  private Manifest render(String name, ContainerJob job) {
    String objectName = ObjectNames.object(name);
    // A pod's host name is the Job's name and the pod's index.
    int allowed = ObjectNames.MAX_LENGTH - ("-" + (job.pods() - 1)).length();
    if (objectName.length() > allowed) {
      throw new ClusterSetupException(
          "The Job's name %s has %s characters, and Kubernetes allows it %s. Shorten it."
              .formatted(objectName, objectName.length(), allowed));
    }
    Manifest manifest = job.render(api.namespace(), objectName);
    objects.finish(
        name, manifest.tree(), () -> job.hook().accept(manifest), "/spec/template/metadata");
    return manifest;
  }
}
