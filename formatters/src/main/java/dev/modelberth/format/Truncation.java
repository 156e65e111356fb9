package dev.modelberth.format;

import dev.modelberth.format.Prompt.Kind;
import dev.modelberth.format.Template.Placeholder;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Fits one conversation into one budget.
 *
 * <p>Tokens can merge across parts, so counts of parts only guide the search: what is returned was
 * encoded whole. History is walked from its newest turn, and no further than the budget reaches.
 */
final class Truncation {
  /** Few texts have more characters to a token. The result never depends on this guess. */
  private static final long CHARACTERS_PER_TOKEN = 5;

  /** More than a text can lose by merging with its neighbours, or by being made whole. */
  private static final int SLACK = 16;

  private final PromptLayout layout;
  private final boolean byMessage;
  private final Tokenizer tokenizer;
  private final int budget;
  private final int[] prefix;
  private final int[] suffix;
  private final List<Turn> turns;
  private final PromptDraft whole;
  private @Nullable Prompt lastToFit;

  Truncation(
      PromptLayout layout, boolean byMessage, Conversation chat, Tokenizer tokenizer, int budget) {
    this.layout = layout;
    this.byMessage = byMessage;
    this.tokenizer = tokenizer;
    this.budget = budget;
    prefix = layout.prefix(tokenizer);
    suffix = layout.suffix(tokenizer);
    turns = chat.turns();
    whole = PromptDraft.whole(layout, chat);
  }

  Prompt fit() {
    if (looksShort()) {
      Prompt all = encode(whole);
      if (fits(all)) {
        return all;
      }
    }
    PromptDraft bare = whole.withMemory("").withPrompt("").withTurns(turns.size(), turns.size());
    int fixed = count(bare);
    if (fixed > budget) {
      throw new BudgetTooSmallException(budget, fixed);
    }
    PromptDraft kept = withMostTurns(bare.withMemory(memoryWithinHalf(bare)));
    return kept.first() == 0 ? fitPrompt(kept) : fitOlderTurn(kept);
  }

  private boolean looksShort() {
    long room = CHARACTERS_PER_TOKEN * budget - whole.memory().length() - whole.prompt().length();
    for (int i = turns.size() - 1; i >= 0 && room >= 0; i--) {
      room -= turns.get(i).message().length() + CHARACTERS_PER_TOKEN;
    }
    return room >= 0;
  }

  /** The head of the memory that, with its markers, takes half of what the cue leaves. */
  private String memoryWithinHalf(PromptDraft bare) {
    if (whole.memory().isEmpty() || !layout.shows(Placeholder.MEMORY)) {
      return "";
    }
    int cue = framed(encode(bare, Kind.RESPONSE)).length;
    int markers = framed(encode(bare, Kind.MEMORY)).length - prefix.length - suffix.length;
    int room = (budget - cue) / 2 - markers;
    // A turn's template may show the memory too.
    int newest = turns.size() - 1;
    PromptDraft frame =
        newest >= 0 && layout.shows(turns.get(newest).role(), Placeholder.MEMORY)
            ? bare.withTurns(newest, newest + 1).withFirstMessage("")
            : bare;
    int limit = Math.min(budget, count(frame) + room);
    return TextTrimmer.KEEP_HEAD.longest(
        whole.memory(), head -> count(frame.withMemory(head)), limit);
  }

  /** Adds as many whole turns as fit, newest first, to a draft that has none. */
  private PromptDraft withMostTurns(PromptDraft draft) {
    int end = turns.size();
    int first = end;
    long estimate = count(draft);
    while (first > 0 && !isOverBudget(first - 1)) {
      Turn turn = turns.get(first - 1);
      estimate +=
          tokenizer.encode(layout.part(draft, PromptLayout.kindOf(turn.role()), turn.message()))
              .length;
      if (estimate > budget) {
        break;
      }
      first--;
    }
    int estimated = first;
    while (first > 0
        && !isOverBudget(first - 1)
        && count(draft.withTurns(first - 1, end)) <= budget) {
      first--;
    }
    if (first == estimated) {
      while (first < end && count(draft.withTurns(first, end)) > budget) {
        first++;
      }
    }
    return draft.withTurns(first, end);
  }

  /** All turns fit, so the example prompt gets what they leave. */
  private Prompt fitPrompt(PromptDraft kept) {
    boolean hopeless =
        (layout.shows(Placeholder.MEMORY) && isOverBudget(whole.memory()))
            || (layout.shows(Placeholder.PROMPT) && isOverBudget(whole.prompt()));
    if (!hopeless) {
      Prompt all = encode(whole);
      if (fits(all)) {
        return all;
      }
    }
    if (!layout.shows(Placeholder.PROMPT)) {
      return encode(kept);
    }
    PromptDraft nearby = kept.withMemory("").withTurns(0, 0);
    return encode(
        kept.withPrompt(
            longest(TextTrimmer.KEEP_HEAD, whole.prompt(), kept::withPrompt, nearby::withPrompt)));
  }

