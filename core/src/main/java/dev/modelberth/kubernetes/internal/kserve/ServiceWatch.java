package dev.modelberth.kubernetes.internal.kserve;

import static dev.modelberth.kubernetes.internal.workload.OwnedObjects.SPEC_HASH;
import static dev.modelberth.kubernetes.internal.workload.OwnedObjects.annotation;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.deploy.DeploymentListener;
import dev.modelberth.deploy.DeploymentListener.Phase;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.deploy.internal.Readiness;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceException;
import dev.modelberth.kubernetes.ClusterSetupException;
import dev.modelberth.kubernetes.ClusterUnavailableException;
import dev.modelberth.kubernetes.JobListener;
import dev.modelberth.kubernetes.WorkloadException;
import dev.modelberth.kubernetes.WorkloadException.Reason;
import dev.modelberth.kubernetes.internal.client.ApiClient;
import dev.modelberth.kubernetes.internal.workload.OwnedObjects;
import dev.modelberth.kubernetes.internal.workload.PodLogs;
import dev.modelberth.kubernetes.internal.workload.PodProblem;
import dev.modelberth.kubernetes.internal.workload.PodProblem.Outlook;
import dev.modelberth.kubernetes.internal.workload.WorkloadDeadlines;
import io.fabric8.kubernetes.client.dsl.ContainerResource;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Follows one version of an InferenceService until it has answered a real request. */
public final class ServiceWatch implements AutoCloseable {
  /** A cold server compiles kernels for its first request. */
  public static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(90);

  private final ApiClient api;
  private final OwnedObjects services;
  private final ServiceAddress route;
  private final Readiness readiness;
  private final DeploymentRequest request;
  private final DeploymentListener listener;
  private final PodLogs logs;
  private @Nullable Phase phase;

  public ServiceWatch(
      ApiClient api,
      OwnedObjects services,
      ServiceAddress route,
      Readiness readiness,
      DeploymentRequest request,
      DeploymentListener listener) {
    this.api = api;
    this.services = services;
    this.route = route;
    this.readiness = readiness;
    this.request = request;
    this.listener = listener;
    this.logs =
        new PodLogs(
            api,
            1,
            new JobListener() {
              @Override
              public void onLine(int pod, String line) {
                listener.onLog(line);
              }

              @Override
              public void onQueued(String reason) {
                listener.onPhase(Phase.QUEUED, reason);
              }
            });
  }

  /**
   * Returns where the version with that hash answers.
   *
   * @param isNew whether the service has had no earlier version
   */
  public Endpoint await(String hash, boolean isNew, WorkloadDeadlines wait)
      throws InterruptedException {
    while (true) {
      JsonNode service = current(hash);
      Rollout rollout = new Rollout(api, service);
      Optional<Rollout.Crash> crash = rollout.crash();
      if (crash.isPresent()) {
        throw failure(crash.get());
      }
      Optional<Endpoint> endpoint = route.endpoint(service).filter(e -> rollout.isComplete());
      Optional<PodProblem> end;
      if (endpoint.isPresent()) {
        enter(Phase.CHECKING, "asking " + endpoint.get().url() + " for a first answer");
        Optional<InferenceException> failure = ask(endpoint.get());
        if (failure.isEmpty()) {
          return endpoint.get();
        }
        end =
            wait.giveUp(
                troubleOf(failure.get()),
                "it was not yet answering: " + failure.get().getMessage());
      } else {
        Optional<PodProblem> trouble = rollout.trouble(isNew);
        report(rollout, trouble);
        logs.follow(rollout.pods());
        end = wait.giveUp(trouble.orElse(null), rollout.state());
      }
      if (end.isPresent()) {
        logs.follow(rollout.pods());
        logs.finish();
        throw failure(end.get(), logs.tail());
      }
      logs.deliverFor(wait.pause());
    }
  }

  @Override
  public void close() {
    logs.close();
  }

  private JsonNode current(String hash) {
    JsonNode service =
        services
            .find(request.name())
            .filter(found -> !OwnedObjects.isLeaving(found))
            .orElseThrow(() -> takenAway("deleted"));
    if (annotation(service, ServiceTemplate.STOP).equals("true")) {
      throw takenAway("stopped");
    }
    if (!annotation(service, SPEC_HASH).equals(hash)) {
      throw takenAway("replaced");
    }
    return service;
  }

  private Optional<InferenceException> ask(Endpoint endpoint) throws InterruptedException {
    try {
      readiness.listed(endpoint, ANSWER_TIMEOUT);
      readiness.answer(
          endpoint, Readiness.isClassifier(request), request.generation().bestOf(), ANSWER_TIMEOUT);
      return Optional.empty();
    } catch (InferenceException e) {
      return Optional.of(e);
    }
  }

  private static @Nullable PodProblem troubleOf(InferenceException failure) {
    // A runtime that is probed by TCP counts as ready while it loads, and says 503 meanwhile.
    if (failure.reason() == InferenceException.Reason.OVERLOADED) {
      return null;
    }
    return new PodProblem(
        Reason.NO_ANSWER,
        failure.reason() == InferenceException.Reason.UNAUTHORIZED
            ? Outlook.FINAL
            : Outlook.PASSING,
        "its pods are ready, but it gives no answer. "
            + failure.getMessage()
            + " Check the deployer's inCluster, gateway and credential.");
  }

  private void report(Rollout rollout, Optional<PodProblem> trouble) {
    if (trouble.isPresent() && trouble.get().outlook() == Outlook.QUEUED) {
      phase = Phase.QUEUED;
      logs.queued(trouble.get().message());
    } else if (rollout.isFetching()) {
      enter(Phase.FETCHING, "fetching " + request.artifactLocation().orElse("the weights"));
    } else if (rollout.pods().stream().anyMatch(p -> "Running".equals(p.getStatus().getPhase()))) {
      enter(Phase.STARTING, "loading the model");
    }
  }

  private void enter(Phase next, String detail) {
    if (next != phase) {
      phase = next;
      PodLogs.tell(() -> listener.onPhase(next, detail));
    }
  }

  private WorkloadException failure(Rollout.Crash crash) {
    List<String> log = lastWords(crash);
    PodProblem exit = crash.trouble();
    PodProblem explained =
        RootCause.in(log)
            .map(cause -> PodProblem.fatal(exit.reason(), exit.message() + " Root cause: " + cause))
            .orElse(exit);
    return failure(
        explained, log.subList(Math.max(0, log.size() - PodLogs.TAIL_LINES), log.size()));
  }

  private List<String> lastWords(Rollout.Crash crash) {
    try {
      return api.call(
              "read a log",
              c -> {
                ContainerResource log =
                    c.pods()
                        .inNamespace(api.namespace())
                        .withName(crash.pod())
                        .inContainer(crash.container());
                return (crash.restarted() ? log.terminated() : log)
                    .tailingLines(RootCause.LINES_SEARCHED)
                    .withReadyWaitTimeout(0)
                    .getLog();
              })
          .lines()
          .toList();
    } catch (ClusterSetupException | ClusterUnavailableException unreadable) {
      return logs.tail(crash.pod());
    }
  }

  private WorkloadException takenAway(String how) {
    String message = "somebody " + how + " it before it was ready.";
    return failure(PodProblem.fatal(Reason.REMOVED, message), List.of());
  }

  private WorkloadException failure(PodProblem trouble, List<String> tail) {
    return trouble.toException(services.describe(request.name()), tail);
  }
}
