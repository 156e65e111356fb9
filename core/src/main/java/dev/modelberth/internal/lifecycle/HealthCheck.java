package dev.modelberth.internal.lifecycle;

import static java.util.Objects.requireNonNull;

import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.Deployment;
import dev.modelberth.internal.Failures;
import dev.modelberth.internal.base.Threads;
import dev.modelberth.internal.lifecycle.MaintenancePass.Kind;
import dev.modelberth.internal.sharing.SharedServers;
import dev.modelberth.internal.stages.DeployStage;
import dev.modelberth.internal.stages.RestartStage;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.internal.RunState;
import dev.modelberth.pipeline.internal.Workflow;
import dev.modelberth.registry.internal.FactStore;
import dev.modelberth.registry.internal.LifecycleStore;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.SubmissionQuery;
import dev.modelberth.submission.SubmissionStatus;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Asks each deployed model whether it answers, and restarts those that don't. A restart removes
 * nothing, so a wrong "no" costs a healthy model nothing.
 */
public record HealthCheck(
    Releases releases,
    FactStore facts,
    LifecycleStore lifecycle,
    SharedServers shared,
    Clock clock) {
  private static final int PARALLEL_PROBES = 16;
  private static final int REJECTIONS_BEFORE_FAILING = 3;
  private static final Duration FIRST_PAUSE = Duration.ofSeconds(5);
  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(10);

  /** Restarts before this have no say in the next pause. */
  private static final Duration REMEMBERED = Duration.ofHours(1);

  private record Probe(
      StoredSubmission stored, Workflow pipeline, List<RunState> runs, Future<Boolean> answers) {}

  void run(MaintenancePass pass) throws InterruptedException {
    ExecutorService probes =
        Executors.newFixedThreadPool(PARALLEL_PROBES, work -> Threads.daemon("health", work));
    try {
      List<Probe> probed = new ArrayList<>();
      SubmissionQuery deployed =
          SubmissionQuery.all().withStatus(SubmissionStatus.DEPLOYED).withLimit(Integer.MAX_VALUE);
      for (StoredSubmission stored : releases.submissions().list(deployed)) {
        pass.attempt(stored.id(), () -> probe(stored, probes).ifPresent(probed::add));
      }
      probed.forEach(model -> pass.attempt(model.stored().id(), () -> judge(pass, model)));
    } finally {
      probes.shutdownNow();
      boolean unused = probes.awaitTermination(5, TimeUnit.SECONDS);
    }
  }

  /** Leaves alone a model that a run is measuring or restarting. */
  private Optional<Probe> probe(StoredSubmission stored, ExecutorService probes) {
    Optional<Workflow> pipeline =
        stored
            .pipeline()
            .flatMap(releases.workflows()::find)
            .filter(found -> found.restart().isPresent());
    if (pipeline.isEmpty()) {
      return Optional.empty();
    }
    List<RunState> runs = releases.journal().runsOf(stored.id());
    if (runs.stream().anyMatch(run -> !run.ended() && (run.attended() || isRestart(run)))) {
      return Optional.empty();
    }
    Workflow restart = pipeline.get().restart().orElseThrow();
    return Optional.of(
        new Probe(
            stored, pipeline.get(), runs, probes.submit(() -> answers(stored.id(), restart))));
  }

  private boolean answers(String id, Workflow restart) throws InterruptedException {
    for (RestartStage stage : restart.stages(RestartStage.class)) {
      DeployStage deploy = stage.deploy();
      Optional<Deployment> serving = facts.findInService(id, deploy.deploymentKey());
      Optional<Deployer> deployer =
          serving.flatMap(
              found -> deploy.reaching(found.ref(), engine -> shared.attaching(id, engine)));
      if (deployer.isPresent()
          && (hasMoved(id, deploy, serving.orElseThrow())
              || !deployer.get().isServing(serving.orElseThrow().ref()))) {
        return false;
      }
    }
    return true;
  }

  /** A redeploy can start a dead server at another address, and then fail in a later stage. */
  private boolean hasMoved(String id, DeployStage deploy, Deployment serving) {
    return facts
        .findLatest(id, deploy.deploymentKey())
        .filter(
            latest ->
                latest.ref().equals(serving.ref()) && !latest.endpoint().equals(serving.endpoint()))
        .isPresent();
  }

  private void judge(MaintenancePass pass, Probe model) throws InterruptedException {
    String id = model.stored().id();
    try {
      if (model.answers().get()) {
        return;
      }
    } catch (ExecutionException e) {
      throw new IllegalStateException(
          "could not find out whether it answers: "
              + Failures.describe(requireNonNull(e.getCause())),
          e);
    }
    List<RunState> restarts = restartsOfThisDeployment(model.runs());
    String lastCause = restarts.isEmpty() ? "" : restarts.get(restarts.size() - 1).cause();
    String problem =
        "it does not answer"
            + (lastCause.isEmpty() ? "" : ", and its last restart ended with " + lastCause);

    if (isHopeless(restarts) && !model.stored().isProtected() && !lifecycle.routed().contains(id)) {
      if (pass.preview()
          || releases
              .submissions()
              .move(
                  id,
                  Set.of(SubmissionStatus.DEPLOYED),
                  SubmissionStatus.FAILED,
                  true,
                  Maintenance.ACTOR,
                  problem)) {
        pass.windUp(releases, Kind.GAVE_UP, id, problem);
      }
    } else if (clock.instant().isBefore(nextTry(restarts))) {
      pass.report(Kind.FAILED, id, problem + ". The next restart is at " + nextTry(restarts));
    } else if (pass.preview()) {
      pass.report(Kind.RESTARTED, id, problem);
    } else {
      lifecycle
          .restart(model.runs().get(model.runs().size() - 1), model.pipeline())
          .ifPresent(
              runId -> {
                releases.engine().run(runId, model.pipeline());
                pass.report(Kind.RESTARTED, id, problem);
              });
    }
  }

  private static List<RunState> restartsOfThisDeployment(List<RunState> runs) {
    String serving =
        runs.stream()
            .filter(run -> run.parentId().isEmpty() && run.status() == RunStatus.SUCCEEDED)
            .reduce((older, newer) -> newer)
            .map(RunState::id)
            .orElse("");
    return runs.stream().filter(run -> isRestart(run) && run.parentId().equals(serving)).toList();
  }

  private static boolean isHopeless(List<RunState> restarts) {
    int from = restarts.size() - REJECTIONS_BEFORE_FAILING;
    return from >= 0
        && restarts.subList(from, restarts.size()).stream()
            .allMatch(run -> run.status() == RunStatus.REJECTED);
  }

  private Instant nextTry(List<RunState> restarts) {
    Instant forgotten = clock.instant().minus(REMEMBERED);
    long recent = restarts.stream().filter(run -> run.since().isAfter(forgotten)).count();
    if (recent == 0) {
      return Instant.MIN;
    }
    long millis =
        Math.min(FIRST_PAUSE.toMillis() << Math.min(recent - 1, 10), LONGEST_PAUSE.toMillis());
    return restarts.get(restarts.size() - 1).since().plusMillis(millis);
  }

  static boolean isRestart(RunState run) {
    return run.followUp().equals(Workflow.RESTART);
  }
}