  /** Adds the tail of the newest turn that did not fit, where the mode allows that. */
  private Prompt fitOlderTurn(PromptDraft kept) {
    if (byMessage && kept.first() < turns.size()) {
      return encode(withoutRefusedOpening(kept));
    }
    int older = kept.first() - 1;
    PromptDraft longer = kept.withTurns(older, turns.size());
    PromptDraft nearby = kept.withMemory("").withTurns(older, older + 1);
    String tail =
        longest(
            TextTrimmer.KEEP_TAIL,
            turns.get(older).message(),
            longer::withFirstMessage,
            nearby::withFirstMessage);
    return encode(tail.isEmpty() ? kept : longer.withFirstMessage(tail));
  }

  /** Where a history must open with the user, the bot's answer goes with its dropped question. */
  private PromptDraft withoutRefusedOpening(PromptDraft kept) {
    int user = kept.first();
    while (user < turns.size() && turns.get(user).role() == Role.BOT) {
      user++;
    }
    if (user == kept.first() || user == turns.size() || !layout.needsOpening(kept)) {
      return kept;
    }
    PromptDraft shorter = kept.withTurns(user, turns.size());
    return count(shorter) <= budget ? shorter : kept;
  }

  /**
   * The most of a value that fits. It is sought in a small draft that holds only what is {@code
   * nearby}, and again in the {@code full} one if that turns out to count differently.
   */
  private String longest(
      TextTrimmer cut,
      String value,
      Function<String, PromptDraft> full,
      Function<String, PromptDraft> nearby) {
    String least = cut.atLeast(value, 1);
    int rest = count(full.apply(least)) - count(nearby.apply(least));
    String found = cut.longest(value, kept -> count(nearby.apply(kept)), budget - rest);
    String more = cut.atLeast(value, found.length() + 1L);
    boolean confirmed =
        (found.isEmpty() || count(full.apply(found)) <= budget)
            && (more.equals(found) || count(full.apply(more)) > budget);
    return confirmed ? found : cut.longest(value, kept -> count(full.apply(kept)), budget);
  }

  private boolean isOverBudget(int turn) {
    return layout.shows(turns.get(turn).role(), Placeholder.MESSAGE)
        && isOverBudget(turns.get(turn).message());
  }

  /** Whether a long value alone is surely over budget, found without encoding all of it. */
  private boolean isOverBudget(String value) {
    long enough = (long) budget + SLACK;
    for (long length = CHARACTERS_PER_TOKEN * enough; length < value.length(); length *= 2) {
      if (tokenizer.encodePlain(TextTrimmer.KEEP_TAIL.atLeast(value, length)).length > enough) {
        return true;
      }
    }
    return false;
  }

  private boolean fits(Prompt prompt) {
    return prompt.tokenCount() <= budget;
  }

  private int count(PromptDraft draft) {
    return encode(draft).tokenCount();
  }

  private int[] encode(PromptDraft draft, Kind part) {
    return tokenizer.encode(layout.part(draft, part, ""));
  }

  /** The draft that is returned has usually just been counted, so the last to fit is kept. */
  private Prompt encode(PromptDraft draft) {
    if (lastToFit != null && lastToFit.draft().equals(draft)) {
      return lastToFit;
    }
    List<Segment> segments = layout.segments(draft);
    Prompt prompt = new Prompt(draft, segments, framed(tokenizer.encode(segments)));
    if (fits(prompt)) {
      lastToFit = prompt;
    }
    return prompt;
  }

  /** The ids with the model's prefix and suffix, once each, even if a template wrote them too. */
  private int[] framed(int[] ids) {
    if (prefix.length + suffix.length == 0) {
      return ids;
    }
    int start = 0;
    while (TokenIdList.holdsAt(ids, start, prefix)) {
      start += prefix.length;
    }
    int length = ids.length - start;
    if (length >= suffix.length && TokenIdList.holdsAt(ids, ids.length - suffix.length, suffix)) {
      length -= suffix.length;
    }
    int[] framed = new int[prefix.length + length + suffix.length];
    System.arraycopy(prefix, 0, framed, 0, prefix.length);
    System.arraycopy(ids, start, framed, prefix.length, length);
    System.arraycopy(suffix, 0, framed, prefix.length + length, suffix.length);
    return framed;
  }
}
