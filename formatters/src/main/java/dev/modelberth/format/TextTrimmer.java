package dev.modelberth.format;

import java.util.function.ToIntFunction;

/** Shortens a text from one end, between whole characters. */
enum TextTrimmer {
  KEEP_HEAD,
  KEEP_TAIL;

  /**
   * Half a word can take more tokens than all of it. So past the first length that is too long, the
   * search looks on for this many characters, while the excess is at most so many tokens.
   */
  private static final int LOOK_ON_CHARACTERS = 24;

  private static final int LOOK_ON_TOKENS = 4;

  /** A longer heap of combining marks counts as several characters. */
  private static final int LONGEST_CHARACTER = 32;

  private static final int ZERO_WIDTH_JOINER = 0x200D;

  /** The longest end of the text whose cost is within the limit. Empty if there is none. */
  String longest(String text, ToIntFunction<String> cost, int limit) {
    int fits = 0;
    int fitsCost = cost.applyAsInt("");
    if (fitsCost > limit + LOOK_ON_TOKENS) {
      return "";
    }
    // Gallops, so that the work depends on the limit and not on the length of the text.
    int over = wholeLength(text, 4L * Math.max(limit - fitsCost, 4));
    int overCost = cost.applyAsInt(keep(text, over));
    while (overCost <= limit) {
      if (over == text.length()) {
        return text;
      }
      fits = over;
      fitsCost = overCost;
      over = wholeLength(text, 2L * over);
      overCost = cost.applyAsInt(keep(text, over));
    }
    // Interpolates, since cost is nearly linear. Every third step bisects, in case it is not.
    for (int step = 1; fitsCost <= limit; step++) {
      double share = step % 3 == 0 ? 0.5 : (limit + 0.5 - fitsCost) / (overCost - fitsCost);
      int length = wholeLength(text, fits + Math.max(1, (long) (share * (over - fits))));
      if (length >= over) {
        break;
      }
      int lengthCost = cost.applyAsInt(keep(text, length));
      if (lengthCost <= limit) {
        fits = length;
        fitsCost = lengthCost;
      } else {
        over = length;
        overCost = lengthCost;
      }
    }
    return keep(text, lookOn(text, fits, cost, limit));
  }

  private int lookOn(String text, int from, ToIntFunction<String> cost, int limit) {
    int fits = from;
    int length = from;
    while (length < text.length() && length - fits < LOOK_ON_CHARACTERS) {
      length = wholeLength(text, length + 1L);
      int excess = cost.applyAsInt(keep(text, length)) - limit;
      if (excess <= 0) {
        fits = length;
      } else if (excess > LOOK_ON_TOKENS) {
        break;
      }
    }
    return fits;
  }

  /** An end of the text that holds at least {@code length} chars, or all of it. */
  String atLeast(String text, long length) {
    return keep(text, wholeLength(text, length));
  }

  private String keep(String text, int length) {
    return this == KEEP_HEAD ? text.substring(0, length) : text.substring(text.length() - length);
  }

  /** Rounds a length up until it splits no character. */
  private int wholeLength(String text, long atLeast) {
    for (long length = atLeast; length < text.length(); length++) {
      int index = (int) (this == KEEP_HEAD ? length : text.length() - length);
      boolean splitsPair = Character.isSurrogatePair(text.charAt(index - 1), text.charAt(index));
      if (!splitsPair && (length - atLeast >= LONGEST_CHARACTER || !joins(text, index))) {
        return (int) length;
      }
    }
    return text.length();
  }

  /** Whether the code points on both sides of the index are seen as one character. */
  private static boolean joins(String text, int index) {
    int before = text.codePointBefore(index);
    int after = text.codePointAt(index);
    if (isFlagLetter(after)) {
      int start = index;
      while (start > 0 && isFlagLetter(text.codePointBefore(start))) {
        start -= 2;
      }
      if ((index - start) % 4 != 0) {
        return true;
      }
    }
    int type = Character.getType(after);
    boolean skinTone = after >= 0x1F3FB && after <= 0x1F3FF;
    boolean tag = after >= 0xE0020 && after <= 0xE007F;
    return type == Character.NON_SPACING_MARK
        || type == Character.COMBINING_SPACING_MARK
        || type == Character.ENCLOSING_MARK
        || skinTone
        || tag
        || before == ZERO_WIDTH_JOINER
        || after == ZERO_WIDTH_JOINER;
  }

  private static boolean isFlagLetter(int codePoint) {
    return codePoint >= 0x1F1E6 && codePoint <= 0x1F1FF;
  }
}
