package dev.modelberth.format;

/**
 * Something in a formatter that raises no error, and makes a model's replies worse.
 *
 * @param message names the template, the fault and the cure
 */
public record LintWarning(Rule rule, String message) {
  /** What {@link PromptFormatter#lint} looks for. More may be added. */
  public enum Rule {
    /** Text that looks like a control token is not one of this model's. */
    UNKNOWN_MARKER,
    /** A template writes a BOS, and so does the tokenizer. */
    DOUBLED_BOS,
    /** The response cue ends in a space. */
    TRAILING_SPACE,
    /** A turn's template has no {@code {message}}. */
    MISSING_MESSAGE,
    /** Nothing stops the model at the end of its turn. */
    NO_STOP_WORD,
    /** The tokenizer closes every input, so the model does not continue the cue. */
    TOKEN_AFTER_CUE,
    /** A template has a backslash and an n where a line end was meant. */
    ESCAPED_NEWLINE,
    /** Turns are marked otherwise than in the model's own chat template. */
    DIFFERS_FROM_MODEL
  }

  /** The message. */
  @Override
  public String toString() {
    return message;
  }
}
