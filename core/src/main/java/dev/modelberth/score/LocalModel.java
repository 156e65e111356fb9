package dev.modelberth.score;

import dev.modelberth.format.Conversation;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.format.Tokenizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The parts of a classifier that run in the host: all but its transformer layers. */
record LocalModel(
    ClassifierConfig config, Optional<ClassifierHead> head, Tokenizer tokenizer, int context) {
  static final int SMALLEST_CONTEXT = 4;

  static LocalModel of(Map<String, byte[]> files, boolean needsHead, int serverContext) {
    byte[] configFile = files.get(ClassifierConfig.FILE_NAME);
    byte[] headFile = needsHead ? files.get(ClassifierHead.FILE_NAME) : null;
    if (configFile == null) {
      throw needsArtifact(ClassifierConfig.FILE_NAME);
    }
    ClassifierConfig config = ClassifierConfig.parse(configFile);
    if (needsHead && headFile == null) {
      throw needsArtifact(ClassifierHead.FILE_NAME);
    }
    return new LocalModel(
        config,
        Optional.ofNullable(headFile).map(ClassifierHead::parse),
        Tokenizer.of(files),
        Math.max(SMALLEST_CONTEXT, Math.min(serverContext, config.contextLength())));
  }

  int[] encode(Conversation conversation, PromptFormatter formatter, int maxInputTokens) {
    int budget = Math.min(maxInputTokens, context);
    return config.withoutPadding(formatter.format(conversation, tokenizer, budget).tokenIds());
  }

  int[] encode(String text) {
    int[] ids = framed(tokenizer.encodePlain(text));
    if (ids.length > context) {
      throw new IllegalArgumentException(
          "A text has " + ids.length + " tokens, but the classifier reads " + context + ".");
    }
    return ids;
  }

  /** Parts that each fit the context. They overlap by a quarter, so that no phrase is lost. */
  List<int[]> encodeInParts(String text) {
    int[] ids = tokenizer.encodePlain(text);
    int room = context - tokenizer.prefixIds().length - tokenizer.suffixIds().length;
    List<int[]> parts = new ArrayList<>();
    for (int start = 0; ; start += room - room / 4) {
      int end = start + Math.min(room, ids.length - start);
      parts.add(framed(Arrays.copyOfRange(ids, start, end)));
      if (end == ids.length) {
        return parts;
      }
    }
  }

  private int[] framed(int[] ids) {
    int[] framed =
        Stream.of(tokenizer.prefixIds(), ids, tokenizer.suffixIds())
            .flatMapToInt(Arrays::stream)
            .toArray();
    // Servers refuse an input of no tokens.
    return framed.length == 0 ? tokenizer.encodePlain(" ") : config.withoutPadding(framed);
  }

  private static IllegalArgumentException needsArtifact(String missing) {
    return new IllegalArgumentException(
        "A classifier on llama-server needs %s. Give it the files of the model's GGUF artifact."
            .formatted(missing));
  }
}
