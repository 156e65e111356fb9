package dev.modelberth.openai;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.format.Conversation;
import java.util.ArrayList;
import java.util.List;

/**
 * Makes a conversation of a request's messages. System and developer messages become its memory.
 */
final class Messages {
  private Messages() {}

  static Conversation read(Fields request) {
    JsonNode messages =
        request
            .find("messages")
            .filter(found -> found.isArray() && !found.isEmpty())
            .orElseThrow(
                () -> request.invalid("messages", "must be a list of at least one message"));
    Conversation.Builder conversation = Conversation.builder();
    List<String> memory = new ArrayList<>();
    for (int i = 0; i < messages.size(); i++) {
      Fields message = Fields.of(messages.get(i), "messages[" + i + "]");
      for (String field : List.of("tool_calls", "function_call", "audio")) {
        if (message
            .find(field)
            .filter(value -> !value.isContainerNode() || !value.isEmpty())
            .isPresent()) {
          throw ApiError.unsupported(message.prefix() + field, "messages with " + field);
        }
      }
      String role = message.requiredText("role");
      switch (role) {
        case "system", "developer" -> memory.add(content(message));
        case "user" ->
            message.text("name").ifPresent(conversation.user(content(message))::userName);
        case "assistant" ->
            message.text("name").ifPresent(conversation.bot(content(message))::botName);
        case "tool", "function" ->
            throw ApiError.unsupported(message.prefix() + "role", "tools, or messages from them");
        default -> throw message.invalid("role", "must be system, developer, user or assistant");
      }
    }
    memory.removeIf(String::isEmpty);
    return conversation.memory(String.join("\n\n", memory)).build();
  }

  private static String content(Fields message) {
    JsonNode parts = message.object().path("content");
    if (!parts.isArray()) {
      return message.text("content").orElse("");
    }
    List<String> texts = new ArrayList<>();
    for (int i = 0; i < parts.size(); i++) {
      Fields part = Fields.of(parts.get(i), message.prefix() + "content[" + i + "]");
      String type = part.requiredText("type");
      if (!type.equals("text")) {
        throw ApiError.unsupported(
            part.prefix() + "type", "content of the type " + type + ", but only text");
      }
      texts.add(part.requiredText("text"));
    }
    return String.join("\n", texts);
  }
}
