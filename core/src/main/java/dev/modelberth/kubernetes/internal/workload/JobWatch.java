package dev.modelberth.kubernetes.internal.workload;

import static dev.modelberth.kubernetes.internal.workload.OwnedObjects.condition;
import static dev.modelberth.kubernetes.internal.workload.OwnedObjects.holds;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.kubernetes.JobListener;
import dev.modelberth.kubernetes.JobResult;
import dev.modelberth.kubernetes.WorkloadException.Reason;
import dev.modelberth.kubernetes.internal.client.ApiClient;
import dev.modelberth.kubernetes.internal.client.ObjectNames;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Follows one Job to its end. The outcome comes from its status, never from the end of a log. */
public final class JobWatch implements AutoCloseable {
  private static final String JOB_UID = "batch.kubernetes.io/controller-uid";

  private final ApiClient api;
  private final OwnedObjects objects;
  private final String name;
  private final String uid;
  private final int completions;
  private final PodLogs logs;

  /** A failed Job's pods may be deleted before we see that it failed. */
  private @Nullable Crash lastCrash;

  private record Crash(String pod, String finishedAt, PodProblem trouble) {}

  public JobWatch(
      ApiClient api, OwnedObjects objects, String name, JsonNode job, JobListener listener) {
    this.api = api;
    this.objects = objects;
    this.name = name;
    this.uid = OwnedObjects.uid(job);
    this.completions = job.at("/spec/completions").asInt(1);
    this.logs = new PodLogs(api, completions, listener);
  }

  public JobResult await(WorkloadDeadlines wait) {
    while (true) {
      // The Job first: pods listed after it has ended are sure to have ended too.
      Optional<JsonNode> job = objects.find(name).filter(this::isStillThere);
      List<Pod> pods = api.pods(JOB_UID, uid);
      logs.follow(pods);
      if (job.isPresent() && holds(job.get(), "Complete")) {
        logs.finish();
        return new JobResult(ObjectNames.object(name), logs.tail());
      }
      noteCrashes(pods);
      PodProblem trouble = trouble(job, pods).orElse(null);
      String state =
          job.map(j -> j.at("/status/succeeded").asInt()).orElse(0) + " of " + completions;
      Optional<PodProblem> end = wait.giveUp(trouble, state + " pods had finished.");
      if (end.isPresent()) {
        logs.finish();
        boolean crashed = lastCrash != null && lastCrash.trouble().equals(end.get());
        List<String> tail = crashed && lastCrash != null ? logs.tail(lastCrash.pod()) : logs.tail();
        throw end.get().toException(objects.describe(name), tail);
      }
      if (trouble != null && trouble.outlook() == PodProblem.Outlook.QUEUED) {
        logs.queued(trouble.message());
      }
      logs.deliverFor(wait.pause());
    }
  }

  @Override
  public void close() {
    logs.close();
  }

  private boolean isStillThere(JsonNode job) {
    return OwnedObjects.uid(job).equals(uid) && !OwnedObjects.isLeaving(job);
  }

  private Optional<PodProblem> trouble(Optional<JsonNode> job, List<Pod> pods) {
    if (job.isEmpty()) {
      return Optional.of(
          PodProblem.fatal(Reason.REMOVED, "somebody deleted it before it finished."));
    }
    // A retry would only run out of the same memory.
    if (lastCrash != null && lastCrash.trouble().reason() == Reason.OUT_OF_MEMORY) {
      return Optional.of(lastCrash.trouble());
    }
    for (String type : List.of("Failed", "FailureTarget")) {
      if (holds(job.get(), type)) {
        return Optional.of(failure(condition(job.get(), type)));
      }
    }
    return PodProblem.starting(pods).or(() -> refusal(job.get(), pods));
  }

  private PodProblem failure(JsonNode condition) {
    String said = condition.path("message").asText();
    if (condition.path("reason").asText().equals("DeadlineExceeded")) {
      return PodProblem.fatal(Reason.DEADLINE, "the cluster ended it at its deadline: " + said);
    }
    return lastCrash != null ? lastCrash.trouble() : PodProblem.fatal(Reason.CRASHED, said);
  }

  private void noteCrashes(List<Pod> pods) {
    for (Pod pod : pods) {
      // A pod that is being deleted was killed because of another's failure.
      if (pod.getMetadata().getDeletionTimestamp() != null) {
        continue;
      }
      for (ContainerStatus container : PodProblem.containers(pod)) {
        ContainerStateTerminated end = container.getState().getTerminated();
        if (end == null || end.getExitCode() == 0) {
          continue;
        }
        String finishedAt = Objects.requireNonNullElse(end.getFinishedAt(), "");
        if (lastCrash == null || finishedAt.compareTo(lastCrash.finishedAt()) > 0) {
          lastCrash =
              new Crash(
                  pod.getMetadata().getName(), finishedAt, PodProblem.exited(pod, container, end));
        }
      }
    }
  }

  /** A Job whose pods are refused has no condition to say so, only events. */
  private Optional<PodProblem> refusal(JsonNode job, List<Pod> pods) {
    long made = pods.stream().map(PodLogs::index).distinct().count();
    int accountedFor = job.at("/status/succeeded").asInt() + job.at("/status/active").asInt();
    if (made >= completions || accountedFor >= completions) {
      return Optional.empty();
    }
    if (holds(job, "Suspended")) {
      return Optional.of(
          new PodProblem(Reason.QUOTA, PodProblem.Outlook.QUEUED, "it is suspended."));
    }
    List<Event> events =
        api.call(
            "list events",
            c ->
                c.v1()
                    .events()
                    .inNamespace(api.namespace())
                    .withField("involvedObject.uid", uid)
                    .withField("reason", "FailedCreate")
                    .list()
                    .getItems());
    return events.stream()
        .max(Comparator.comparing(e -> Objects.requireNonNullElse(e.getLastTimestamp(), "")))
        .map(event -> PodProblem.podRefused(event.getMessage()));
  }
}
