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
  /** Absent, as in 1.0, if the formatter was named. */
  private static final String DEFAULT_FORMATTER = "default_formatter";

  private static final String OPEN = "open";

  private SubmissionJson() {}

  /** The text with the formatter that a first run settled on. One that is not open stays. */
  public static String settle(String text, PromptFormatter formatter) {
    ObjectNode json = (ObjectNode) Json.parse(text);
    if (json.path(DEFAULT_FORMATTER).asText().equals(OPEN)) {
      json.put(DEFAULT_FORMATTER, "settled").set("formatter", Json.parse(formatter.toJson()));
    }
    return json.toString();
  }

  /** Whether the text is of this submission, now or before its formatter was settled. */
  public static boolean matches(String text, Submission submission) {
    Submission stored = read(text);
    boolean settled = !submission.namesFormatter() && Json.parse(text).has(DEFAULT_FORMATTER);
    return stored.equals(
        settled ? submission.toBuilder().formatter(stored.formatter()).build() : submission);
  }

  public static String write(Submission submission) {
    ObjectNode json = Json.object().put("repository", submission.repository());
    submission.revision().ifPresent(revision -> json.put("revision", revision));
    submission.base().ifPresent(base -> json.put("base", base));
    json.put("developer", submission.developer());
    submission.displayName().ifPresent(name -> json.put("display_name", name));
    json.set("formatter", Json.parse(submission.formatter().toJson()));
    json.set("generation_params", Json.parse(submission.generation().toJson()));
    if (!submission.generation().namesStopWords()) {
      json.withObjectProperty("generation_params").remove("stopping_words");
    }
    if (!submission.namesFormatter()) {
      json.put(DEFAULT_FORMATTER, OPEN);
    }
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
            .generation(GenerationParams.parse(json.required("generation_params").toString()))
            .rewardModel(json.required("reward_model").asText());
    if (!json.path(DEFAULT_FORMATTER).asText().equals(OPEN)) {
      builder.formatter(PromptFormatter.parse(json.required("formatter").toString()));
    }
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
