package dev.modelberth.registry.internal;

/** PostgreSQL's text can't hold U+0000, so it is escaped with U+FFFF, which is no character. */
final class NulEscaping {
  private static final String ESCAPE = "\uFFFF";

  private NulEscaping() {}

  static String escape(String text) {
    return text.replace(ESCAPE, ESCAPE + "1").replace("\0", ESCAPE + "0");
  }

  static String restore(String text) {
    return text.replace(ESCAPE + "0", "\0").replace(ESCAPE + "1", ESCAPE);
  }
}
