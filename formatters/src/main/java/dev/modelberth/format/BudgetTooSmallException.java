package dev.modelberth.format;

/** The part of a prompt that is never cut does not fit in the budget. */
public final class BudgetTooSmallException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  private final int requiredTokens;

  BudgetTooSmallException(int budget, int requiredTokens) {
    super(
        "A budget of %s tokens is too small: the response cue and the fixed text of the templates take %s. Raise max_input_tokens, or shorten the templates or the names."
            .formatted(budget, requiredTokens));
    this.requiredTokens = requiredTokens;
  }

  /** The smallest budget that would do, with all else cut. */
  public int requiredTokens() {
    return requiredTokens;
  }
}
