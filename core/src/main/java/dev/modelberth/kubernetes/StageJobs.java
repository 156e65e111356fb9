package dev.modelberth.kubernetes;

import static java.util.Objects.requireNonNull;

import dev.modelberth.kubernetes.internal.client.ObjectNames;
import dev.modelberth.pipeline.Installation;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.Values;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;

/**
 * Runs the Jobs of one stage, each journalled before it exists. A resumed run finds its Job by name
 * and adopts it, and the Job is deleted when the stage ends, however it ends.
 */
record StageJobs(Cluster cluster, String stage) implements Reclaimer {
  private static final String OWNER = "owner";

  Manifest plan(PlanContext context, ContainerJob job) {
    Manifest manifest = jobs(context).plan(name(context), job);
    String pods = job.pods() == 1 ? "1 pod" : job.pods() + " pods";
    context.note(
        "Job %s/%s, in %s of %s"
            .formatted(cluster.namespace(), manifest.name(), pods, job.image()));
    context.manifest("job", manifest.toYaml());
    return manifest;
  }

  /**
   * Runs the Job, and gives its lines to the stage's log.
   *
   * @param takes sees each pod's index and line first, and returns true to keep it out of the log
   */
  JobResult run(StageContext context, ContainerJob job, BiPredicate<Integer, String> takes) {
    context.own(resource(context.installation(), name(context)), Lifetime.STAGE);
    JobListener relay =
        new JobListener() {
          @Override
          public void onLine(int pod, String line) {
            if (!takes.test(pod, line)) {
              context.log((job.pods() == 1 ? "| " : pod + "| ") + line);
            }
          }

          @Override
          public void onQueued(String reason) {
            context.log("queued: " + reason);
          }
        };
    return jobs(context).run(name(context), job, relay);
  }

  Map<String, Reclaimer> reclaimers() {
    return Map.of(kind(), this);
  }

  @Override
  public void reclaim(Resource resource) {
    cluster.jobs(requireNonNull(resource.data().get(OWNER))).delete(resource.name());
  }

  @Override
  public List<Resource> existing(Installation installation) {
    return cluster.jobs(installation.id()).list().stream()
        .map(name -> resource(installation, name))
        .toList();
  }

  /** It holds the place, so that a Job is never looked for in another cluster and found "gone". */
  private String kind() {
    return "job." + cluster.namespace() + "." + ObjectNames.hash(cluster.name()).substring(0, 6);
  }

  private Resource resource(Installation installation, String name) {
    return new Resource(kind(), name, Map.of(OWNER, installation.id()));
  }

  private Jobs jobs(Values values) {
    return cluster.jobs(values.installation().id());
  }

  private String name(Values values) {
    return values.submissionId() + "-" + stage;
  }
}
