package dev.modelberth.format;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * A model's own tokenizer. Implementations are thread-safe, and never truncate or pad.
 *
 * <p>A <em>control token</em> is one that gives a prompt its structure, such as {@code <|im_end|>}.
 * Loading takes up to a few seconds, so keep one tokenizer for each model.
 */
public interface Tokenizer extends AutoCloseable {
  /** The files of a model that {@link #of} reads. A model has some of them. */
  List<String> FILE_NAMES =
      List.of(
          "tokenizer.json",
          "tokenizer_config.json",
          "special_tokens_map.json",
          "added_tokens.json",
          "vocab.txt",
          "vocab.json",
          "merges.txt",
          "chat_template.jinja",
          "chat_template.json",
          "generation_config.json",
          "config.json");

  /**
   * Loads the tokenizer in a model's folder, from {@code tokenizer.json} or else from a WordPiece
   * {@code vocab.txt}, or {@code vocab.json} with {@code merges.txt}. It uses no network.
   *
   * @throws InvalidTokenizerException if the folder has none of them, or a file is malformed
   * @throws TokenizerUnavailableException if DJL is excluded or can't run on this platform
   */
  static Tokenizer load(Path folder) {
    return new HuggingFaceTokenizer(TokenizerFiles.read(folder));
  }

  /** As {@link #load}, from the contents of those {@link #FILE_NAMES} that the model has. */
  static Tokenizer of(Map<String, byte[]> filesByName) {
    return new HuggingFaceTokenizer(new TokenizerFiles(filesByName, "The model"));
  }

  /**
   * The ids of the segments' joined text, without {@link #prefixIds} and {@link #suffixIds}. A
   * control token counts only where all of it lies in trusted text; elsewhere it is spelled out in
   * ordinary tokens. Apart from that, the borders of segments make no difference.
   */
  int[] encode(List<Segment> segments);

  /** The ids of trusted text, in which control tokens count. Nothing is added around them. */
  default int[] encode(String text) {
    return encode(List.of(new Segment(text, true)));
  }

  /** The ids of a user's text, in which control tokens stay text. Nothing is added around them. */
  default int[] encodePlain(String text) {
    return encode(List.of(new Segment(text, false)));
  }

  /** The text of the ids, with control tokens written out. */
  String decode(int... ids);

  /** The id of the control token with exactly this text, if the model has one. */
  OptionalInt controlTokenId(String token);

  /** What the model wants before every input: its BOS, BERT's {@code [CLS]}, or nothing. */
  default int[] prefixIds() {
    return new int[0];
  }

  /** What the model wants after every input: BERT's {@code [SEP]}, or nothing. */
  default int[] suffixIds() {
    return new int[0];
  }

  /** The control token that ends a sequence, at which servers stop unasked. */
  default OptionalInt endOfSequenceId() {
    return OptionalInt.empty();
  }

  /**
   * The tokens with which the model ends a reply: each {@code eos_token_id} of its {@code
   * generation_config.json} or else its {@code config.json}, its {@code eos_token}, and the one
   * that closes a reply in its chat template. Empty for a model that writes no replies.
   */
  default List<String> endOfTurnTokens() {
    return List.of();
  }

  /** The model's own chat template, if it has one. */
  default Optional<ChatTemplate> chatTemplate() {
    return Optional.empty();
  }

  /** Frees native memory, once calls in progress have left it. Idempotent. */
  @Override
  default void close() {}
}
