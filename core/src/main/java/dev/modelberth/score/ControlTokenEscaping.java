package dev.modelberth.score;

import java.util.regex.Pattern;

/** Keeps users' text from being read as control tokens by a server that tokenizes it itself. */
final class ControlTokenEscaping {
  /** Just inside the bracket of {@code <|im_end|>}, {@code </s>}, {@code [INST]} or the like. */
  private static final Pattern INSIDE_MARKER =
      Pattern.compile("(?<=<)(?=[^<>\\n]{1,64}>)|(?<=\\[)(?=/?\\w{1,32}])");

  private ControlTokenEscaping() {}

  /** The text with a space inside the opening bracket of whatever is shaped like a marker. */
  static String defuse(String text) {
    return INSIDE_MARKER.matcher(text).replaceAll(" ");
  }
}
