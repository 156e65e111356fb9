package dev.modelberth.kubernetes.internal.workload;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.kubernetes.Gpu;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What a Job's pods and a model's pods ask of a node alike, and how that is written. */
public record PodResources(
    String cpu,
    String memory,
    @Nullable Gpu gpu,
    int gpuCount,
    Map<String, String> nodeSelector,
    Map<String, String> env,
    @Nullable String serviceAccount,
    @Nullable String imagePullSecret) {

  public PodResources {
    // Sorted, so that the manifest and its hash are the same in every JVM.
    nodeSelector = Collections.unmodifiableMap(new TreeMap<>(nodeSelector));
    env = Collections.unmodifiableMap(new TreeMap<>(env));
  }

  public PodResources runAs(@Nullable String account, @Nullable String pullSecret) {
    return new PodResources(cpu, memory, gpu, gpuCount, nodeSelector, env, account, pullSecret);
  }

  public void writeTo(ObjectNode pod, ObjectNode container) {
    env.forEach((name, value) -> addEnv(container, name, value));
    ObjectNode resources = container.putObject("resources");
    for (String side : List.of("requests", "limits")) {
      ObjectNode amounts = resources.putObject(side).put("cpu", cpu).put("memory", memory);
      if (gpu != null) {
        amounts.put(gpu.resource(), Integer.toString(gpuCount));
      }
    }
    nodeSelector.forEach((key, value) -> pod.withObjectProperty("nodeSelector").put(key, value));
    if (gpu != null) {
      pod.putArray("tolerations")
          .addObject()
          .put("key", gpu.resource())
          .put("operator", "Exists")
          .put("effect", "NoSchedule");
    }
    if (serviceAccount != null) {
      pod.put("serviceAccountName", serviceAccount);
    }
    if (imagePullSecret != null) {
      pod.putArray("imagePullSecrets").addObject().put("name", imagePullSecret);
    }
    // A pod that runs a stranger's weights has no business with the API server.
    pod.put("automountServiceAccountToken", false);
  }

  public static void addEnv(ObjectNode container, String name, String value) {
    container.withArrayProperty("env").addObject().put("name", name).put("value", literal(value));
  }

  public static void addWords(ObjectNode container, String field, List<String> words) {
    words.forEach(word -> container.withArrayProperty(field).add(literal(word)));
  }

  /**
   * The kubelet would expand {@code $(NAME)}, a Secret's variables included, and halve {@code $$}.
   */
  private static String literal(String text) {
    return text.replace("$", "$$");
  }
}
