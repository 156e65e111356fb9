package dev.modelberth.stress.internal.report;

import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleFunction;

/** One direction of a chart: its range, and round values to label. */
record Axis(
    String title, double from, double to, boolean logarithmic, DoubleFunction<String> label) {
  private static final double[] ROUND = {1, 2, 5, 10};
  private static final int TICKS = 6;

  /** From zero to a little past the largest value. */
  static Axis upTo(String title, double largest, DoubleFunction<String> label) {
    return new Axis(title, 0, largest > 0 ? largest * 1.08 : 1, false, label);
  }

  /** From 0 at the axis's start to 1 at its end. */
  double position(double value) {
    return logarithmic
        ? Math.log(value / from) / Math.log(to / from)
        : (value - from) / (to - from);
  }

  boolean holds(double value) {
    return value >= from && value <= to;
  }

  List<Double> ticks() {
    List<Double> ticks = new ArrayList<>();
    if (logarithmic) {
      int perDecade = to / from > 1000 ? 1 : 3;
      for (double decade = decadeOf(from); decade <= to; decade *= 10) {
        for (int i = 0; i < perDecade; i++) {
          ticks.add(ROUND[i] * decade);
        }
      }
    } else {
      double step = roundUp((to - from) / TICKS);
      for (int i = 0; i <= TICKS + 1; i++) {
        ticks.add((Math.floor(from / step) + i) * step);
      }
    }
    return ticks.stream().filter(this::holds).toList();
  }

  private static double roundUp(double value) {
    int i = 0;
    while (i < ROUND.length - 1 && ROUND[i] * decadeOf(value) < value) {
      i++;
    }
    return ROUND[i] * decadeOf(value);
  }

  private static double decadeOf(double value) {
    return Math.pow(10, Math.floor(Math.log10(value)));
  }
}
