package dev.modelberth.format.internal.jinja;

import dev.modelberth.internal.base.PythonLiteral;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a template into tokens, with {@code trim_blocks} and {@code lstrip_blocks} on. */
final class Lexer {
  enum TokenType {
    DATA,
    OPEN_OUTPUT,
    OPEN_TAG,
    CLOSE,
    NAME,
    STRING,
    NUMBER,
    SYMBOL,
    END
  }

  record Token(TokenType type, String text, int offset) {}

  private static final Pattern OPENING = Pattern.compile("\\{([{%#])([-+]?)");
  private static final Pattern RAW = Pattern.compile("\\s*+raw\\s*+(-?)%}");
  private static final Pattern END_RAW = Pattern.compile("\\{(%)([-+]?)\\s*+endraw\\s*+([-+]?)%}");
  private static final Pattern END_COMMENT = Pattern.compile("([-+]?)#}");
  private static final Pattern END_TAG = Pattern.compile("([-+]?)%}");
  private static final Pattern END_OUTPUT = Pattern.compile("(-?)}}");
  private static final Pattern NAME = Pattern.compile("[\\p{L}_][\\p{L}\\w]*+");
  private static final Pattern INDEX = Pattern.compile("\\d{1,18}");
  private static final Pattern NUMBER =
      Pattern.compile("\\d[\\d_]{0,30}(\\.\\d{1,30})?([eE][-+]?\\d{1,3})?");
  private static final Pattern SYMBOL =
      Pattern.compile("//|\\*\\*|[=!<>]=|[-+*/%~<>=.:|,()\\[\\]{}]");
  private static final Pattern ESCAPE =
      Pattern.compile(
          "\\\\(x\\p{XDigit}{2}|u\\p{XDigit}{4}|U00\\p{XDigit}{6}|[0-7]{1,3}|[nrtbfav\\\\'\"\n])");

  private final String source;
  private final Matcher matcher;
  private final List<Token> tokens = new ArrayList<>();
  private int at;
  private int next;

  Lexer(String template) {
    String lines = template.replace("\r\n", "\n").replace('\r', '\n');
    source = lines.endsWith("\n") ? lines.substring(0, lines.length() - 1) : lines;
    matcher = OPENING.matcher(source);
    while (matcher.usePattern(OPENING).find(at)) {
      readTag();
    }
    add(TokenType.DATA, source.substring(at));
    at = source.length();
    add(TokenType.END, "the end of the template");
  }

  private void readTag() {
    String kind = matcher.group(1);
    addDataBeforeMatch();
    if (kind.equals("#")) {
      require(END_COMMENT, "a comment");
      close(matcher.group(1), true);
    } else if (kind.equals("%") && sees(RAW)) {
      close(matcher.group(1), false);
      require(END_RAW, "a raw block");
      addDataBeforeMatch();
      close(matcher.group(3), true);
    } else {
      readCode(kind.equals("%"));
    }
  }

  private void require(Pattern end, String what) {
    if (!matcher.usePattern(end).find(at)) {
      throw fault(at, what + " is never closed");
    }
  }

  private void addDataBeforeMatch() {
    int end = matcher.start();
    int stripped = end;
    boolean all = matcher.group(2).equals("-");
    while (stripped > at
        && StringMethods.isSpace(source.charAt(stripped - 1))
        && (all || source.charAt(stripped - 1) != '\n')) {
      stripped--;
    }
    boolean blockStartsLine =
        !matcher.group(1).equals("{")
            && matcher.group(2).isEmpty()
            && (stripped == 0 || source.charAt(stripped - 1) == '\n');
    add(TokenType.DATA, source.substring(at, all || blockStartsLine ? stripped : end));
    at = matcher.end();
  }

  /** Passes the delimiter that was just matched, and the white space that goes with it. */
  private void close(String sign, boolean block) {
    at = matcher.end();
    if (sign.equals("-")) {
      skipSpace();
    } else if (sign.isEmpty() && block && source.startsWith("\n", at)) {
      at++;
    }
  }

