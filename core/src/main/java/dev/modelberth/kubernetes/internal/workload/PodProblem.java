package dev.modelberth.kubernetes.internal.workload;

import dev.modelberth.kubernetes.WorkloadException;
import dev.modelberth.kubernetes.WorkloadException.Reason;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Something that keeps pods from running, read from their status. */
public record PodProblem(Reason reason, Outlook outlook, String message) {
  /** From worst to best. */
  public enum Outlook {
    FINAL,
    /** Often clears by itself, like a registry that timed out. */
    PASSING,
    QUEUED
  }

  /** What registries say of an image that no retry will bring. */
  private static final Pattern NO_SUCH_IMAGE =
      Pattern.compile("(?i)not ?found|manifest unknown|denied|unauthorized|forbidden");

  public static PodProblem fatal(Reason reason, String message) {
    return new PodProblem(reason, Outlook.FINAL, message);
  }

  public WorkloadException toException(String subject, List<String> logTail) {
    String summary = subject + " failed: " + message.strip().replaceFirst("\\.?$", ".");
    return new WorkloadException(reason, summary, logTail);
  }

  /** The worst thing that keeps one of the pods from starting. */
  public static Optional<PodProblem> starting(List<Pod> pods) {
    return pods.stream()
        .filter(pod -> pod.getMetadata().getDeletionTimestamp() == null)
        .flatMap(
            pod ->
                Stream.concat(
                    unscheduled(pod), containers(pod).stream().flatMap(c -> waiting(c).stream())))
        .min(Comparator.comparing(PodProblem::outlook));
  }

  /** Reads a controller's report that the API server refused its pod. */
  public static PodProblem podRefused(String said) {
    if (said.contains("exceeded quota") || said.contains("status unknown for quota")) {
      return new PodProblem(Reason.QUOTA, Outlook.QUEUED, "the quota has no room: " + said);
    }
    boolean forGood = said.contains("is forbidden") || said.contains("is invalid");
    return new PodProblem(
        Reason.MISCONFIGURED,
        forGood ? Outlook.FINAL : Outlook.PASSING,
        "its pod was refused: " + said);
  }

  public static PodProblem exited(
      Pod pod, ContainerStatus container, ContainerStateTerminated end) {
    String who =
        "container %s of pod %s".formatted(container.getName(), pod.getMetadata().getName());
    if ("OOMKilled".equals(end.getReason())) {
      String remedy =
          container.getName().equals("storage-initializer")
              ? "Raise storageInitializer.memoryLimit in KServe's inferenceservice-config ConfigMap,"
                  + " or the limit in its ClusterStorageContainer. Both hold for the whole cluster."
              : "Raise its memory.";
      return fatal(Reason.OUT_OF_MEMORY, who + " ran out of memory (OOMKilled). " + remedy);
    }
    String detail = end.getMessage() == null ? "." : ": " + end.getMessage().strip();
    return fatal(Reason.CRASHED, who + " exited with code " + end.getExitCode() + detail);
  }

  /** Init containers first, as they run. */
  public static List<ContainerStatus> containers(Pod pod) {
    return Stream.concat(
            pod.getStatus().getInitContainerStatuses().stream(),
            pod.getStatus().getContainerStatuses().stream())
        .filter(container -> container.getState() != null)
        .toList();
  }

  private static Stream<PodProblem> unscheduled(Pod pod) {
    return pod.getStatus().getConditions().stream()
        .filter(c -> c.getType().equals("PodScheduled") && c.getStatus().equals("False"))
        .map(c -> "no node has room: " + Objects.requireNonNullElse(c.getMessage(), c.getReason()))
        .map(message -> new PodProblem(Reason.UNSCHEDULABLE, Outlook.QUEUED, message));
  }

  private static Optional<PodProblem> waiting(ContainerStatus container) {
    ContainerStateWaiting waiting = container.getState().getWaiting();
    if (waiting == null || waiting.getReason() == null) {
      return Optional.empty();
    }
    String said = Objects.requireNonNullElse(waiting.getMessage(), "");
    String detail = " (" + waiting.getReason() + "): " + said;
    String unpulled = "image " + container.getImage() + " can't be pulled" + detail;
    String unmade = "container " + container.getName() + " can't be created" + detail;
    return Optional.ofNullable(
        switch (waiting.getReason()) {
          case "InvalidImageName", "ErrImageNeverPull" -> fatal(Reason.IMAGE_PULL, unpulled);
          case "ErrImagePull", "ImagePullBackOff" ->
              new PodProblem(
                  Reason.IMAGE_PULL, finalIf(NO_SUCH_IMAGE.matcher(said).find()), unpulled);
          case "CreateContainerConfigError", "CreateContainerError" ->
              new PodProblem(Reason.MISCONFIGURED, finalIf(said.contains("not found")), unmade);
          default -> null;
        });
  }

  private static Outlook finalIf(boolean hopeless) {
    return hopeless ? Outlook.FINAL : Outlook.PASSING;
  }
}
