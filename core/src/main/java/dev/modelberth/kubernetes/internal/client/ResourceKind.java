package dev.modelberth.kubernetes.internal.client;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.Json;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;

/** A kind of namespaced object that we create. */
public record ResourceKind(String group, String version, String name, String plural) {
  public static final ResourceKind JOB = new ResourceKind("batch", "v1", "Job", "jobs");
  public static final ResourceKind INFERENCE_SERVICE =
      new ResourceKind("serving.kserve.io", "v1beta1", "InferenceService", "inferenceservices");

  String apiVersion() {
    return group + "/" + version;
  }

  public String path(String namespace, String objectName) {
    return "/apis/%s/namespaces/%s/%s/%s".formatted(apiVersion(), namespace, plural, objectName);
  }

  public ResourceDefinitionContext context() {
    return new ResourceDefinitionContext.Builder()
        .withGroup(group)
        .withVersion(version)
        .withKind(name)
        .withPlural(plural)
        .withNamespaced(true)
        .build();
  }

  public ObjectNode newObject(String namespace, String objectName) {
    ObjectNode root = Json.object().put("apiVersion", apiVersion()).put("kind", name());
    root.putObject("metadata").put("name", objectName).put("namespace", namespace);
    return root;
  }
}
