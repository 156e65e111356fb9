package dev.modelberth.format.internal.jinja;

import java.util.Locale;

/** A template is malformed, raised an error, or passed a limit. */
public final class TemplateException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final boolean overLimit;

  TemplateException(String message) {
    this(message, false);
  }

  private TemplateException(String message, boolean overLimit) {
    // Refusals are routine, and the interpreter's frames would tell nobody anything.
    super(message, null, false, false);
    this.overLimit = overLimit;
  }

  static TemplateException overLimit(long limit, String unit) {
    return new TemplateException(
        String.format(Locale.ROOT, "it passes the limit of %,d %s", limit, unit), true);
  }

  /** Whether it ran into a limit, which other messages would not cure. */
  public boolean isOverLimit() {
    return overLimit;
  }
}
