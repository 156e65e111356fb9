package dev.modelberth.deploy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.JsonFormat;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * Where a deployment is: enough for another process to stop it or tear it down. Holds no secret.
 *
 * @param kind the {@link Deployer#kind() kind} of deployer that made it
 * @param name the name in its request
 * @param owner the owner in its request
 * @param attributes whatever else that deployer needs, such as a namespace
 */
public record DeploymentRef(
    String kind, String name, String owner, Map<String, String> attributes) {
  private static final JsonFormat FORMAT = new JsonFormat("The deployment reference", 1);

  /** Copies the attributes, and sorts them so that equal references have equal JSON. */
  public DeploymentRef {
    attributes = Collections.unmodifiableMap(new TreeMap<>(attributes));
  }

  /** Reads what {@link #toJson} wrote. */
  public static DeploymentRef parse(String json) {
    JsonNode node = FORMAT.parse(json);
    Map<String, String> attributes = new HashMap<>();
    node.path("attributes").forEachEntry((name, value) -> attributes.put(name, value.asText()));
    return new DeploymentRef(
        node.required("kind").asText(),
        node.required("name").asText(),
        node.required("owner").asText(),
        attributes);
  }

  /** The value of an attribute that the reference must have. */
  public String attribute(String key) {
    String value = attributes.get(key);
    if (value == null) {
      throw new IllegalArgumentException(
          "The " + kind + " deployment " + name + " has no attribute '" + key + "'.");
    }
    return value;
  }

  /** The reference as versioned JSON. */
  public String toJson() {
    ObjectNode json = FORMAT.start().put("kind", kind).put("name", name).put("owner", owner);
    attributes.forEach(json.putObject("attributes")::put);
    return json.toString();
  }
}
