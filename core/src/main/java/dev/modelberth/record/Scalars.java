package dev.modelberth.record;

import dev.modelberth.internal.base.PythonLiteral;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import java.util.Locale;
import java.util.regex.Pattern;

/** Single values, as Python prints them and as people retype them. */
final class Scalars {
  private static final Pattern GROUPED =
      Pattern.compile("[+-]?[1-9]\\d{0,2}(?:[,_'\\h]\\d{3})+(?:\\.\\d*)?");
  private static final Pattern EITHER_COMMA = Pattern.compile("[+-]?[1-9]\\d{0,2},\\d{3}");
  private static final Pattern NEEDS_QUOTES =
      Pattern.compile("[\\p{Cc}\\v]|^[\\h'\"]|\\h$|^(?i:none|null|nan|)$");

  private Scalars() {}

  static long count(String text) {
    try {
      long count = decimal(text).longValueExact();
      // 11.000 is eleven thousand in much of Europe.
      if (count >= 0 && !text.matches("[1-9]\\d{0,2}\\.000")) {
        return count;
      }
    } catch (ArithmeticException e) {
      // Reported below.
    }
    throw expected("a whole number from 0 up", text);
  }

  static double number(String text) {
    if (EITHER_COMMA.matcher(text).matches()) {
      throw expected("a number whose comma has only one meaning. Use a decimal point", text);
    }
    double number = decimal(text).doubleValue();
    if (!Double.isFinite(number)) {
      throw expected("a finite number", text);
    }
    return number;
  }

  static boolean flag(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true", "yes", "1" -> true;
      case "false", "no", "0" -> false;
      default -> throw expected("True or False", text);
    };
  }

  /** A time without an offset is in UTC. */
  static OffsetDateTime time(String text) {
    try {
      TemporalAccessor time =
          DateTimeFormatter.ISO_DATE_TIME.parseBest(
              text.replaceFirst(" ", "T"), OffsetDateTime::from, LocalDateTime::from);
      return time instanceof LocalDateTime local
          ? local.atOffset(ZoneOffset.UTC)
          : OffsetDateTime.from(time);
    } catch (DateTimeException e) {
      throw expected("a time such as 2025-07-17T10:26:46+00:00", text);
    }
  }

  static String writeTime(Instant time) {
    return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time.atOffset(ZoneOffset.UTC)) + "+00:00";
  }

  static LocalDate date(String text) {
    try {
      return LocalDate.parse(text.replace('/', '-'));
    } catch (DateTimeException e) {
      throw expected("a date such as 2025-07-17", text);
    }
  }

  /** Text stands bare, unless that would break its line or read back as something else. */
  static String writeText(String text) {
    return NEEDS_QUOTES.matcher(text).find() ? PythonLiteral.quote(text) : text;
  }

  static String text(String text) {
    if (text.length() > 1 && text.matches("(?s)(['\"]).*\\1")) {
      try {
        return PythonLiteral.parse(text).asText(text);
      } catch (IllegalArgumentException e) {
        // The quotes are part of the text.
      }
    }
    return text;
  }

  static IllegalArgumentException expected(String what, Object actual) {
    String text = actual.toString();
    return new IllegalArgumentException(
        "'" + (text.length() > 60 ? text.substring(0, 60) + "…" : text) + "' is not " + what + ".");
  }

  private static BigDecimal decimal(String text) {
    if (text.length() > 60) {
      throw expected("a number", text);
    }
    try {
      return new BigDecimal(
          GROUPED.matcher(text).matches()
              ? text.replaceAll("[,_'\\h]", "")
              : text.replace(',', '.'));
    } catch (NumberFormatException e) {
      throw expected("a number", text);
    }
  }
}