  private void readCode(boolean block) {
    int start = at;
    add(block ? TokenType.OPEN_TAG : TokenType.OPEN_OUTPUT, block ? "{%" : "{{");
    int braces = 0;
    for (skipSpace(); braces > 0 || !sees(block ? END_TAG : END_OUTPUT); skipSpace()) {
      if (at == source.length()) {
        throw fault(start, "a tag is never closed");
      }
      char c = source.charAt(at);
      braces += c == '{' ? 1 : c == '}' ? -1 : 0;
      if (c == '\'' || c == '"') {
        readString(c);
      } else if (!read(NAME, TokenType.NAME)
          && !read(source.charAt(at - 1) == '.' ? INDEX : NUMBER, TokenType.NUMBER)
          && !read(SYMBOL, TokenType.SYMBOL)) {
        throw fault(at, "unexpected " + PythonLiteral.quote(String.valueOf(c)));
      }
    }
    add(TokenType.CLOSE, "the end of the tag");
    close(matcher.group(1), block);
  }

  private void readString(char quote) {
    int end = at + 1;
    while (end < source.length() && source.charAt(end) != quote) {
      end += source.charAt(end) == '\\' ? 2 : 1;
    }
    if (end >= source.length()) {
      throw fault(at, "a string is never closed");
    }
    add(
        TokenType.STRING,
        ESCAPE
            .matcher(source.substring(at + 1, end))
            .replaceAll(escape -> Matcher.quoteReplacement(unescape(escape.group()))));
    at = end + 1;
  }

  private String unescape(String escape) {
    try {
      return PythonLiteral.parse("'" + escape + "'").asText();
    } catch (IllegalArgumentException e) {
      throw fault(at, escape + " is no character");
    }
  }

  private boolean read(Pattern pattern, TokenType type) {
    boolean found = sees(pattern);
    if (found) {
      add(type, matcher.group());
      at = matcher.end();
    }
    return found;
  }

  private boolean sees(Pattern pattern) {
    return matcher.usePattern(pattern).region(at, source.length()).lookingAt();
  }

  private void skipSpace() {
    while (at < source.length() && StringMethods.isSpace(source.charAt(at))) {
      at++;
    }
  }

  private void add(TokenType type, String text) {
    if (type != TokenType.DATA || !text.isEmpty()) {
      tokens.add(new Token(type, text, at));
    }
  }

  Token peek(int ahead) {
    return tokens.get(Math.min(next + ahead, tokens.size() - 1));
  }

  boolean isAt(TokenType type) {
    return peek(0).type() == type;
  }

  /** Whether a token ahead is this keyword or symbol. */
  boolean isAt(int ahead, String text) {
    Token token = peek(ahead);
    return (token.type() == TokenType.NAME || token.type() == TokenType.SYMBOL)
        && token.text().equals(text);
  }

  /** Passes a keyword or symbol, if it comes next. */
  boolean skip(String text) {
    boolean found = isAt(0, text);
    next += found ? 1 : 0;
    return found;
  }

  void expect(String text) {
    if (!skip(text)) {
      throw unexpected("'" + text + "'");
    }
  }

  String expect(TokenType type) {
    if (!isAt(type)) {
      throw unexpected(
          type == TokenType.CLOSE
              ? "the end of the tag"
              : "a " + type.name().toLowerCase(Locale.ROOT));
    }
    return tokens.get(next++).text();
  }

  TemplateException unexpected(String wanted) {
    return fault(peek(0).offset(), "expected " + wanted + ", but found " + peek(0).text());
  }

  private TemplateException fault(int offset, String what) {
    return new TemplateException(
        "line " + (source.chars().limit(offset).filter(c -> c == '\n').count() + 1) + ": " + what);
  }
}
