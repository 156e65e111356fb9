package dev.modelberth.arena;

import java.util.Locale;

/** The fields of a vote that are read. */
enum VoteColumn {
  LEFT,
  RIGHT,
  MODEL_A,
  MODEL_B,
  WINNER,
  LEFT_LENGTH,
  RIGHT_LENGTH,
  OTHER;

  static VoteColumn named(String name) {
    return switch (key(name)) {
      case "left" -> LEFT;
      case "right" -> RIGHT;
      case "modela" -> MODEL_A;
      case "modelb" -> MODEL_B;
      case "winner" -> WINNER;
      case "leftlength", "lengtha" -> LEFT_LENGTH;
      case "rightlength", "lengthb" -> RIGHT_LENGTH;
      default -> OTHER;
    };
  }

  /** A name or label without its case, spaces, quotes and joining marks. */
  static String key(String name) {
    StringBuilder key = new StringBuilder();
    for (int i = 0; i < name.length(); i++) {
      char c = name.charAt(i);
      if (!Character.isSpaceChar(c) && "\t_-()\"'\uFEFF".indexOf(c) < 0) {
        key.append(c);
      }
    }
    return key.toString().toLowerCase(Locale.ROOT);
  }
}
