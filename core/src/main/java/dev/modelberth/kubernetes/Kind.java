package dev.modelberth.kubernetes;

import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;

/** A kind of namespaced object that we create. */
record Kind(String group, String version, String name, String plural) {
  static final Kind JOB = new Kind("batch", "v1", "Job", "jobs");
  static final Kind INFERENCE_SERVICE =
      new Kind("serving.kserve.io", "v1beta1", "InferenceService", "inferenceservices");

  String apiVersion() {
    return group + "/" + version;
  }

  String path(String namespace, String objectName) {
    return "/apis/%s/namespaces/%s/%s/%s".formatted(apiVersion(), namespace, plural, objectName);
  }

  ResourceDefinitionContext context() {
    return new ResourceDefinitionContext.Builder()
        .withGroup(group)
        .withVersion(version)
        .withKind(name)
        .withPlural(plural)
        .withNamespaced(true)
        .build();
  }
}
