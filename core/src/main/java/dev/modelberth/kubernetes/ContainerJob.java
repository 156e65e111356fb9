package dev.modelberth.kubernetes;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.kubernetes.internal.Checks;
import dev.modelberth.kubernetes.internal.client.ResourceKind;
import dev.modelberth.kubernetes.internal.workload.PodResources;
import dev.modelberth.kubernetes.internal.workload.WorkloadDeadlines;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A container to run to completion, in one pod or several. Immutable.
 *
 * <p>The Job is always indexed: each pod finds its number, from 0, in {@code JOB_COMPLETION_INDEX}.
 * Commands, arguments and variables reach the container exactly as given.
 */
public final class ContainerJob {
  static final String CONTAINER = "main";

  /** Lets the cluster collect a finished Job whose host never came back. */
  private static final Duration KEEP_FINISHED = Duration.ofDays(7);

  private final Builder options;

  private ContainerJob(Builder options) {
    this.options = options;
  }

  public static Builder builder(String image) {
    return new Builder(Checks.word(image, "image"));
  }

  public Builder toBuilder() {
    return options.copy();
  }

  public String image() {
    return options.image;
  }

  public int pods() {
    return options.pods;
  }

  Consumer<Manifest> hook() {
    return options.hook;
  }

  WorkloadDeadlines newWait() {
    return new WorkloadDeadlines(options.deadline, options.queueDeadline);
  }

  Manifest render(String namespace, String name) {
    Manifest manifest = new Manifest(ResourceKind.JOB.newObject(namespace, name));
    ObjectNode spec = manifest.tree().putObject("spec");
    spec.put("completionMode", "Indexed")
        .put("completions", options.pods)
        .put("parallelism", options.pods)
        .put("backoffLimit", options.retries)
        // The host enforces each deadline. Their sum frees the GPUs if the host is gone.
        .put("activeDeadlineSeconds", options.deadline.plus(options.queueDeadline).toSeconds() + 1)
        .put("ttlSecondsAfterFinished", KEEP_FINISHED.toSeconds());
    writeFailurePolicy(spec.putObject("podFailurePolicy").putArray("rules"));
    ObjectNode pod = spec.withObject("/template/spec").put("restartPolicy", "Never");
    ObjectNode container = pod.putArray("containers").addObject();
    container.put("name", CONTAINER).put("image", options.image);
    PodResources.addWords(container, "command", options.command);
    PodResources.addWords(container, "args", options.arguments);
    for (String secret : options.secrets) {
      container.withArrayProperty("envFrom").addObject().putObject("secretRef").put("name", secret);
    }
    options.shape().writeTo(pod, container);
    if (options.gpu != null) {
      // PyTorch and NCCL need more than the 64 MiB of shared memory that a container gets.
      ObjectNode volume = pod.putArray("volumes").addObject().put("name", "shm");
      volume.putObject("emptyDir").put("medium", "Memory");
      container
          .putArray("volumeMounts")
          .addObject()
          .put("name", "shm")
          .put("mountPath", "/dev/shm");
    }
    return manifest;
  }

  /** With a policy, Kubernetes also lets a pod end before it starts the replacement. */
  private void writeFailurePolicy(ArrayNode rules) {
    ObjectNode evicted = rules.addObject().put("action", "Ignore");
    evicted
        .putArray("onPodConditions")
        .addObject()
        .put("type", "DisruptionTarget")
        .put("status", "True");
    if (options.finalExitCode != 0) {
      ObjectNode hopeless = rules.addObject().put("action", "FailJob").putObject("onExitCodes");
      hopeless.put("operator", "In").putArray("values").add(options.finalExitCode);
    }
  }

  /** Starts as one pod with one core and 1 GiB, no retries, and two hours to run. */
  public static final class Builder {
    private final String image;
    private final Map<String, String> env = new HashMap<>();
    private final Map<String, String> nodeSelector = new HashMap<>();
    private final List<String> secrets = new ArrayList<>();
    private List<String> command = List.of();
    private List<String> arguments = List.of();
    private String cpu = "1";
    private String memory = "1Gi";
    private @Nullable Gpu gpu;
    private int gpuCount;
    private int pods = 1;
    private int retries;
    private int finalExitCode;
    private Duration deadline = Duration.ofHours(2);
    private Duration queueDeadline = Duration.ofMinutes(30);
    private @Nullable String serviceAccount;
    private @Nullable String imagePullSecret;
    private Consumer<Manifest> hook = manifest -> {};

