package dev.modelberth.internal.base;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.util.Locale;
import java.util.stream.StreamSupport;

/** Converts between Python's literals and JSON trees. Nothing is evaluated. */
public final class PythonLiteral {
  /** How deep lists and dictionaries may nest. */
  public static final int MAX_DEPTH = 32;

  private PythonLiteral() {}

  /**
   * Reads what {@code ast.literal_eval} reads, less bytes and complex numbers. Tuples and sets
   * become arrays. JSON's {@code true}, {@code false} and {@code null} are taken too.
   *
   * @throws IllegalArgumentException with the line and column of the fault
   */
  public static JsonNode parse(String text) {
    return new PythonParser(text).document();
  }

  /** Writes the value as Python's {@code repr} does. */
  public static String write(JsonNode value) {
    return switch (value.getNodeType()) {
      case OBJECT ->
          value.properties().stream()
              .map(field -> quote(field.getKey()) + ": " + write(field.getValue()))
              .collect(joining(", ", "{", "}"));
      case ARRAY ->
          StreamSupport.stream(value.spliterator(), false)
              .map(PythonLiteral::write)
              .collect(joining(", ", "[", "]"));
      case BOOLEAN -> value.booleanValue() ? "True" : "False";
      case NULL, MISSING -> "None";
      case NUMBER -> value.isIntegralNumber() ? value.asText() : decimal(value.doubleValue());
      default -> quote(value.asText());
    };
  }

  /** The text as a Python string, on one line, with what is invisible escaped. */
  public static String quote(String text) {
    char quote = text.contains("'") && !text.contains("\"") ? '"' : '\'';
    return text.codePoints()
        .mapToObj(c -> c == quote ? "\\" + quote : escape(c))
        .collect(joining("", String.valueOf(quote), String.valueOf(quote)));
  }

  private static String escape(int c) {
    return switch (c) {
      case '\\' -> "\\\\";
      case '\n' -> "\\n";
      case '\r' -> "\\r";
      case '\t' -> "\\t";
      default -> {
        if (isPrintable(c)) {
          yield Character.toString(c);
        }
        yield c > 0xFFFF
            ? "\\U%08x".formatted(c)
            : c > 0xFF ? "\\u%04x".formatted(c) : "\\x%02x".formatted(c);
      }
    };
  }

  private static boolean isPrintable(int c) {
    return switch (Character.getType(c)) {
      case Character.CONTROL,
          Character.FORMAT,
          Character.SURROGATE,
          Character.PRIVATE_USE,
          Character.UNASSIGNED ->
          false;
      default -> c == ' ' || !Character.isSpaceChar(c);
    };
  }

  private static String decimal(double value) {
    if (!Double.isFinite(value)) {
      return Double.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
    }
    BigDecimal digits = BigDecimal.valueOf(value).stripTrailingZeros();
    int exponent = digits.precision() - digits.scale() - 1;
    if (exponent < -4 || exponent >= 16) {
      String mantissa = digits.movePointLeft(exponent).stripTrailingZeros().toPlainString();
      return String.format(Locale.ROOT, "%se%+03d", mantissa, exponent);
    }
    return digits.toPlainString() + (digits.scale() > 0 ? "" : ".0");
  }
}
