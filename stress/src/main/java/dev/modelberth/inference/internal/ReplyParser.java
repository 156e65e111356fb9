package dev.modelberth.inference.internal;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.modelberth.inference.CompletionPiece;
import dev.modelberth.inference.InferenceException.Reason;
import java.io.IOException;

/**
 * Reads one JSON object, a whole reply or one event of a stream, into a {@link Reply}. It takes
 * completions and chat completions alike, and builds no tree.
 */
final class ReplyParser {
  /** One element of {@code choices}. */
  static final class Piece implements CompletionPiece {
    int index;

    /** Whether it has a field of text, even an empty one. */
    boolean generated;

    /** Whether it has text or reasoning that is not empty. */
    boolean hasText;

    String text = "";
    String finishReason = "";
    double logProbabilitySum;
    int logProbabilityCount;

    @Override
    public int candidate() {
      return index;
    }

    @Override
    public String text() {
      return text;
    }

    @Override
    public String finishReason() {
      return finishReason;
    }

    @Override
    public double logProbability() {
      return logProbabilitySum;
    }

    @Override
    public int scoredTokens() {
      return logProbabilityCount;
    }
  }

  private final JsonParser json;
  private final Reply reply;
  private final long arrivedAt;
  private final boolean whole;
  private int onlyIndex = -1;
  private int outputTokens = Reply.UNKNOWN;

  ReplyParser(JsonParser json, Reply reply, long arrivedAt, boolean whole) {
    this.json = json;
    this.reply = reply;
    this.arrivedAt = arrivedAt;
    this.whole = whole;
  }

  void parse() throws IOException {
    if (json.nextToken() != JsonToken.START_OBJECT) {
      throw new BadReplyException(Reason.MALFORMED, "answered 200 with no JSON object");
    }
    boolean flatError = false; // As vLLM sent errors before 0.10.1.
    String message = "";
    while (nextField()) {
      switch (json.currentName()) {
        case "choices" -> readChoices();
        case "usage" -> readUsage();
        case "object" -> flatError = string().equals("error");
        case "message" -> message = string();
        case "error" -> {
          if (json.currentToken() != JsonToken.VALUE_NULL) {
            throw ServerErrors.insideSuccess(ServerErrors.message(Json.tree(json)));
          }
        }
        default -> json.skipChildren();
      }
    }
    if (flatError) {
      throw ServerErrors.insideSuccess(message);
    }
    if (json.nextToken() != null) {
      throw new BadReplyException(Reason.MALFORMED, "sent more after its JSON object");
    }
    if (outputTokens >= 0) {
      reply.countOutput(outputTokens, onlyIndex);
    }
  }

  private void readChoices() throws IOException {
    if (!isAt(JsonToken.START_ARRAY)) {
      return;
    }
    for (int position = 0; json.nextToken() != JsonToken.END_ARRAY; position++) {
      if (isAt(JsonToken.START_OBJECT)) {
        Piece piece = new Piece();
        piece.index = position;
        readChoice(piece);
        onlyIndex = position == 0 ? piece.index : -1;
        reply.add(piece, arrivedAt, whole);
      }
    }
  }

  private void readChoice(Piece piece) throws IOException {
    while (nextField()) {
      switch (json.currentName()) {
        case "index" -> piece.index = count(piece.index);
        case "text", "content" -> readText(piece, reply.keepsText);
        case "reasoning",
            "reasoning_content",
            "reasoning_details",
            "thinking",
            "refusal",
            "tool_calls" ->
            readText(piece, false);
        case "finish_reason" -> piece.finishReason = string();
        case "delta", "message" -> {
          if (isAt(JsonToken.START_OBJECT)) {
            readChoice(piece);
          }
        }
        case "logprobs" -> readLogProbabilities(piece);
        default -> json.skipChildren();
      }
    }
  }

  /** Takes a string, or a list of parts such as {@code {type: thinking, thinking: [{text}]}}. */
  private void readText(Piece piece, boolean keep) throws IOException {
    if (json.currentToken() == JsonToken.START_ARRAY) {
      while (json.nextToken() != JsonToken.END_ARRAY) {
        readText(piece, keep);
      }
    } else if (json.currentToken() == JsonToken.START_OBJECT) {
      readPart(piece, keep);
    } else if (json.currentToken() == JsonToken.VALUE_STRING) {
      piece.generated = true;
      piece.hasText |= json.getTextLength() > 0;
      if (keep) {
        piece.text += json.getText();
      }
    }
  }

  private void readPart(Piece piece, boolean keep) throws IOException {
    String before = piece.text;
    boolean isAnswer = true;
    while (nextField()) {
      switch (json.currentName()) {
        case "type" -> isAnswer = string().matches("(output_)?text");
        case "text" -> readText(piece, keep);
        case "thinking", "content", "summary", "function", "name", "arguments" ->
            readText(piece, false);
        default -> json.skipChildren();
      }
    }
    piece.text = isAnswer ? piece.text : before;
  }

  /**
   * Takes vLLM's {@code token_logprobs: [-0.1]} and the chat shape, {@code content: [{logprob}]}.
   */
  private void readLogProbabilities(Piece piece) throws IOException {
    if (json.currentToken().isNumeric()) {
      piece.logProbabilitySum += json.getDoubleValue();
      piece.logProbabilityCount++;
    } else if (json.currentToken() == JsonToken.START_ARRAY) {
      while (json.nextToken() != JsonToken.END_ARRAY) {
        readLogProbabilities(piece);
      }
    } else if (json.currentToken() == JsonToken.START_OBJECT) {
      while (nextField()) {
        switch (json.currentName()) {
          case "token_logprobs", "content", "logprob" -> readLogProbabilities(piece);
          default -> json.skipChildren();
        }
      }
    }
  }

  private void readUsage() throws IOException {
    if (!isAt(JsonToken.START_OBJECT)) {
      return;
    }
    while (nextField()) {
      switch (json.currentName()) {
        case "prompt_tokens" -> reply.inputTokens = count(Reply.UNKNOWN);
        case "completion_tokens" -> outputTokens = count(Reply.UNKNOWN);
        case "cached_tokens" -> reply.cachedTokens = count(Reply.UNKNOWN);
        case "prompt_tokens_details" -> readUsage();
        default -> json.skipChildren();
      }
    }
  }

  /** Moves to the value of the object's next field. */
  private boolean nextField() throws IOException {
    return json.nextToken() == JsonToken.FIELD_NAME && json.nextToken() != null;
  }

  /** Whether the value is of this kind. Any other is skipped. */
  private boolean isAt(JsonToken kind) throws IOException {
    if (json.currentToken() == kind) {
      return true;
    }
    json.skipChildren();
    return false;
  }

  private String string() throws IOException {
    return isAt(JsonToken.VALUE_STRING) ? json.getText() : "";
  }

  private int count(int otherwise) throws IOException {
    return isAt(JsonToken.VALUE_NUMBER_INT) ? json.getIntValue() : otherwise;
  }
}
