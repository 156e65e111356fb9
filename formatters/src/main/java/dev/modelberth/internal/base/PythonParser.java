package dev.modelberth.internal.base;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A recursive-descent parser of one Python literal. */
final class PythonParser {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final Pattern WORD = Pattern.compile("[\\w.+-]{1,400}");
  private static final Pattern INTEGER = Pattern.compile("[+-]?\\d+");
  private static final Pattern DECIMAL =
      Pattern.compile("[+-]?(\\d+\\.?\\d*|\\.\\d+)([eE][+-]?\\d+)?");
  private static final Pattern OPENING_QUOTE = Pattern.compile("([rRuU]?)('''|\"\"\"|'|\")");
  private static final Pattern CODE_ESCAPE =
      Pattern.compile("x\\p{XDigit}{2}|u\\p{XDigit}{4}|U00\\p{XDigit}{6}|([0-7]{1,3})");

  private final String text;
  private final Matcher matcher;
  private int at;

  PythonParser(String text) {
    // Python reads every line end as \n, inside triple quotes too.
    this.text = TextFiles.withoutMark(text).replace("\r\n", "\n").replace('\r', '\n');
    this.matcher = WORD.matcher(this.text);
  }

  JsonNode document() {
    JsonNode value = value(0);
    skipBlanks();
    if (at < text.length()) {
      throw expected("the end of the text");
    }
    return value;
  }

  private JsonNode value(int depth) {
    skipBlanks();
    if (sees(OPENING_QUOTE)) {
      return NODES.textNode(strings());
    }
    if (at == text.length() || "{[(".indexOf(text.charAt(at)) < 0) {
      return word();
    }
    if (depth == PythonLiteral.MAX_DEPTH) {
      throw fault("Values nest deeper than the limit of " + PythonLiteral.MAX_DEPTH);
    }
    char bracket = text.charAt(at++);
    char closing = bracket == '{' ? '}' : bracket == '[' ? ']' : ')';
    if (take(closing)) {
      return bracket == '{' ? NODES.objectNode() : NODES.arrayNode();
    }
    JsonNode first = value(depth + 1);
    if (bracket == '(' && take(')')) {
      return first;
    }
    if (bracket == '{' && take(':')) {
      return dictionary(first, depth + 1);
    }
    ArrayNode items = NODES.arrayNode().add(first);
    while (continues(closing)) {
      items.add(value(depth + 1));
    }
    return items;
  }

  private ObjectNode dictionary(JsonNode firstKey, int depth) {
    ObjectNode fields = NODES.objectNode();
    JsonNode key = firstKey;
    while (true) {
      if (key.isContainerNode()) {
        throw fault("A key must be a string or a number");
      }
      if (fields.has(key.asText())) {
        throw fault("The key " + PythonLiteral.write(key) + " comes twice");
      }
      fields.set(key.asText(), value(depth));
      if (!continues('}')) {
        return fields;
      }
      key = value(depth);
      if (!take(':')) {
        throw expected("':'");
      }
    }
  }

  /** Passes the comma or the closing bracket after an item, and says whether another follows. */
  private boolean continues(char closing) {
    boolean comma = take(',');
    if (take(closing)) {
      return false;
    }
    if (!comma) {
      throw expected("',' or '" + closing + "'");
    }
    return true;
  }

  private JsonNode word() {
    if (!sees(WORD)) {
      throw expected("a value");
    }
    String word = matcher.group();
    JsonNode value =
        switch (word) {
          case "True", "true" -> NODES.booleanNode(true);
          case "False", "false" -> NODES.booleanNode(false);
          case "None", "null" -> NODES.nullNode();
          case "inf", "Infinity" -> NODES.numberNode(Double.POSITIVE_INFINITY);
          case "-inf", "-Infinity" -> NODES.numberNode(Double.NEGATIVE_INFINITY);
          case "nan", "NaN" -> NODES.numberNode(Double.NaN);
          default -> number(word);
        };
    at += word.length();
    return value;
  }

  private JsonNode number(String word) {
    String digits = word.replace("_", "");
    if (INTEGER.matcher(digits).matches()) {
      BigInteger value = new BigInteger(digits);
      if (value.bitLength() < Integer.SIZE) {
        return NODES.numberNode(value.intValue());
      }
      return value.bitLength() < Long.SIZE
          ? NODES.numberNode(value.longValue())
          : NODES.numberNode(value);
    }
    if (DECIMAL.matcher(digits).matches()) {
      return NODES.numberNode(Double.parseDouble(digits));
    }
    throw fault("Expected a value but found " + word);
  }

  /** Strings that stand side by side are one string. */
  private String strings() {
    StringBuilder value = new StringBuilder();
    while (sees(OPENING_QUOTE)) {
      int start = at;
      boolean raw = matcher.group(1).equalsIgnoreCase("r");
      String quote = matcher.group(2);
      at = matcher.end();
      while (!text.startsWith(quote, at)) {
        if (at == text.length() || (text.charAt(at) == '\n' && quote.length() == 1)) {
          at = start;
          throw fault("No quote closes the string that starts");
        }
        char c = text.charAt(at++);
        if (c != '\\' || at == text.length()) {
          value.append(c);
        } else if (raw) {
          value.append(c).append(text.charAt(at++));
        } else {
          value.append(escape());
        }
      }
      at += quote.length();
      skipBlanks();
    }
    return value.toString();
  }

  private String escape() {
    if (sees(CODE_ESCAPE)) {
      int code =
          matcher.group(1) != null
              ? Integer.parseInt(matcher.group(), 8)
              : Integer.parseInt(matcher.group().substring(1), 16);
      if (Character.isValidCodePoint(code)) {
        at = matcher.end();
        return Character.toString(code);
      }
    }
    char c = text.charAt(at++);
    return switch (c) {
      case 'n' -> "\n";
      case 'r' -> "\r";
      case 't' -> "\t";
      case 'b' -> "\b";
      case 'f' -> "\f";
      case 'a' -> "\007";
      case 'v' -> "\013";
      case '\n' -> "";
      case '\\', '\'', '"' -> String.valueOf(c);
      case 'x', 'u', 'U', 'N' -> throw fault("The escape \\" + c + " needs a character's code");
      default -> "\\" + c;
    };
  }

  private boolean sees(Pattern pattern) {
    return matcher.usePattern(pattern).region(at, text.length()).lookingAt();
  }

  private boolean take(char c) {
    skipBlanks();
    boolean found = at < text.length() && text.charAt(at) == c;
    if (found) {
      at++;
    }
    return found;
  }

  private void skipBlanks() {
    while (at < text.length()) {
      char c = text.charAt(at);
      if (c == '#') {
        int end = text.indexOf('\n', at);
        at = end < 0 ? text.length() : end;
      } else if (Character.isWhitespace(c) || Character.isSpaceChar(c)) {
        at++;
      } else {
        return;
      }
    }
  }

  private IllegalArgumentException expected(String what) {
    String found =
        at == text.length()
            ? "the end of the text"
            : PythonLiteral.quote(Character.toString(text.codePointAt(at)));
    return fault("Expected " + what + " but found " + found);
  }

  private IllegalArgumentException fault(String what) {
    long line = text.chars().limit(at).filter(c -> c == '\n').count() + 1;
    int column = at - text.lastIndexOf('\n', at - 1);
    return new IllegalArgumentException(what + " at line " + line + ", column " + column + ".");
  }
}
