package dev.modelberth.format;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/**
 * A tokenizer in Hugging Face's format.
 *
 * <p>Control tokens are found here, in trusted text alone; the native tokenizer knows them only by
 * their {@link ControlTokenAliases}. The text between them is split at its {@link WordBoundaries},
 * and each word goes to the native tokenizer the first time that it is seen.
 */
final class HuggingFaceTokenizer implements Tokenizer {
  private static final String SEAM_PROBE =
      "It's 12 345 o'clock,  said\tshe. \n\n \"Why not ?\"\nThe end\nof - Él dijo 你好。\nмир . , b \n";

  private final ControlTokens controls;
  private final ControlTokenAliases aliases;
  private final NativeTokenizer engine;
  private final WordBoundaries seams;
  private final WordCache atStart;
  private final WordCache afterControl;
  private final WordCache afterWord;
  private final WordCache afterLineEnd;
  private final SpecialTokenFrame frame;
  private final OptionalInt endOfSequence;
  private final List<String> endOfTurnTokens;
  private final Optional<ChatTemplate> chatTemplate;

  HuggingFaceTokenizer(TokenizerFiles files) {
    NativeTokenizer.requireLibrary();
    PanicCheck.refuse(files);
    ObjectNode definition = files.definition();
    ChatSettings chat = new ChatSettings(files);
    controls = new ControlTokens(files, chat);
    chatTemplate = chat.template();
    endOfTurnTokens = chat.endsOfTurn(controls);
    frame = SpecialTokenFrame.of(files, chat, controls);
    endOfSequence = controlTokenId(TokenizerFiles.content(files.config().path("eos_token")));
    WordBoundaries possible = WordBoundaries.of(definition, controls);
    aliases = new ControlTokenAliases(controls);
    aliases.applyTo(definition);
    String json = definition.putNull("post_processor").toString();
    TokenizerTrial.require(json, files);
    engine = new NativeTokenizer(json);
    try {
      atStart = cacheAfter("", 1 << 10, engine);
      afterControl = cacheAfter(aliases.any(), 1 << 12, engine);
      afterWord = cacheAfter("a", 1 << 16, engine);
      afterLineEnd = cacheAfter("a\n", 1 << 12, engine);
      seams =
          Stream.of(possible, possible.withoutLineEnds())
              .filter(this::hold)
              .findFirst()
              .orElse(WordBoundaries.NONE);
    } catch (RuntimeException e) {
      engine.close();
      throw files.invalid("the tokenizer can't encode plain text: " + e.getMessage());
    }
  }

  /** A word's ids can depend on the kind of thing before it, so it is encoded behind a sample. */
  private static WordCache cacheAfter(String sample, int capacity, NativeTokenizer engine) {
    int skipped = engine.encode(sample).length;
    return new WordCache(
        capacity,
        word -> {
          int[] ids = engine.encode(sample + word);
          return Arrays.copyOfRange(ids, Math.min(skipped, ids.length), ids.length);
        });
  }

  /** Catches a pre-tokenizer that looks across seams, which its definition doesn't show. */
  private boolean hold(WordBoundaries candidates) {
    TokenIdList ids = new TokenIdList(SEAM_PROBE.length());
    encodeWords(SEAM_PROBE.toCharArray(), 0, SEAM_PROBE.length(), candidates, ids);
    return candidates.beforeSpace('a') && Arrays.equals(ids.toArray(), engine.encode(SEAM_PROBE));
  }

  @Override
  public int[] encode(List<Segment> segments) {
    engine.requireOpen();
    char[] text = join(segments);
    TokenIdList ids = new TokenIdList(text.length / 3);
    int encoded = 0;
    int position = 0;
    for (int i = 0; i < segments.size(); ) {
      // Trusted neighbours are searched as one text.
      int start = position;
      while (i < segments.size()
          && (segments.get(i).trusted() || segments.get(i).text().isEmpty())) {
        position += segments.get(i++).text().length();
      }
      encoded = encodeThroughControls(text, encoded, start, position, ids);
      if (i < segments.size()) {
        position += segments.get(i++).text().length();
      }
    }
    encodeWords(text, encoded, text.length, seams, ids);
    return ids.toArray();
  }

  /**
   * Encodes from {@code from} through the last control token between {@code start} and {@code end},
   * and returns how far that is.
   */
  private int encodeThroughControls(char[] text, int from, int start, int end, TokenIdList ids) {
    int encoded = from;
    int i = Math.max(start, from);
    while (i < end) {
      ControlTokens.Token token = controls.at(text, i, end);
      if (token == null) {
        i++;
        continue;
      }
      int before = i;
      while (token.stripsLeft() && before > encoded && isWhiteSpace(text[before - 1])) {
        before--;
      }
      encodeWords(text, encoded, before, seams, ids);
      ids.add(token.id());
      i += token.text().length();
      while (token.stripsRight() && i < text.length && isWhiteSpace(text[i])) {
        i++;
      }
      encoded = i;
    }
    return encoded;
  }

  /** Encodes a range that opens the text or follows a control token. */
  private void encodeWords(char[] text, int start, int end, WordBoundaries seams, TokenIdList ids) {
    WordCache cache = start == 0 ? atStart : afterControl;
    int word = start;
    for (int i = start + 1; i < end; i++) {
      if (text[i] == ' ' && seams.beforeSpace(text[i - 1])) {
        ids.addAll(cache.ids(text, word, i));
        cache = afterWord;
        word = i;
      } else if (text[i] == '\n' && i + 1 < end && seams.afterLineEnd(text[i - 1], text[i + 1])) {
        ids.addAll(cache.ids(text, word, i + 1));
        cache = afterLineEnd;
        word = i + 1;
      }
    }
    if (word < end) {
      ids.addAll(cache.ids(text, word, end));
    }
  }

  private static char[] join(List<Segment> segments) {
    int length = 0;
    for (Segment segment : segments) {
      length = Math.addExact(length, segment.text().length());
    }
    char[] text = new char[length];
    int position = 0;
    for (Segment segment : segments) {
      segment.text().getChars(0, segment.text().length(), text, position);
      position += segment.text().length();
    }
    return text;
  }

  /** Unicode's White_Space, which is not what {@link Character#isWhitespace} tests. */
  private static boolean isWhiteSpace(char c) {
    return Character.isSpaceChar(c) || (c >= '\t' && c <= '\r') || c == 0x85;
  }

  @Override
  public String decode(int... ids) {
    return aliases.restore(engine.decode(ids));
  }

  @Override
  public OptionalInt controlTokenId(String token) {
    ControlTokens.Token control = controls.named(token);
    return control == null ? OptionalInt.empty() : OptionalInt.of(control.id());
  }

  @Override
  public int[] prefixIds() {
    return frame.prefix().stream().mapToInt(Integer::intValue).toArray();
  }

  @Override
  public int[] suffixIds() {
    return frame.suffix().stream().mapToInt(Integer::intValue).toArray();
  }

  @Override
  public OptionalInt endOfSequenceId() {
    return endOfSequence;
  }

  @Override
  public List<String> endOfTurnTokens() {
    return endOfTurnTokens;
  }

  @Override
  public Optional<ChatTemplate> chatTemplate() {
    return chatTemplate;
  }

  @Override
  public void close() {
    engine.close();
  }
}
