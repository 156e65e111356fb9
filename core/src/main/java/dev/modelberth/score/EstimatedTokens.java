package dev.modelberth.score;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.modelberth.format.Conversation;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.format.Segment;
import dev.modelberth.format.Tokenizer;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Collectors;

/** Holds a budget for a remote model whose tokenizer we don't have: three bytes to a token. */
enum EstimatedTokens implements Tokenizer {
  INSTANCE;

  private static final int BYTES_PER_TOKEN = 3;

  /** The conversation as text for a server to tokenize, with markers from the templates alone. */
  static String format(Conversation conversation, PromptFormatter formatter, int maxInputTokens) {
    return formatter.format(conversation, INSTANCE, maxInputTokens).parts().stream()
        .flatMap(part -> part.segments().stream())
        .map(
            segment ->
                segment.trusted() ? segment.text() : ControlTokenEscaping.defuse(segment.text()))
        .collect(Collectors.joining());
  }

  @Override
  public int[] encode(List<Segment> segments) {
    int bytes = segments.stream().mapToInt(part -> part.text().getBytes(UTF_8).length).sum();
    return new int[(bytes + BYTES_PER_TOKEN - 1) / BYTES_PER_TOKEN];
  }

  @Override
  public String decode(int... ids) {
    throw new UnsupportedOperationException("Estimated tokens have no text.");
  }

  @Override
  public OptionalInt controlTokenId(String token) {
    return OptionalInt.empty();
  }
}
