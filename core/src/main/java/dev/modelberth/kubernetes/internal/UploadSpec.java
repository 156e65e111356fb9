package dev.modelberth.kubernetes.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.Json;
import dev.modelberth.internal.base.Versions;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.store.s3.S3Location;
import java.net.URI;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * All that a pod needs to make the host's plan again and write its share. It holds no secret.
 *
 * @param commit empty for a folder that the pods mount
 * @param hub where the host found that commit
 * @param artifactId what the pod's plan must come to, or else the pod would write other bytes
 */
public record UploadSpec(
    String repository,
    Optional<String> commit,
    Optional<String> hub,
    Optional<Base> base,
    Recipe recipe,
    int gpuCount,
    String artifactId,
    S3Location store,
    int pods) {

  /** An adapter's base. The commit is empty for a folder that the pods mount. */
  public record Base(String repository, Optional<String> commit) {}

  /** The variable that carries the spec. */
  public static final String VARIABLE = "MODELBERTH_UPLOAD";

  /** The worker's exit code for what no retry will mend. */
  public static final int BAD_INPUT = 2;

  private static final Pattern PROGRESS = Pattern.compile("Read (\\d{1,18}) of \\d+ bytes");

  private static final int VERSION = 1;

  public static UploadSpec of(QuantizationPlan plan, S3Location store, int pods) {
    return new UploadSpec(
        plan.snapshot().repository(),
        plan.snapshot().commit(),
        plan.snapshot().hub().map(URI::toString),
        plan.snapshot().base().map(base -> new Base(base.repository(), base.commit())),
        plan.recipe(),
        plan.gpuCount(),
        plan.artifactId(),
        store,
        pods);
  }

  public static UploadSpec parse(String text) {
    JsonNode json = Json.parse(text);
    Versions.require(
        "The upload's spec",
        field(json, "version").asInt(),
        VERSION,
        fault ->
            new IllegalArgumentException(
                fault + " Build the worker's image from the host's version."));
    return new UploadSpec(
        field(json, "repository").asText(),
        Optional.ofNullable(json.path("commit").textValue()),
        Optional.ofNullable(json.path("hub").textValue()),
        Optional.ofNullable(json.get("base"))
            .map(
                base ->
                    new Base(
                        field(base, "repository").asText(),
                        Optional.ofNullable(base.path("commit").textValue()))),
        Recipe.parse(field(json, "recipe").toString()),
        field(json, "gpu_count").asInt(),
        field(json, "artifact_id").asText(),
        S3Location.parse(field(json, "store").toString()),
        field(json, "pods").asInt());
  }

  public String toJson() {
    ObjectNode json = Json.object().put("version", VERSION);
    json.put("repository", repository)
        .put("commit", commit.orElse(null))
        .put("hub", hub.orElse(null));
    base.ifPresent(
        it ->
            json.putObject("base")
                .put("repository", it.repository)
                .put("commit", it.commit.orElse(null)));
    json.set("recipe", Json.parse(recipe.toJson()));
    json.put("gpu_count", gpuCount).put("artifact_id", artifactId);
    json.set("store", Json.parse(store.toJson()));
    return json.put("pods", pods).toString();
  }

  /** The line by which a worker tells the host, and anyone who reads its log, how far it is. */
  public static String progressLine(long done, long total) {
    return "Read " + done + " of " + total + " bytes";
  }

  /** The bytes done, if it is such a line. */
  public static OptionalLong progressIn(String line) {
    Matcher match = PROGRESS.matcher(line);
    return match.matches() ? OptionalLong.of(Long.parseLong(match.group(1))) : OptionalLong.empty();
  }

  private static JsonNode field(JsonNode json, String name) {
    if (!json.hasNonNull(name)) {
      throw new IllegalArgumentException("The upload's spec has no \"" + name + "\".");
    }
    return json.get(name);
  }
}
