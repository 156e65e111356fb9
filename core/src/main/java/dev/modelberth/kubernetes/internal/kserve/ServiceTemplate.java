package dev.modelberth.kubernetes.internal.kserve;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.deploy.DeploymentRefusedException;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.deploy.internal.Readiness;
import dev.modelberth.kubernetes.Engine;
import dev.modelberth.kubernetes.internal.client.ObjectNames;
import dev.modelberth.kubernetes.internal.client.ResourceKind;
import dev.modelberth.kubernetes.internal.workload.OwnedObjects;
import dev.modelberth.kubernetes.internal.workload.PodResources;
import java.net.URI;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Renders InferenceServices, and checks them as KServe's webhook and controller will. */
public record ServiceTemplate(
    String namespace,
    @Nullable String storageSecret,
    @Nullable String serviceAccount,
    @Nullable String imagePullSecret,
    @Nullable URI storeEndpoint) {

  static final String ENGINE = "modelberth.dev/engine";
  public static final String CLASSIFIER = "modelberth.dev/classifier";
  public static final String STOP = "serving.kserve.io/stop";
  public static final String POD_LABEL = "serving.kserve.io/inferenceservice";

  private static final String MODE = "serving.kserve.io/deploymentMode";

  /** KServe's own runtime starts {@code python}, and the image that it names has only this. */
  private static final List<String> VLLM_COMMAND =
      List.of("python3", "-m", "vllm.entrypoints.openai.api_server");

  /** A registry's port is no tag, and KServe leaves an image with a digest alone. */
  private static final Pattern IMAGE_TAG = Pattern.compile("[^@]+:([\\w.-]+)");

  public ObjectNode render(DeploymentRequest request, PlacementSpec placement) {
    ServerCommand command = ServerCommand.of(request, placement);
    ObjectNode manifest = ResourceKind.INFERENCE_SERVICE.newObject(namespace, name(request));
    ObjectNode annotations = manifest.withObject("/metadata/annotations");
    // Left out, the mode would be the cluster's default, and it can't be changed later.
    annotations.put(MODE, "Standard");
    annotations.put(ENGINE, command.engine().name());
    annotations.put(CLASSIFIER, Boolean.toString(Readiness.isClassifier(request)));
    if (storageSecret != null) {
      annotations.put("serving.kserve.io/storageSecretName", storageSecret);
    }
    ObjectNode predictor = manifest.withObject("/spec/predictor");
    predictor.put("minReplicas", placement.replicas()).put("maxReplicas", placement.replicas());
    // A rolling update would wait for spare GPUs while the old pod holds them.
    predictor.putObject("deploymentStrategy").put("type", "Recreate");
    ObjectNode server =
        command.engine() == Engine.LLAMA_CPP
            ? container(predictor, storageUri(request))
            : model(predictor, storageUri(request), command.engine(), placement);
    placement.image().ifPresent(image -> server.put("image", image));
    request
        .sharedBase()
        .ifPresent(
            shared ->
                new AdapterLoading(storageSecret, storeEndpoint).writeTo(server, request, shared));
    PodResources.addWords(server, "args", command.arguments());
    placement.pod().runAs(serviceAccount, imagePullSecret).writeTo(predictor, server);
    return manifest;
  }

  /** Refuses edits that the API server would take, but that could never be seen to come up. */
  public static void check(JsonNode service) {
    JsonNode predictor = service.at("/spec/predictor");
    if (!Set.of("Standard", "RawDeployment").contains(OwnedObjects.annotation(service, MODE))) {
      throw new DeploymentRefusedException(MODE + " must stay Standard. Knative is not supported.");
    }
    if (!predictor.has("model") && predictor.path("containers").isEmpty()) {
      throw new DeploymentRefusedException("The predictor needs a model or a container.");
    }
    int least = predictor.path("minReplicas").asInt(1);
    int most = predictor.path("maxReplicas").asInt(least);
    if (least < 1 || most < least) {
      throw new DeploymentRefusedException(
          "minReplicas must be from 1 to maxReplicas (%s), but is %s.".formatted(most, least));
    }
    for (JsonNode variables : predictor.findValues("env")) {
      if (variables.findValuesAsText("name").contains("PYTHONPATH")) {
        throw new DeploymentRefusedException("KServe refuses a predictor that sets PYTHONPATH.");
      }
    }
  }

  private String name(DeploymentRequest request) {
    String name = ObjectNames.object(request.name());
    // KServe makes a host name NAME-predictor-NAMESPACE and a label isvc.NAME-predictor.
    int added = Math.max(("-predictor-" + namespace).length(), "isvc.-predictor".length());
    int allowed = Math.max(0, ObjectNames.MAX_LENGTH - added);
    if (name.length() > allowed) {
      throw new DeploymentRefusedException(
          ("The name %s has %s characters, and in namespace %s KServe allows %s."
                  + " Use a shorter name or namespace.")
              .formatted(name, name.length(), namespace, allowed));
    }
    return name;
  }

  private static String storageUri(DeploymentRequest request) {
    String location =
        request
            .artifactLocation()
            .orElseThrow(
                () -> new DeploymentRefusedException("KServe needs weights. Upload them first."));
    if (!location.matches("[a-z][a-z0-9+]*://.+")) {
      throw new DeploymentRefusedException(
          "KServe's pods can't read %s, which is on this machine. Upload to an S3 store."
              .formatted(location));
    }
    // KServe takes it as a raw prefix: s3://b/m would fetch s3://b/m-hf too.
    return location.endsWith("/") ? location : location + "/";
  }

  private static ObjectNode model(
      ObjectNode predictor, String storageUri, Engine engine, PlacementSpec placement) {
    boolean plain = engine == Engine.VLLM;
    ObjectNode model = predictor.putObject("model");
    model.putObject("modelFormat").put("name", plain ? "vLLM" : "huggingface");
    String stock = plain ? "kserve-vllmserver" : "kserve-huggingfaceserver";
    model.put("runtime", placement.runtime().orElse(stock)).put("storageUri", storageUri);
    if (plain && placement.runtime().isEmpty()) {
      PodResources.addWords(model, "command", VLLM_COMMAND);
    }
    // Without a runtimeVersion, KServe adds -cpu or -gpu to the name of a tagged image.
    placement
        .image()
        .map(IMAGE_TAG::matcher)
        .filter(Matcher::matches)
        .ifPresent(tag -> model.put("runtimeVersion", tag.group(1)));
    return model;
  }

  private static ObjectNode container(ObjectNode predictor, String storageUri) {
    ObjectNode container = predictor.putArray("containers").addObject();
    container.put("name", "kserve-container");
    // KServe reads this variable from the manifest, so it is not escaped for the kubelet.
    container.putArray("env").addObject().put("name", "STORAGE_URI").put("value", storageUri);
    container
        .putArray("ports")
        .addObject()
        .put("containerPort", ServerCommand.PORT)
        .put("protocol", "TCP");
    ObjectNode probe =
        container.putObject("readinessProbe").put("periodSeconds", 5).put("timeoutSeconds", 5);
    probe.putObject("httpGet").put("path", "/health").put("port", ServerCommand.PORT);
    return container;
  }
}
