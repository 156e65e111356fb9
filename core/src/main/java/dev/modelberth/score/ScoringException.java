package dev.modelberth.score;

/** A scorer's server answered, but not with anything that a score can be read from. */
public final class ScoringException extends RuntimeException {
  private static final long serialVersionUID = 1L;
  private static final int EXCERPT = 200;

  public ScoringException(String message) {
    super(message);
  }

  static ScoringException unexpected(String expected, Object answer) {
    String text = answer.toString();
    String excerpt = text.length() <= EXCERPT ? text : text.substring(0, EXCERPT) + "...";
    return new ScoringException("Expected " + expected + ", but the server answered: " + excerpt);
  }
}
