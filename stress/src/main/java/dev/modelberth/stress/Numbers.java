package dev.modelberth.stress;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** "No value" is NaN inside this package, empty in its API and null in JSON. */
final class Numbers {
  private Numbers() {}

  static OptionalDouble optional(double value) {
    return Double.isFinite(value) ? OptionalDouble.of(value) : OptionalDouble.empty();
  }

  static @Nullable Double orNull(double value) {
    return Double.isFinite(value) ? value : null;
  }

  static @Nullable Double orNull(OptionalDouble value) {
    return orNull(value.orElse(Double.NaN));
  }

  static double read(JsonNode object, String key) {
    return object.path(key).asDouble(Double.NaN);
  }
}
