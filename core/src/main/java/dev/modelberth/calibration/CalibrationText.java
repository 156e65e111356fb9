package dev.modelberth.calibration;

import dev.modelberth.format.Conversation;
import dev.modelberth.format.Prompt;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.score.ConversationSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Conversations as the model will read them, one after another.
 *
 * @param tokens by the model's own tokenizer
 * @param leftOut conversations in which someone typed a control token. llama-imatrix reads text, so
 *     it would obey that token, as the served model never does.
 */
record CalibrationText(String text, int tokens, int conversations, int leftOut) {
  /** Draws conversations, in an order that depends only on how many there are, up to the tokens. */
  static CalibrationText of(
      ConversationSet set, Function<Conversation, Prompt> format, Tokenizer tokenizer, int wanted) {
    List<Integer> order = new ArrayList<>(IntStream.range(0, set.size()).boxed().toList());
    Collections.shuffle(order, new Random(0));
    String opening = tokenizer.decode(tokenizer.prefixIds());
    StringBuilder text = new StringBuilder();
    int tokens = 0;
    int used = 0;
    int leftOut = 0;
    for (int i = 0; i < order.size() && tokens < wanted; i++) {
      Prompt prompt = format.apply(set.get(order.get(i)));
      if (!contains(prompt.tokenIds(), tokenizer.encode(prompt.text()))) {
        leftOut++;
        continue;
      }
      // llama-imatrix adds the first BOS itself.
      text.append(used++ == 0 || prompt.text().startsWith(opening) ? "" : opening)
          .append(prompt.text());
      tokens += prompt.tokenCount();
    }
    return new CalibrationText(text.toString(), tokens, used, leftOut);
  }

  /** The prompt's ids may have a BOS or an EOS that its text omits. */
  private static boolean contains(int[] ids, int[] run) {
    return IntStream.rangeClosed(0, ids.length - run.length)
        .anyMatch(at -> Arrays.equals(ids, at, at + run.length, run, 0, run.length));
  }

  /** Holds nothing that was said. */
  @Override
  public String toString() {
    return String.format(Locale.ROOT, "%,d tokens in %,d conversations", tokens, conversations);
  }
}
