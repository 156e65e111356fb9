package dev.modelberth.format;

import dev.modelberth.internal.base.PythonLiteral;

/** A template has a stray brace, or a placeholder that it can't take. */
public final class MalformedTemplateException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  private final String template;
  private final int position;

  MalformedTemplateException(String template, String source, int position, String fault) {
    super(
        "%s, position %s of %s: %s"
            .formatted(template, position, PythonLiteral.quote(source), fault));
    this.template = template;
    this.position = position;
  }

  /** Which template, such as {@code bot_template}. */
  public String template() {
    return template;
  }

  /** The index of the brace at fault, from 0. */
  public int position() {
    return position;
  }
}
