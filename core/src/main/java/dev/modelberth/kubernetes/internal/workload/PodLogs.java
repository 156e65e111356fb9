package dev.modelberth.kubernetes.internal.workload;

import dev.modelberth.kubernetes.JobListener;
import dev.modelberth.kubernetes.internal.client.ApiClient;
import dev.modelberth.kubernetes.internal.logs.ContainerLog;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings the logs of some pods to a listener, on the caller's thread. */
public final class PodLogs implements AutoCloseable {
  public static final int TAIL_LINES = 40;

  private static final Logger log = LoggerFactory.getLogger(PodLogs.class);
  private static final String INDEX = "batch.kubernetes.io/job-completion-index";

  private final ApiClient api;
  private final boolean severalPods;
  private final JobListener listener;
  private final Semaphore news = new Semaphore(0);
  private final Map<Source, ContainerLog> logs = new LinkedHashMap<>();
  private final Map<String, Deque<String>> tailsByPod = new HashMap<>();
  private final Deque<String> tail = new ArrayDeque<>();
  private String queuedReason = "";

  private record Source(String pod, String container) {}

  public PodLogs(ApiClient api, int pods, JobListener listener) {
    this.api = api;
    this.severalPods = pods > 1;
    this.listener = listener;
  }

  static int index(Pod pod) {
    return Integer.parseInt(pod.getMetadata().getAnnotations().getOrDefault(INDEX, "0"));
  }

  /** Opens the log of each container that has started, and reopens those that broke. */
  public void follow(List<Pod> pods) {
    for (Pod pod : pods) {
      for (ContainerStatus container : PodProblem.containers(pod)) {
        ContainerState state = container.getState();
        // Asked any earlier, the API server answers with an error or an empty log.
        if (state.getRunning() != null || state.getTerminated() != null) {
          Source source = new Source(pod.getMetadata().getName(), container.getName());
          int index = index(pod);
          logs.computeIfAbsent(source, s -> open(s, index)).follow(state.getTerminated() != null);
        }
      }
    }
    Set<String> present =
        pods.stream().map(p -> p.getMetadata().getName()).collect(Collectors.toSet());
    logs.forEach(
        (source, containerLog) -> {
          if (!present.contains(source.pod())) {
            containerLog.deliver();
            containerLog.close();
          }
        });
  }

  /** Hands over lines as they arrive, until the time is up. */
  public void deliverFor(Duration time) {
    long end = System.nanoTime() + time.toNanos();
    try {
      do {
        news.drainPermits();
        logs.values().forEach(ContainerLog::deliver);
      } while (end - System.nanoTime() > 0
          && news.tryAcquire(end - System.nanoTime(), TimeUnit.NANOSECONDS));
    } catch (InterruptedException e) {
      throw ApiClient.interrupted();
    }
  }

  /** Reads whatever is left. A log that can't be read never changes the Job's outcome. */
  public void finish() {
    logs.values().forEach(ContainerLog::wrapUp);
    while (!logs.values().stream().allMatch(ContainerLog::isDone)) {
      deliverFor(Duration.ofMillis(20));
      logs.values().forEach(ContainerLog::wrapUp);
    }
  }

  public void queued(String reason) {
    // A refusal names the pod that was tried, which is another every time.
    String gist = reason.replaceAll("pods \"[^\"]*\"", "");
    if (!gist.equals(queuedReason)) {
      queuedReason = gist;
      tell(() -> listener.onQueued(reason));
    }
  }

  public List<String> tail() {
    return List.copyOf(tail);
  }

  public List<String> tail(String pod) {
    return List.copyOf(tailsByPod.getOrDefault(pod, new ArrayDeque<>()));
  }

  @Override
  public void close() {
    logs.values().forEach(ContainerLog::close);
  }

  private ContainerLog open(Source source, int index) {
    Deque<String> podTail = tailsByPod.computeIfAbsent(source.pod(), pod -> new ArrayDeque<>());
    return new ContainerLog(
        api,
        source.pod(),
        source.container(),
        news::release,
        line -> {
          keep(podTail, line);
          keep(tail, severalPods ? "[" + index + "] " + line : line);
          tell(() -> listener.onLine(index, line));
        });
  }

  private static void keep(Deque<String> lines, String line) {
    if (lines.size() == TAIL_LINES) {
      lines.removeFirst();
    }
    lines.addLast(line);
  }

  public static void tell(Runnable call) {
    try {
      call.run();
    } catch (RuntimeException e) {
      log.warn("A listener threw, and was ignored", e);
    }
  }
}
