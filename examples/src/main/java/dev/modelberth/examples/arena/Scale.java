package dev.modelberth.examples.arena;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.stream.IntStream;

/** An axis that runs between round numbers. */
record Scale(double low, double step, int steps) {
  static Scale covering(double min, double max) {
    double rough = (max > min ? max - min : 1) / 4;
    double power = Math.pow(10, Math.floor(Math.log10(rough)));
    double ratio = rough / power;
    double step = power * (ratio > 5 ? 10 : ratio > 2 ? 5 : ratio > 1 ? 2 : 1);
    double low = Math.floor(min / step) * step;
    return new Scale(low, step, Math.max(1, (int) Math.ceil((max - low) / step)));
  }

  /** Where a value lies, from 0 to 1. */
  double share(double value) {
    return (value - low) / (step * steps);
  }

  List<Double> ticks() {
    return IntStream.rangeClosed(0, steps).mapToObj(i -> low + i * step).toList();
  }

  static String label(double tick) {
    return new BigDecimal(tick, new MathContext(8)).stripTrailingZeros().toPlainString();
  }
}
