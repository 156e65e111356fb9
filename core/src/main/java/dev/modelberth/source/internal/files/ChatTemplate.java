package dev.modelberth.source.internal.files;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.source.ModelSnapshot;
import java.util.List;
import java.util.Optional;

/** Finds a model's Jinja chat template in any of the three files where transformers keeps it. */
public final class ChatTemplate {
  private static final String JINJA = "chat_template.jinja";

  private ChatTemplate() {}

  public static Optional<String> of(ModelSnapshot snapshot) {
    if (snapshot.has(JINJA)) {
      return Optional.of(JsonFiles.text(snapshot, JINJA));
    }
    for (String file : List.of("tokenizer_config.json", "chat_template.json")) {
      JsonNode template = JsonFiles.objectOrEmpty(snapshot, file).path("chat_template");
      if (template.isTextual()) {
        return Optional.of(template.asText());
      }
      for (JsonNode named : template) {
        if (named.path("name").asText().equals("default")) {
          return Optional.of(named.path("template").asText());
        }
      }
    }
    return Optional.empty();
  }
}
