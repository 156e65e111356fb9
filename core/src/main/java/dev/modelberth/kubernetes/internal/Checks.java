package dev.modelberth.kubernetes.internal;

import io.fabric8.kubernetes.api.model.Quantity;
import java.time.Duration;
import java.util.regex.Pattern;

/** The checks that this package's builders share. */
public final class Checks {
  private static final Pattern QUANTITY =
      Pattern.compile("\\d{1,15}(\\.\\d{1,9})?(m|k|[MGTP]|[KMGTP]i)?");
  private static final long LEAST_MEMORY = 4 << 20;

  private Checks() {}

  public static Duration positive(Duration duration, String option) {
    if (duration.isNegative() || duration.isZero() || duration.toDays() > 365) {
      throw new IllegalArgumentException(
          option + " must be above zero and at most a year, but is " + duration + ".");
    }
    return duration;
  }

  public static int between(int value, int least, int most, String option) {
    if (value < least || value > most) {
      throw new IllegalArgumentException(
          "%s must be from %s to %s, but is %s.".formatted(option, least, most, value));
    }
    return value;
  }

  public static String word(String text, String option) {
    if (text.isEmpty() || text.chars().anyMatch(Character::isWhitespace)) {
      throw new IllegalArgumentException(
          option + " can't be empty or hold spaces, but is '" + text + "'.");
    }
    return text;
  }

  public static String cpu(String quantity) {
    if (!QUANTITY.matcher(quantity).matches() || amount(quantity) <= 0) {
      throw new IllegalArgumentException(
          "cpu must be a number of cores such as 4, 0.5 or 500m, but is '" + quantity + "'.");
    }
    return quantity;
  }

  /** Kubernetes takes {@code 512m} too, and reads it as half a byte. */
  public static String memory(String quantity) {
    if (!QUANTITY.matcher(quantity).matches() || amount(quantity) < LEAST_MEMORY) {
      throw new IllegalArgumentException(
          "memory must be a size such as 512Mi or 64Gi, but is '" + quantity + "'.");
    }
    return quantity;
  }

  public static double amount(String quantity) {
    return Quantity.parse(quantity).getNumericalAmount().doubleValue();
  }
}
