package dev.modelberth.inference.internal;

import dev.modelberth.inference.Completion;
import dev.modelberth.inference.CompletionPiece;
import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.InferenceException.Reason;
import java.util.Arrays;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What has arrived of one reply, and when. It belongs to the thread that makes the call. */
public final class Reply {
  /** A count that the server did not give. */
  public static final int UNKNOWN = -1;

  final boolean keepsText;
  final long stallNanos;
  int inputTokens = UNKNOWN;
  int cachedTokens = UNKNOWN;

  private final Dialect dialect;
  private final Choice[] choices;
  private final @Nullable Consumer<CompletionPiece> onPiece;
  private int outputTokens = UNKNOWN;
  private int pieces;
  private long firstTextAt;
  private long lastTextAt;
  private boolean hasText;
  private boolean textAfterFinish;

  private Reply(
      Dialect dialect,
      int candidates,
      boolean keepsText,
      @Nullable Consumer<CompletionPiece> onPiece,
      long stallNanos) {
    this.dialect = dialect;
    this.choices = new Choice[candidates];
    this.keepsText = keepsText;
    this.onPiece = onPiece;
    this.stallNanos = stallNanos;
    Arrays.setAll(choices, unused -> new Choice());
  }

  public static Reply keepingText(
      Dialect dialect, int candidates, @Nullable Consumer<CompletionPiece> onPiece) {
    return new Reply(dialect, candidates, true, onPiece, 0);
  }

  /**
   * A reply whose text is only timed. It may pause for {@code stallNanos}, or without limit for 0.
   */
  public static Reply timed(Dialect dialect, int candidates, long stallNanos) {
    return new Reply(dialect, candidates, false, null, stallNanos);
  }

  /** How many events of a stream held text or reasoning. */
  public int pieces() {
    return pieces;
  }

  /** By {@link System#nanoTime}. Meaningless without {@link #pieces}. */
  public long firstTextAt() {
    return firstTextAt;
  }

  public long lastTextAt() {
    return lastTextAt;
  }

  public int inputTokens() {
    return inputTokens;
  }

  public int cachedTokens() {
    return cachedTokens;
  }

  /** The sum over all candidates. */
  public int outputTokens() {
    if (dialect != Dialect.LLAMA_CPP || outputTokens == UNKNOWN) {
      return outputTokens;
    }
    // llama-server counts one candidate at a time. The last count stands for any that has none.
    int sum = 0;
    for (Choice choice : choices) {
      sum += choice.tokens == UNKNOWN ? outputTokens : choice.tokens;
    }
    return sum;
  }

  /**
   * Whether nothing shows that the model ran. One that rightly says nothing counts its last token.
   */
  public boolean isBlank() {
    return !hasText && outputTokens() <= 0;
  }

  public Completion toCompletion() {
    return new Completion(
        Arrays.stream(choices).map(Choice::toCandidate).toList(),
        known(inputTokens),
        known(outputTokens()),
        known(cachedTokens));
  }

  void add(ReplyParser.Piece piece, long arrivedAt, boolean whole) throws BadReplyException {
    if (piece.index < 0 || piece.index >= choices.length) {
      return; // More than was asked for.
    }
    if (piece.finishReason.equals("error") || piece.finishReason.equals("abort")) {
      throw ServerErrors.insideSuccess("generation ended with '" + piece.finishReason + "'");
    }
    Choice choice = choices[piece.index];
    choice.seen |= piece.generated || !piece.finishReason.isEmpty();
    choice.logProbabilitySum += piece.logProbabilitySum;
    choice.logProbabilityCount += piece.logProbabilityCount;
    hasText |= piece.hasText;
    if (piece.hasText && !whole) {
      firstTextAt = pieces++ == 0 ? arrivedAt : firstTextAt;
      lastTextAt = arrivedAt;
      textAfterFinish |= !choice.finishReason.isEmpty();
    }
    if (!piece.finishReason.isEmpty()) {
      choice.finishReason = piece.finishReason;
    }
    if (onPiece == null && piece.finishReason.equals("length") && piece.text.endsWith("\uFFFD")) {
      // The limit fell inside a character. A stream holds those bytes back, so drop them here too.
      piece.text = piece.text.substring(0, piece.text.length() - 1);
    }
    if (!piece.text.isEmpty()) {
      choice.text.append(piece.text);
    }
    if (onPiece != null) {
      onPiece.accept(piece);
    }
  }

  /** Takes a count that came with the candidate at {@code index}, or with none if negative. */
  void countOutput(int tokens, int index) {
    outputTokens = tokens;
    if (index >= 0 && index < choices.length) {
      choices[index].tokens = tokens;
    }
  }

  /** KServe gives every piece a finish reason. From such a server, one proves nothing. */
  boolean isFinished() {
    return !textAfterFinish && Arrays.stream(choices).noneMatch(c -> c.finishReason.isEmpty());
  }

  void requireAllCandidates() throws BadReplyException {
    int seen = 0;
    for (Choice choice : choices) {
      seen += choice.seen ? 1 : 0;
    }
    if (seen < choices.length) {
      String what = seen == 0 ? "no completion" : seen + " of " + choices.length + " candidates";
      throw new BadReplyException(Reason.MALFORMED, "answered 200 with " + what);
    }
  }

  private static OptionalInt known(int count) {
    return count < 0 ? OptionalInt.empty() : OptionalInt.of(count);
  }

  private static final class Choice {
    final StringBuilder text = new StringBuilder(0);
    boolean seen;
    String finishReason = "";
    int tokens = UNKNOWN;
    double logProbabilitySum;
    int logProbabilityCount;

    Completion.Candidate toCandidate() {
      return new Completion.Candidate(
          text.toString(),
          finishReason,
          logProbabilityCount == 0
              ? OptionalDouble.empty()
              : OptionalDouble.of(logProbabilitySum / logProbabilityCount));
    }
  }
}
