package dev.modelberth.openai;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.chat.Answer;
import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatRequest;
import dev.modelberth.chat.Routing;
import dev.modelberth.internal.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Gets one reply from a chat, and writes it as a chat completion or its chunks. */
final class Completion {
  private final CompletionCall call;
  private final Response response;
  private final long created = Instant.now().getEpochSecond();
  private String id = "chatcmpl-" + UUID.randomUUID();
  private String release;

  Completion(CompletionCall call, Response response) {
    this.call = call;
    this.response = response;
    this.release = call.model();
  }

  void from(Chat chat) throws IOException {
    ChatRequest.Builder request = call.request().toBuilder().onRouted(this::routed);
    call.deadline().filter(own -> own.compareTo(chat.deadline()) < 0).ifPresent(request::deadline);
    if (call.stream()) {
      finish(
          chat.answer(
              request
                  .onText(piece -> send("content", piece))
                  .onReasoning(piece -> send("reasoning_content", piece))
                  .build()));
    } else {
      response.json(200, Map.of(), whole(chat.answer(request.build())));
    }
  }

  private void routed(Routing routing) {
    id = "chatcmpl-" + routing.replyId();
    release = routing.release();
  }

  private ObjectNode whole(Answer answer) {
    ObjectNode message =
        Json.object().put("role", "assistant").put("content", answer.text()).putNull("refusal");
    if (!answer.reasoning().isEmpty()) {
      message.put("reasoning_content", answer.reasoning());
    }
    ObjectNode whole =
        withChoice("chat.completion", "message", message, finishReason(answer))
            .put("system_fingerprint", answer.reply().model());
    usage(answer).ifPresent(usage -> whole.set("usage", usage));
    return whole;
  }

  /** If the client has left, this throws, which ends the generation. */
  private void send(String field, String piece) {
    try {
      response.event(chunk(delta().put(field, piece), null));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void finish(Answer answer) throws IOException {
    List<JsonNode> last = new ArrayList<>();
    last.add(
        chunk(delta(), finishReason(answer)).put("system_fingerprint", answer.reply().model()));
    usage(answer)
        .filter(unused -> call.streamUsage())
        .ifPresent(
            usage -> {
              ObjectNode chunk = head("chat.completion.chunk");
              chunk.putArray("choices");
              last.add(chunk.set("usage", usage));
            });
    response.done(last);
  }

  private ObjectNode delta() {
    return response.isStreaming()
        ? Json.object()
        : Json.object().put("role", "assistant").put("content", "");
  }

  private ObjectNode chunk(ObjectNode delta, @Nullable String finishReason) {
    return withChoice("chat.completion.chunk", "delta", delta, finishReason);
  }

  private ObjectNode withChoice(
      String object, String field, ObjectNode content, @Nullable String finishReason) {
    ObjectNode body = head(object);
    body.putArray("choices")
        .addObject()
        .put("index", 0)
        .<ObjectNode>set(field, content)
        .putNull("logprobs")
        .put("finish_reason", finishReason);
    return body;
  }

  private ObjectNode head(String object) {
    return Json.object()
        .put("id", id)
        .put("object", object)
        .put("created", created)
        .put("model", release);
  }

  private static String finishReason(Answer answer) {
    return switch (answer.finishReason()) {
      case END_OF_TURN, STOP_WORD -> "stop";
      case LENGTH, LENGTH_WHILE_THINKING -> "length";
    };
  }

  /** A host's own chat may have no counts, which is not the same as none used. */
  private static Optional<ObjectNode> usage(Answer answer) {
    if (answer.inputTokens().isEmpty()) {
      return Optional.empty();
    }
    int input = answer.inputTokens().getAsInt();
    int output = answer.outputTokens().orElseThrow();
    return Optional.of(
        Json.object()
            .put("prompt_tokens", input)
            .put("completion_tokens", output)
            .put("total_tokens", input + output));
  }
}
