package dev.modelberth.stress.internal;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.OptionalDouble;
import java.util.function.Function;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Values as they are stored. "No value" is NaN inside, empty in the API and null in JSON. */
public final class JsonValues {
  private JsonValues() {}

  public static OptionalDouble optional(double value) {
    return Double.isFinite(value) ? OptionalDouble.of(value) : OptionalDouble.empty();
  }

  public static @Nullable Double orNull(double value) {
    return Double.isFinite(value) ? value : null;
  }

  public static @Nullable Double orNull(OptionalDouble value) {
    return orNull(value.orElse(Double.NaN));
  }

  public static double read(JsonNode object, String key) {
    return object.path(key).asDouble(Double.NaN);
  }

  public static <T> List<T> list(JsonNode array, Function<JsonNode, T> element) {
    return StreamSupport.stream(array.spliterator(), false).map(element).toList();
  }
}
