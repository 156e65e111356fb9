package dev.modelberth.examples.cli;

import static java.util.stream.Collectors.joining;

import dev.modelberth.format.Prompt;
import dev.modelberth.format.Segment;
import dev.modelberth.format.Tokenizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Draws a prompt for a person: each part with its tokens, and a mark wherever something was cut.
 */
final class PromptView {

  private static final String TEMPLATE_COLOUR = "\033[36m";
  private static final String CUT_COLOUR = "\033[33m";
  private static final String RESET = "\033[0m";

  private final Prompt prompt;
  private final @Nullable Tokenizer tokenizer;
  private final boolean colours;
  private final StringBuilder page = new StringBuilder();

  PromptView(Prompt prompt, @Nullable Tokenizer tokenizer, boolean colours) {
    this.prompt = prompt;
    this.tokenizer = tokenizer;
    this.colours = colours;
  }

  String render(@Nullable Integer budget) {
    Prompt.Cuts cuts = prompt.cuts();
    List<Prompt.Part> parts = prompt.parts();
    row("part", "tokens", "text");
    addedByTokenizer(/* opening= */ true);
    List<Segment> before = List.of();
    boolean inHistory = false;
    for (Prompt.Part part : parts) {
      if (!inHistory && part.kind() != Prompt.Kind.MEMORY && part.kind() != Prompt.Kind.PROMPT) {
        inHistory = true;
        cut(cuts.droppedTurns(), "older turn", "dropped");
        cut(cuts.messageCharacters(), "character", "cut from the start of this message");
      }
      if (!part.segments().isEmpty()) {
        draw(part, tokensAfter(before, part));
        before = part.segments();
      }
      if (part.kind() == Prompt.Kind.MEMORY) {
        cut(cuts.memoryCharacters(), "character", "cut from the end of the memory");
      } else if (part.kind() == Prompt.Kind.PROMPT) {
        cut(cuts.promptCharacters(), "character", "cut from the end of the prompt");
      }
    }
    addedByTokenizer(/* opening= */ false);
    return page + "\n" + summary(budget) + "\n";
  }

  private String summary(@Nullable Integer budget) {
    long kept = prompt.parts().stream().filter(part -> part.kind().isTurn()).count();
    String turns = kept + " of " + counted(kept + prompt.cuts().droppedTurns(), "turn");
    if (tokenizer == null) {
      return counted(kept, "turn") + ". Add --tokenizer to count tokens.";
    }
    String tokens = prompt.tokenCount() + (budget == null ? "" : " of " + budget) + " tokens";
    return tokens + ", " + turns + (prompt.cuts().any() ? "." : ". Nothing was cut.");
  }

  /** Shows the BOS or the closing token, unless a template wrote it. */
  private void addedByTokenizer(boolean opening) {
    if (tokenizer == null) {
      return;
    }
    int[] ids = opening ? tokenizer.prefixIds() : tokenizer.suffixIds();
    List<Segment> all = prompt.parts().stream().flatMap(part -> part.segments().stream()).toList();
    int[] own = tokenizer.encode(all);
    int from = opening ? 0 : own.length - ids.length;
    boolean written =
        own.length >= ids.length && Arrays.equals(own, from, from + ids.length, ids, 0, ids.length);
    int[] sent = prompt.tokenIds();
    int at = opening ? 0 : sent.length - ids.length;
    if (!written
        && sent.length > own.length
        && Arrays.equals(sent, at, at + ids.length, ids, 0, ids.length)) {
      row(
          "added",
          String.valueOf(ids.length),
          paint(TEMPLATE_COLOUR, visible(tokenizer.decode(ids))));
    }
  }

  /** Counted behind the part before, since a token can span the two. */
  private String tokensAfter(List<Segment> before, Prompt.Part part) {
    if (tokenizer == null) {
      return "";
    }
    List<Segment> both = new ArrayList<>(before);
    both.addAll(part.segments());
    return String.valueOf(tokenizer.encode(both).length - tokenizer.encode(before).length);
  }

  private void draw(Prompt.Part part, String tokens) {
    List<String> lines = new ArrayList<>();
    StringBuilder line = new StringBuilder();
    for (Segment segment : part.segments()) {
      for (String piece : segment.text().split("(?<=\n)", -1)) {
        line.append(segment.trusted() ? paint(TEMPLATE_COLOUR, visible(piece)) : visible(piece));
        if (piece.endsWith("\n")) {
          lines.add(line.toString());
          line.setLength(0);
        }
      }
    }
    if (!line.isEmpty()) {
      lines.add(line.toString());
    }
    row(part.kind().name().toLowerCase(Locale.ROOT), tokens, lines.get(0));
    lines.stream().skip(1).forEach(text -> row("", "", text));
  }

  private void cut(int count, String unit, String how) {
    if (count > 0) {
      row("", "", paint(CUT_COLOUR, "✂ " + counted(count, unit) + " " + how));
    }
  }

  private void row(String label, String tokens, String text) {
    String count = tokenizer == null ? "" : " %6s".formatted(tokens);
    page.append("%-8s%s │ %s\n".formatted(label, count, text));
  }

  private String paint(String colour, String text) {
    return colours && !text.isEmpty() ? colour + text + RESET : text;
  }

  private static String counted(long count, String unit) {
    return count + " " + unit + (count == 1 ? "" : "s");
  }

  /** Shows line ends, and keeps a message's escape codes from driving the terminal. */
  private static String visible(String text) {
    return text.codePoints()
        .mapToObj(
            c -> {
              if (c == '\n') {
                return "↵";
              }
              return Character.isISOControl(c) ? "\\x%02x".formatted(c) : Character.toString(c);
            })
        .collect(joining());
  }
}
