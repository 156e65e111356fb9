package dev.modelberth.kubernetes;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.Map;
import java.util.Optional;

/**
 * A Kubernetes object on its way to the cluster, for a hook to read and edit.
 *
 * <pre>{@code
 * manifest -> manifest
 *     .set("/spec/predictor/priorityClassName", "serving")
 *     .merge("spec: {predictor: {maxReplicas: 4}}")
 * }</pre>
 *
 * <p>Places are JSON Pointers, so a {@code /} within a key is written {@code ~1}. The API server
 * checks the result strictly, and a misspelt field is refused by name. Not thread-safe.
 */
public final class Manifest {
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);
  private static final ObjectMapper YAML =
      new YAMLMapper().enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);

  private final ObjectNode root;

  Manifest(ObjectNode root) {
    this.root = root;
  }

  /** The value at a place: text as it is, and anything else as JSON. */
  public Optional<String> get(String pointer) {
    JsonNode value = root.at(pointer);
    return value.isMissingNode()
        ? Optional.empty()
        : Optional.of(value.isTextual() ? value.asText() : value.toString());
  }

  /** Puts text at a place, making the objects above it. A last step of {@code -} adds to a list. */
  public Manifest set(String pointer, String text) {
    return put(pointer, TextNode.valueOf(text));
  }

  /** As {@link #set}, for a number, boolean, list or object written in JSON. */
  public Manifest setJson(String pointer, String json) {
    try {
      return put(pointer, JSON.readValue(json, JsonNode.class));
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException(
          "The value for " + pointer + " is not JSON: " + e.getOriginalMessage(), e);
    }
  }

  /** Applies a merge patch in YAML or JSON: objects merge, null removes, and lists are replaced. */
  public Manifest merge(String patch) {
    JsonNode parsed;
    try {
      parsed = YAML.readTree(patch);
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException(
          "The patch is not YAML or JSON: " + e.getOriginalMessage(), e);
    }
    if (!(parsed instanceof ObjectNode changes)) {
      throw new IllegalArgumentException("A patch must be an object, such as {spec: {...}}.");
    }
    merge(root, changes);
    return this;
  }

  public String toYaml() {
    return new KubernetesSerialization().asYaml(root);
  }

  @Override
  public String toString() {
    return toYaml();
  }

  ObjectNode tree() {
    return root;
  }

  String name() {
    return root.at("/metadata/name").asText();
  }

  private Manifest put(String pointer, JsonNode value) {
    if (!pointer.startsWith("/")) {
      throw new IllegalArgumentException(
          "'" + pointer + "' is not a JSON Pointer such as /spec/x.");
    }
    JsonPointer place = JsonPointer.compile(pointer);
    String key = place.last().getMatchingProperty();
    int index = place.last().getMatchingIndex();
    try {
      if (key.equals("-")) {
        root.withArray(place.head()).add(value);
      } else if (root.at(place.head()) instanceof ArrayNode list && list.has(index)) {
        list.set(index, value);
      } else {
        root.withObject(place.head()).set(key, value);
      }
    } catch (UnsupportedOperationException e) {
      throw new IllegalArgumentException(
          "Can't set %s: what is at or above %s can't hold it.".formatted(pointer, place.head()),
          e);
    }
    return this;
  }

  private static void merge(ObjectNode target, ObjectNode changes) {
    for (Map.Entry<String, JsonNode> change : changes.properties()) {
      String key = change.getKey();
      if (change.getValue().isNull()) {
        target.remove(key);
      } else if (change.getValue() instanceof ObjectNode inner) {
        merge(target.get(key) instanceof ObjectNode old ? old : target.putObject(key), inner);
      } else {
        target.set(key, change.getValue());
      }
    }
  }
}
