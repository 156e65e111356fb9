package dev.modelberth.kubernetes;

import static java.util.Objects.requireNonNull;

import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.Values;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;

/**
 * A stage that runs any container as a Job, such as a vendor's quantizer or an evaluation.
 *
 * <pre>{@code
 * JobStage scan = JobStage.of("scan", cluster, ContainerJob.builder("acme/scanner:3").build())
 *     .with((job, values) -> job.arguments(values.get(Stages.ARTIFACT).location()), Stages.ARTIFACT);
 * }</pre>
 *
 * <p>The pods' lines go to the run's listeners, and their tail is the stage's result. A resumed run
 * adopts its Job, and a cancelled one deletes it. Immutable.
 */
public final class JobStage implements Stage<JobResult> {
  private final StageJobs jobs;
  private final ContainerJob template;
  private final BiConsumer<ContainerJob.Builder, Values> perRun;
  private final Set<StageKey<?>> needs;
  private final StageKey<JobResult> result;

  private JobStage(
      StageJobs jobs,
      ContainerJob template,
      BiConsumer<ContainerJob.Builder, Values> perRun,
      Set<StageKey<?>> needs) {
    this.jobs = jobs;
    this.template = requireNonNull(template);
    this.perRun = requireNonNull(perRun);
    this.needs = needs;
    this.result = StageKey.of("job." + jobs.stage(), JobResult.class);
  }

  /** A stage whose Job is named after the submission and the stage. */
  public static JobStage of(String name, Cluster cluster, ContainerJob job) {
    return new JobStage(
        new StageJobs(requireNonNull(cluster), name), job, (builder, values) -> {}, Set.of());
  }

  /**
   * Returns this stage with a step that completes the Job for each run. A plan shows the Job
   * without it, as no stage has a result by then.
   *
   * @param needs the results of earlier stages that the step reads
   */
  public JobStage with(BiConsumer<ContainerJob.Builder, Values> perRun, StageKey<?>... needs) {
    Set<StageKey<?>> all = new HashSet<>(this.needs);
    all.addAll(List.of(needs));
    return new JobStage(jobs, template, this.perRun.andThen(perRun), Set.copyOf(all));
  }

  @Override
  public String name() {
    return jobs.stage();
  }

  @Override
  public Set<StageKey<?>> needs() {
    return needs;
  }

  @Override
  public StageKey<JobResult> produces() {
    return result;
  }

  @Override
  public String settings() {
    return template.image();
  }

  @Override
  public Map<String, Reclaimer> reclaimers() {
    return jobs.reclaimers();
  }

  @Override
  public void plan(PlanContext context) {
    jobs.plan(context, template);
  }

  @Override
  public JobResult run(StageContext context) {
    ContainerJob.Builder job = template.toBuilder();
    perRun.accept(job, context);
    return jobs.run(context, job.build(), (pod, line) -> false);
  }
}
