package dev.modelberth.kubernetes.internal.kserve;

import static dev.modelberth.kubernetes.internal.workload.OwnedObjects.SPEC_HASH;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.kubernetes.WorkloadException.Reason;
import dev.modelberth.kubernetes.internal.client.ApiClient;
import dev.modelberth.kubernetes.internal.workload.OwnedObjects;
import dev.modelberth.kubernetes.internal.workload.PodProblem;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentStatus;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * One look at how far one version of an InferenceService has come.
 *
 * <p>KServe's Ready alone proves little. It stays true for the old pods during an update, and it
 * reads an image that can't be pulled as a slow start. So this finds the Deployment and the pods
 * that carry this version's hash, and judges by them.
 */
public final class Rollout {
  /** A container that failed. If it has been restarted, its words are in the previous log. */
  record Crash(String pod, String container, boolean restarted, PodProblem trouble) {}

  private final JsonNode service;
  private final Optional<Deployment> deployment;
  private final List<Pod> pods;
  private final List<Pod> lostPods;
  private final boolean olderPodsRemain;

  Rollout(ApiClient api, JsonNode service) {
    this.service = service;
    String name = service.at("/metadata/name").asText();
    this.deployment =
        api
            .call(
                "list deployments",
                c ->
                    c.apps()
                        .deployments()
                        .inNamespace(api.namespace())
                        .withLabel(ServiceTemplate.POD_LABEL, name)
                        .list()
                        .getItems())
            .stream()
            .filter(found -> isCurrent(found.getSpec().getTemplate().getMetadata()))
            .filter(found -> isPredictor(found.getMetadata()))
            .findFirst();
    List<Pod> all =
        api.pods(ServiceTemplate.POD_LABEL, name).stream()
            .filter(pod -> isPredictor(pod.getMetadata()))
            .toList();
    List<Pod> current =
        all.stream()
            .filter(pod -> isCurrent(pod.getMetadata()))
            .filter(pod -> pod.getMetadata().getDeletionTimestamp() == null)
            .toList();
    this.pods = current.stream().filter(pod -> !hasEnded(pod)).toList();
    this.lostPods = current.stream().filter(Rollout::hasEnded).toList();
    this.olderPodsRemain = all.stream().anyMatch(p -> !isCurrent(p.getMetadata()) && !hasEnded(p));
  }

  public static boolean hasEnded(Pod pod) {
    return List.of("Failed", "Succeeded").contains(String.valueOf(pod.getStatus().getPhase()));
  }

  /** This version's live pods. */
  public List<Pod> pods() {
    return pods;
  }

  /** Whether this version's pods, and no others, are behind the service's address. */
  boolean isComplete() {
    return podsAreReady() && OwnedObjects.holds(service, "Ready");
  }

  private boolean podsAreReady() {
    if (deployment.isEmpty() || olderPodsRemain) {
      return false;
    }
    DeploymentStatus status = deployment.get().getStatus();
    int wanted = Objects.requireNonNullElse(deployment.get().getSpec().getReplicas(), 1);
    return Objects.equals(
            status.getObservedGeneration(), deployment.get().getMetadata().getGeneration())
        && Objects.equals(status.getReplicas(), wanted)
        && Objects.equals(status.getUpdatedReplicas(), wanted)
        && Objects.equals(status.getAvailableReplicas(), wanted);
  }

  boolean isFetching() {
    return pods.stream()
        .flatMap(pod -> pod.getStatus().getInitContainerStatuses().stream())
        .anyMatch(
            init -> !Boolean.TRUE.equals(init.getReady()) && init.getState().getRunning() != null);
  }

  /** What is still awaited. */
  String state() {
    if (deployment.isEmpty()) {
      return "KServe had made no Deployment for it. Is KServe's controller running?";
    }
    if (isFetching()) {
      return "it was fetching the weights.";
    }
    if (pods.isEmpty() || olderPodsRemain) {
      return pods.isEmpty() ? "it had no pod." : "the previous version's pods were still there.";
    }
    return "its server was starting.";
  }

  Optional<Crash> crash() {
    return pods.stream()
        .flatMap(pod -> PodProblem.containers(pod).stream().flatMap(c -> crash(pod, c).stream()))
        .findFirst();
  }

  /**
   * What is in the way, crashes aside.
   *
   * @param statusIsFresh false if the service's status may still describe an earlier version
   */
  public Optional<PodProblem> trouble(boolean statusIsFresh) {
    if (deployment.isEmpty()) {
      return refusedByKServe(statusIsFresh);
    }
    if (podsAreReady()) {
      JsonNode ready = OwnedObjects.condition(service, "Ready");
      String message =
          "its pods are ready, but KServe has given it no route. Check KServe's ingress. %s %s"
              .formatted(ready.path("reason").asText(), ready.path("message").asText());
      return Optional.of(new PodProblem(Reason.NO_ANSWER, PodProblem.Outlook.PASSING, message));
    }
    // One lost pod is bad luck. Weights that don't fit a node's disk get every pod evicted.
    if (lostPods.size() > 2 * Math.max(1, pods.size())) {
      String why = lostPods.get(lostPods.size() - 1).getStatus().getMessage();
      return Optional.of(PodProblem.fatal(Reason.CRASHED, "its pods keep being lost: " + why));
    }
    return PodProblem.starting(pods)
        .or(
            () ->
                deployment.get().getStatus().getConditions().stream()
                    .filter(
                        c -> c.getType().equals("ReplicaFailure") && c.getStatus().equals("True"))
                    .findFirst()
                    .map(condition -> PodProblem.podRefused(condition.getMessage())));
  }

  private Optional<PodProblem> refusedByKServe(boolean statusIsFresh) {
    JsonNode model = service.at("/status/modelStatus");
    if (model.path("transitionStatus").asText().equals("InvalidSpec")) {
      JsonNode failure = model.path("lastFailureInfo");
      return Optional.of(
          new PodProblem(
              Reason.MISCONFIGURED,
              statusIsFresh ? PodProblem.Outlook.FINAL : PodProblem.Outlook.PASSING,
              "KServe refuses it (%s): %s. Check the placement's engine and runtime."
                  .formatted(failure.path("reason").asText(), failure.path("message").asText())));
    }
    return Optional.of(OwnedObjects.condition(service, "PredictorReady"))
        .filter(condition -> condition.path("reason").asText().equals("ReconcileFailed"))
        .map(condition -> "KServe can't set it up: " + condition.path("message").asText())
        .map(message -> new PodProblem(Reason.MISCONFIGURED, PodProblem.Outlook.PASSING, message));
  }

  private static Optional<Crash> crash(Pod pod, ContainerStatus container) {
    ContainerStateTerminated end = container.getState().getTerminated();
    boolean restarted = end == null;
    if (restarted && container.getLastState() != null) {
      end = container.getLastState().getTerminated();
    }
    boolean initDone =
        end != null
            && end.getExitCode() == 0
            && pod.getStatus().getInitContainerStatuses().contains(container);
    if (end == null || initDone || Boolean.TRUE.equals(container.getReady())) {
      return Optional.empty();
    }
    return Optional.of(
        new Crash(
            pod.getMetadata().getName(),
            container.getName(),
            restarted,
            PodProblem.exited(pod, container, end)));
  }

  private boolean isCurrent(ObjectMeta pod) {
    return OwnedObjects.annotation(service, SPEC_HASH).equals(pod.getAnnotations().get(SPEC_HASH));
  }

  /** A hook may have added a transformer, whose pods carry the service's label too. */
  private static boolean isPredictor(ObjectMeta object) {
    return object.getLabels().getOrDefault("component", "predictor").equals("predictor");
  }
}
