package dev.modelberth.inference;

import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Respells what Python's {@code repr} prints as JSON. JSON itself passes through unchanged. */
final class PythonSyntax {
  private static final Pattern TOKEN =
      Pattern.compile(
          "\"(?:[^\"\\\\]++|\\\\.)*+\"|'(?:[^'\\\\]++|\\\\.)*+'|True|False|None|[()\\uFEFF]|,(?=\\s*+[\\]})])",
          Pattern.DOTALL);
  private static final Pattern ESCAPE =
      Pattern.compile("\\\\x\\p{XDigit}{2}|\\\\U00(?:0\\p{XDigit}|10)\\p{XDigit}{4}|\\\\.|\"");
  private static final Map<String, String> WORDS =
      Map.of(
          "True", "true", "False", "false", "None", "null", "(", "[", ")", "]", ",", " ", "\uFEFF",
          " ");

  private PythonSyntax() {}

  static String toJson(String text) {
    return TOKEN
        .matcher(text)
        .replaceAll(token -> Matcher.quoteReplacement(respell(token.group())));
  }

  private static String respell(String token) {
    String word = WORDS.get(token);
    if (word != null) {
      return word;
    }
    Matcher escapes = ESCAPE.matcher(token.substring(1, token.length() - 1));
    return '"'
        + escapes.replaceAll(escape -> Matcher.quoteReplacement(escape(escape.group())))
        + '"';
  }

  private static String escape(String escape) {
    if (escape.length() == 1) {
      return "\\\"";
    } else if (escape.length() == 2) {
      return escape.equals("\\'") ? "'" : escape;
    } else if (escape.charAt(1) == 'x') {
      return "\\u00" + escape.substring(2);
    }
    return Character.toString(Integer.parseInt(escape.substring(2), 16));
  }
}
