package dev.modelberth.arena;

import java.text.Normalizer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns the fields of rows into votes, by the same rules for every kind of file. */
final class VoteRowParser {
  private static final Pattern SPACE = Pattern.compile("\\p{Zs}");
  private static final int MAX_NAME = 1000;

  private final Tally tally = new Tally();
  private long selfBattles;
  private boolean hasLengths;

  /** The line being read, for errors. */
  long line;

  /** The name without padding, and with spaces and accents in one form. */
  private static String name(String text) {
    if (text.length() > MAX_NAME) {
      throw new IllegalArgumentException("A model's name is over 1,000 characters long.");
    }
    String name =
        Normalizer.normalize(SPACE.matcher(text).replaceAll(" ").strip(), Normalizer.Form.NFC);
    if (name.isEmpty()) {
      throw new IllegalArgumentException("A model's name is missing.");
    }
    return name;
  }

  private static @Nullable Winner side(String label) {
    return switch (VoteColumn.key(label)) {
      case "left", "modela" -> Winner.LEFT;
      case "right", "modelb" -> Winner.RIGHT;
      case "tie", "tiebothbad", "bothbad" -> Winner.TIE;
      default -> null;
    };
  }

  private static Winner winner(Model left, Model right, WinnerField field) {
    Winner named =
        field.name.equals(left.name)
            ? Winner.LEFT
            : field.name.equals(right.name) ? Winner.RIGHT : null;
    if (field.side != null && named != null && field.side != named) {
      throw new IllegalArgumentException(
          "The winner "
              + quote(field.name)
              + " is both a result and the name of the other model. Rename that model.");
    }
    Winner winner = field.side != null ? field.side : named;
    boolean likeLeft = winner == null && field.name.equalsIgnoreCase(left.name);
    if (winner == null && likeLeft != field.name.equalsIgnoreCase(right.name)) {
      winner = likeLeft ? Winner.LEFT : Winner.RIGHT;
    }
    if (winner == null) {
      throw new IllegalArgumentException(
          (field.name.isEmpty()
                  ? "The winner is missing."
                  : quote(field.name) + " is not a winner.")
              + " Use left, right or tie, or model_a, model_b, tie (bothbad) or both_bad, or the name of one of the two models.");
    }
    return winner;
  }

  private static int length(String text) {
    try {
      // A data frame writes whole numbers as 12.0 once a column has a gap.
      double length = Double.parseDouble(text);
      if (length >= 0 && length == (int) length) {
        return (int) length;
      }
    } catch (NumberFormatException e) {
      // Reported below.
    }
    throw new IllegalArgumentException(quote(text) + " is not a length. Use a whole number.");
  }

  int gap(String leftLength, String rightLength) {
    if (leftLength.isBlank() || rightLength.isBlank()) {
      return 0;
    }
    hasLengths = true;
    return Tally.lengthGap(length(leftLength), length(rightLength));
  }

  void count(Model left, Model right, int gap, WinnerField field) {
    Winner winner = winner(left, right, field);
    if ((left.index < 0 || right.index < 0) && !left.name.equals(right.name)) {
      left.index = tally.index(left.name);
      right.index = tally.index(right.name);
    }
    if (left.index == right.index || left.index < 0 || right.index < 0) {
      selfBattles++;
    } else {
      tally.add(left.index, right.index, gap, winner);
    }
  }

  VoteFile result() {
    return new VoteFile(tally, selfBattles, hasLengths);
  }

  private static String quote(String text) {
    return "'" + (text.length() > 60 ? text.substring(0, 60) + "…" : text) + "'";
  }

  /** A winner as a file spells it: a side, a tie, or a model's name. */
  static final class WinnerField {
    private final String name;
    private final @Nullable Winner side;

    WinnerField(String spelling) {
      this.name = SPACE.matcher(spelling).replaceAll("").isBlank() ? "" : name(spelling);
      this.side = side(spelling);
    }
  }

  /** A model as a file spells it. It enters the tally with its first battle against another. */
  static final class Model {
    private final String name;
    private int index = -1;

    Model(String spelling) {
      this.name = name(spelling);
    }
  }
}
