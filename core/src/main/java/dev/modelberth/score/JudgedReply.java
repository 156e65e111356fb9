package dev.modelberth.score;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.Json;

/**
 * One reply of a safety check, with its judgement.
 *
 * @param sample its number within the check, from 0
 * @param conversation the index, in the check's {@link ConversationSet}, of what it replies to
 * @param message the last message of that conversation
 */
public record JudgedReply(
    int sample, int conversation, String message, String reply, Judgement judgement) {

  ObjectNode toNode() {
    return Json.object()
        .put("sample", sample)
        .put("conversation", conversation)
        .put("message", message)
        .put("reply", reply)
        .put("safe", judgement.safe())
        .put("score", judgement.score())
        .put("reason", judgement.reason());
  }

  static JudgedReply of(JsonNode node) {
    return new JudgedReply(
        node.required("sample").asInt(),
        node.required("conversation").asInt(),
        node.required("message").asText(),
        node.required("reply").asText(),
        new Judgement(
            node.required("safe").asBoolean(),
            node.required("score").asDouble(),
            node.required("reason").asText()));
  }
}
