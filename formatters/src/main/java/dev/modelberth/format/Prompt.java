package dev.modelberth.format;

import static java.util.stream.Collectors.joining;

import java.util.List;

/**
 * What a model reads: text, token ids, and what was cut to fit the budget. Immutable.
 *
 * <p>Send a server the {@link #tokenIds}. Given the text, it would add a second BOS, and would obey
 * control tokens that a user typed.
 */
public final class Prompt {
  /** The five templates, in the order in which they first appear. */
  public enum Kind {
    MEMORY,
    PROMPT,
    BOT,
    USER,
    RESPONSE;

    /** Whether this is the template of a turn. */
    public boolean isTurn() {
      return this == BOT || this == USER;
    }
  }

  /** One filled-in template. */
  public record Part(Kind kind, List<Segment> segments) {
    public Part {
      segments = List.copyOf(segments);
    }

    public String text() {
      return segments.stream().map(Segment::text).collect(joining());
    }
  }

  /**
   * What was cut. Characters are counted as {@link String#length} counts them.
   *
   * @param memoryCharacters cut from the end of the memory
   * @param promptCharacters cut from the end of the example prompt
   * @param droppedTurns how many of the oldest turns are gone altogether
   * @param messageCharacters cut from the start of the oldest turn that is left
   */
  public record Cuts(
      int memoryCharacters, int promptCharacters, int droppedTurns, int messageCharacters) {
    /** Nothing was cut. */
    public static final Cuts NONE = new Cuts(0, 0, 0, 0);

    public boolean any() {
      return !equals(NONE);
    }
  }

  private final PromptDraft draft;
  private final List<Segment> segments;
  private final int[] ids;

  Prompt(PromptDraft draft, List<Segment> segments, int[] ids) {
    this.draft = draft;
    this.segments = segments;
    this.ids = ids;
  }

  PromptDraft draft() {
    return draft;
  }

  /** The parts, joined. It omits a BOS that the tokenizer adds. */
  public String text() {
    return segments.stream().map(Segment::text).collect(joining());
  }

  /** What follows the last of the users' text: the response cue, and any markers before it. */
  public String ending() {
    int start = segments.size();
    while (start > 0 && segments.get(start - 1).trusted()) {
      start--;
    }
    return segments.subList(start, segments.size()).stream().map(Segment::text).collect(joining());
  }

  /** A copy of all ids, BOS included. Empty if the prompt was formatted without a tokenizer. */
  public int[] tokenIds() {
    return ids.clone();
  }

  public int tokenCount() {
    return ids.length;
  }

  /**
   * Memory, example prompt, each turn that was kept, and the response cue. A part may be empty. A
   * model's own template has them in its own order, each with the markers before it, and no empty
   * ones.
   */
  public List<Part> parts() {
    return draft.layout().parts(draft);
  }

  public Cuts cuts() {
    return draft.cuts();
  }

  /** Holds nothing that was said, so it is safe to log. */
  @Override
  public String toString() {
    return "Prompt[tokens=" + ids.length + ", " + cuts() + "]";
  }
}
