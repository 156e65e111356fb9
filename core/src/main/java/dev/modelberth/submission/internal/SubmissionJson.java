package dev.modelberth.submission.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.internal.Json;
import dev.modelberth.submission.Submission;
import java.util.HashMap;
import java.util.Map;

/** A submission as the database keeps it. The schema's version covers this form. */
public final class SubmissionJson {
  private SubmissionJson() {}

  public static String write(Submission submission) {
    ObjectNode json = Json.object().put("repository", submission.repository());
    submission.revision().ifPresent(revision -> json.put("revision", revision));
    submission.base().ifPresent(base -> json.put("base", base));
    json.put("developer", submission.developer());
    submission.displayName().ifPresent(name -> json.put("display_name", name));
    json.set("formatter", Json.parse(submission.formatter().toJson()));
    json.set("generation_params", Json.parse(submission.generation().toJson()));
    json.put("reward_model", submission.rewardModel());
    json.set("labels", Json.object(submission.labels()));
    submission
        .members()
        .forEach((id, weight) -> json.withObjectProperty("members").put(id, weight));
    return json.toString();
  }

  public static Submission read(String text) {
    JsonNode json = Json.parse(text);
    String repository = json.required("repository").asText();
    Map<String, Double> members = new HashMap<>();
    json.path("members").forEachEntry((id, weight) -> members.put(id, weight.asDouble()));
    Submission.Builder builder =
        (members.isEmpty() ? Submission.of(repository) : Submission.blend(repository, members))
            .developer(json.required("developer").asText())
            .formatter(PromptFormatter.parse(json.required("formatter").toString()))
            .generation(GenerationParams.parse(json.required("generation_params").toString()))
            .rewardModel(json.required("reward_model").asText());
    if (json.has("revision")) {
      builder.revision(json.required("revision").asText());
    }
    if (json.has("base")) {
      builder.base(json.required("base").asText());
    }
    if (json.has("display_name")) {
      builder.displayName(json.required("display_name").asText());
    }
    Json.strings(json.path("labels")).forEach(builder::label);
    return builder.build();
  }
}
