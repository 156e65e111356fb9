package dev.modelberth.examples.arena;

import java.util.Locale;
import java.util.stream.Collector;
import java.util.stream.Collectors;

/** Markup. Whatever goes into it is escaped unless it is markup too, so names stay text. */
final class Html {
  static final Html NONE = new Html("");

  private final String markup;

  private Html(String markup) {
    this.markup = markup;
  }

  /** Fills each {@code {}} of a template, which must be a constant. */
  static Html of(String template, Object... values) {
    String[] parts = template.split("\\{}", -1);
    if (parts.length != values.length + 1) {
      throw new IllegalStateException(values.length + " values for " + template);
    }
    StringBuilder markup = new StringBuilder(parts[0]);
    for (int i = 0; i < values.length; i++) {
      markup.append(render(values[i])).append(parts[i + 1]);
    }
    return new Html(markup.toString());
  }

  static Collector<Html, ?, Html> joining() {
    return Collectors.collectingAndThen(
        Collectors.mapping(Html::toString, Collectors.joining()), Html::new);
  }

  /** A number for people: grouped, with so many decimals. */
  static String number(double value, int decimals) {
    return String.format(Locale.ROOT, "%,." + decimals + "f", value);
  }

  static String count(long count) {
    return String.format(Locale.ROOT, "%,d", count);
  }

  @Override
  public String toString() {
    return markup;
  }

  private static String render(Object value) {
    if (value instanceof Html html) {
      return html.markup;
    }
    if (value instanceof Double coordinate) {
      return String.format(Locale.ROOT, "%.1f", coordinate);
    }
    return value
        .toString()
        .replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("\"", "&quot;")
        .replace("'", "&#39;");
  }
}
