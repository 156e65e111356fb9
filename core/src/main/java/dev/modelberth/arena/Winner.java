package dev.modelberth.arena;

/** The side that a voter preferred. */
public enum Winner {
  LEFT,
  RIGHT,
  /** Both replies were equally good, or equally bad. Each side gets half a win. */
  TIE;

  /** The left model's score: 1, 0 or a half. The right model gets the rest. */
  public double leftScore() {
    return switch (this) {
      case LEFT -> 1;
      case RIGHT -> 0;
      case TIE -> 0.5;
    };
  }
}
