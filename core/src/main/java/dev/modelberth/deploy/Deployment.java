package dev.modelberth.deploy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.internal.JsonFormat;

/**
 * A model that has answered a real request.
 *
 * @param ref by which to stop it or tear it down
 * @param endpoint where it answers
 * @param gpuKind the kind of GPU reserved for it, or empty text where the deployer reserves none
 * @param gpuCount how many of them
 */
public record Deployment(DeploymentRef ref, Endpoint endpoint, String gpuKind, int gpuCount) {
  private static final JsonFormat FORMAT = new JsonFormat("The deployment", 1);

  /** A deployment for which no GPU was reserved. */
  public static Deployment of(DeploymentRef ref, Endpoint endpoint) {
    return new Deployment(ref, endpoint, "", 0);
  }

  /** Reads what {@link #toJson} wrote. */
  public static Deployment parse(String json) {
    JsonNode node = FORMAT.parse(json);
    return new Deployment(
        DeploymentRef.parse(node.required("ref").asText()),
        Endpoint.parse(node.required("endpoint").asText()),
        node.required("gpu_kind").asText(),
        node.required("gpu_count").asInt());
  }

  /** The deployment as versioned JSON, which holds no secret. */
  public String toJson() {
    return FORMAT
        .start()
        .put("ref", ref.toJson())
        .put("endpoint", endpoint.toJson())
        .put("gpu_kind", gpuKind)
        .put("gpu_count", gpuCount)
        .toString();
  }
}