    private Builder(String image) {
      this.image = image;
    }

    /** Replaces the image's entry point. */
    public Builder command(String... command) {
      this.command = List.of(command);
      return this;
    }

    public Builder arguments(String... arguments) {
      this.arguments = List.of(arguments);
      return this;
    }

    /** A variable that whoever can read the Job can read. Credentials go in a {@link #secret}. */
    public Builder env(String name, String value) {
      env.put(Checks.word(name, "A variable's name"), Objects.requireNonNull(value));
      return this;
    }

    /** Gives the container each key of a Secret as a variable. The host never reads it. */
    public Builder secret(String name) {
      secrets.add(Checks.word(name, "secret"));
      return this;
    }

    /** Cores for each pod, such as {@code 4} or {@code 500m}: its request and its limit. */
    public Builder cpu(String cpu) {
      this.cpu = Checks.cpu(cpu);
      return this;
    }

    /** Memory for each pod, such as {@code 8Gi}: its request and its limit. */
    public Builder memory(String memory) {
      this.memory = Checks.memory(memory);
      return this;
    }

    /** GPUs for each pod, and a {@code /dev/shm} that counts as its memory. */
    public Builder gpus(Gpu kind, int count) {
      this.gpu = Objects.requireNonNull(kind);
      this.gpuCount = Checks.between(count, 1, 1024, "gpus");
      return this;
    }

    /** How many pods run side by side. Each must succeed. */
    public Builder pods(int pods) {
      this.pods = Checks.between(pods, 1, 256, "pods");
      return this;
    }

    /** How many failed pods are replaced in all. An evicted pod is always replaced. */
    public Builder retries(int retries) {
      this.retries = Checks.between(retries, 0, 100, "retries");
      return this;
    }

    /** An exit code that fails the Job at once, whatever retries are left. */
    public Builder noRetryOnExitCode(int code) {
      this.finalExitCode = Checks.between(code, 1, 255, "noRetryOnExitCode");
      return this;
    }

    /** How long it may take, time in the queue aside. */
    public Builder deadline(Duration deadline) {
      this.deadline = Checks.positive(deadline, "deadline");
      return this;
    }

    /** How long it may wait for a node or for quota. Thirty minutes by default. */
    public Builder queueDeadline(Duration deadline) {
      this.queueDeadline = Checks.positive(deadline, "queueDeadline");
      return this;
    }

    /** Runs only on nodes with this label. */
    public Builder nodeSelector(String label, String value) {
      nodeSelector.put(Checks.word(label, "nodeSelector"), Objects.requireNonNull(value));
      return this;
    }

    public Builder serviceAccount(String name) {
      this.serviceAccount = Checks.word(name, "serviceAccount");
      return this;
    }

    public Builder imagePullSecret(String name) {
      this.imagePullSecret = Checks.word(name, "imagePullSecret");
      return this;
    }

    /** Edits the Job's manifest, after earlier hooks. It must make the same edit every time. */
    public Builder edit(Consumer<Manifest> hook) {
      this.hook = this.hook.andThen(hook);
      return this;
    }

    public ContainerJob build() {
      return new ContainerJob(copy());
    }

    private PodResources shape() {
      return new PodResources(
          cpu, memory, gpu, gpuCount, nodeSelector, env, serviceAccount, imagePullSecret);
    }

    private Builder copy() {
      Builder copy = new Builder(image);
      copy.env.putAll(env);
      copy.nodeSelector.putAll(nodeSelector);
      copy.secrets.addAll(secrets);
      copy.command = command;
      copy.arguments = arguments;
      copy.cpu = cpu;
      copy.memory = memory;
      copy.gpu = gpu;
      copy.gpuCount = gpuCount;
      copy.pods = pods;
      copy.retries = retries;
      copy.finalExitCode = finalExitCode;
      copy.deadline = deadline;
      copy.queueDeadline = queueDeadline;
      copy.serviceAccount = serviceAccount;
      copy.imagePullSecret = imagePullSecret;
      copy.hook = hook;
      return copy;
    }
  }
}
