package dev.modelberth.route.internal;

import java.math.BigDecimal;

/** Percentages of a route's traffic. */
public final class Shares {
  private Shares() {}

  public static String format(double share) {
    return BigDecimal.valueOf(share).stripTrailingZeros().toPlainString() + "%";
  }
}
