package dev.modelberth.format.internal.jinja;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Attributes, items and slices. Each is looked up in a table of ours, never by reflection. */
final class Members {
  /** The variable {@code loop}. */
  record Loop(List<?> items, int index) {}

  private static final Set<String> MAP_METHODS = Set.of("items", "keys", "values", "get", "copy");

  private Members() {}

  /** {@code value.name}: an attribute, or else an item. */
  static Object attribute(Object value, Text name) {
    Object found = own(value, name.toString());
    if (found == null && value instanceof Map<?, ?> map) {
      found = map.get(name);
    }
    return found != null ? found : new Values.Undefined(name.toString());
  }

  /** {@code value[key]}: an item, or else an attribute. */
  static Object item(Object value, Object key, Budget budget) {
    Object found = null;
    if (value instanceof Values.Undefined undefined) {
      throw undefined.used();
    } else if (value instanceof Map<?, ?> map) {
      found = map.get(Values.key(key));
    } else if (key instanceof Long index && value instanceof List<?> list) {
      found =
          index >= -list.size() && index < list.size()
              ? list.get(Math.floorMod(index, list.size()))
              : null;
    } else if (key instanceof Long index && value instanceof Text) {
      Object character =
          slice(
              budget.spendOn(value),
              index,
              index == -1 ? Values.None.NONE : (Object) (index + 1),
              1L);
      found = Values.isTrue(character) ? character : null;
    }
    if (found == null && key instanceof Text name) {
      return attribute(value, name);
    }
    return found != null
        ? found
        : new Values.Undefined(key instanceof Long ? "item " + key : "item");
  }

  /** An item by a filter's {@code attribute}, such as {@code function.name}. */
  static Object path(Object value, Object path, Budget budget) {
    budget.spendOn(path);
    if (!(path instanceof Text)) {
      return item(value, path, budget);
    }
    Object found = value;
    for (String step : path.toString().split("\\.", -1)) {
      boolean index =
          !step.isEmpty() && step.length() < 10 && step.chars().allMatch(c -> c >= '0' && c <= '9');
      found = item(found, index ? (Object) Long.valueOf(step) : Text.of(step), budget);
    }
    return found;
  }

  private static @Nullable Object own(Object value, String name) {
    if (value instanceof Map<?, ?> map) {
      return MAP_METHODS.contains(name) ? (Values.Callable) call -> ofMap(map, name, call) : null;
    } else if (value instanceof Values.Namespace namespace) {
      return namespace.attributes.get(name);
    } else if (value instanceof Loop loop) {
      return ofLoop(loop, name);
    } else if (value instanceof Text text) {
      BiFunction<Text, Arguments, Object> method = StringMethods.ALL.get(name);
      return method == null
          ? null
          : (Values.Callable) call -> method.apply(Values.text(call.budget().spendOn(text)), call);
    } else if (value instanceof List<?> list && (name.equals("index") || name.equals("count"))) {
      return (Values.Callable) call -> ofList(list, name, call);
    } else if (value instanceof Values.Undefined undefined) {
      throw undefined.used();
    }
    return null;
  }

  private static Object ofMap(Map<?, ?> map, String method, Arguments call) {
    return switch (method) {
      case "items" -> Values.pairs(map);
      case "keys" -> List.copyOf(map.keySet());
      case "values" -> List.copyOf(map.values());
      case "get" ->
          Objects.<Object>requireNonNullElse(
              map.get(Values.key(call.get(0, "key"))), call.get(1, "default", Values.None.NONE));
      default -> map;
    };
  }

  private static long ofList(List<?> list, String method, Arguments call) {
    IntStream matches =
        IntStream.range(0, list.size())
            .filter(i -> Values.equal(list.get(i), call.get(0, "value"), call.budget()));
    return method.equals("count")
        ? matches.count()
        : matches
            .findFirst()
            .orElseThrow(() -> new TemplateException("the value is not in the list"));
  }

  private static @Nullable Object ofLoop(Loop loop, String name) {
    int index = loop.index();
    long length = loop.items().size();
    return switch (name) {
      case "index0" -> (long) index;
      case "index" -> index + 1L;
      case "revindex0" -> length - index - 1;
      case "revindex" -> length - index;
      case "first" -> index == 0;
      case "last" -> index == length - 1;
      case "length" -> length;
      case "depth" -> 1L;
      case "depth0" -> 0L;
      case "previtem" -> index == 0 ? null : loop.items().get(index - 1);
      case "nextitem" -> index == length - 1 ? null : loop.items().get(index + 1);
      case "cycle" ->
          (Values.Callable) call -> call.get(index % Math.max(1, call.positional().size()), "item");
      default -> null;
    };
  }

  static Object reverse(Object value) {
    return slice(value, Values.None.NONE, Values.None.NONE, -1L);
  }

  static Object slice(Object value, Object from, Object to, Object by) {
    if (!(value instanceof Text || value instanceof List)) {
      throw Values.wrongType(value, "a string or a list");
    }
    int length = (int) Values.length(value);
    long step =
        by == Values.None.NONE
            ? 1
            : Math.max(-length - 1L, Math.min(length + 1L, Values.integer(by)));
    if (step == 0) {
      throw new TemplateException("a slice's step can't be zero");
    }
    int lowest = step > 0 ? 0 : -1;
    int highest = length + lowest;
    int start = bound(from, step > 0 ? lowest : highest, length, lowest);
    int end = bound(to, step > 0 ? highest : lowest, length, lowest);
    if (value instanceof Text text && step == 1) {
      String chars = text.toString();
      return text.substring(
          chars.offsetByCodePoints(0, start), chars.offsetByCodePoints(0, Math.max(start, end)));
    }
    List<?> items = Values.items(value);
    List<Object> kept =
        value instanceof Values.Tuple ? new Values.Tuple(List.of()) : new ArrayList<>();
    for (long i = start; step > 0 ? i < end : i > end; i += step) {
      kept.add(items.get((int) i));
    }
    if (value instanceof Text) {
      Text.Builder joined = new Text.Builder();
      kept.forEach(character -> joined.append(Values.text(character)));
      return joined.build();
    }
    return kept;
  }

  private static int bound(Object given, int otherwise, int length, int lowest) {
    if (given == Values.None.NONE) {
      return otherwise;
    }
    long index = Values.integer(given);
    return (int) Math.max(lowest, Math.min(length + lowest, index < 0 ? index + length : index));
  }
}
