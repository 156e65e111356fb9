package dev.modelberth.format.internal.jinja;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Python's rules for the values that a template has: {@link Text}, {@link Long}, {@link Double},
 * {@link Boolean}, lists, maps, and the types here.
 */
final class Values {
  enum None {
    NONE
  }

  /** It prints as nothing, is false and is empty. Any other use is an error. */
  record Undefined(String name) {
    TemplateException used() {
      return new TemplateException("'" + name + "' is undefined");
    }
  }

  /** A macro, a method or a global function. */
  interface Callable {
    Object call(Arguments arguments);
  }

  /** The one value that a template can change. */
  static final class Namespace {
    final Map<String, Object> attributes = new HashMap<>();
  }

  /** A list that prints in round brackets. */
  static final class Tuple extends ArrayList<Object> {
    private static final long serialVersionUID = 1L;

    Tuple(List<?> items) {
      super(items);
    }
  }

  private Values() {}

  static boolean isTrue(Object value) {
    if (value instanceof Boolean flag) {
      return flag;
    } else if (value instanceof Text text) {
      return text.length() > 0;
    } else if (value instanceof Number number) {
      return number.doubleValue() != 0;
    } else if (value instanceof Map<?, ?> map) {
      return !map.isEmpty();
    }
    return value instanceof List<?> list
        ? !list.isEmpty()
        : value != None.NONE && !(value instanceof Undefined);
  }

  static boolean isNumber(Object value) {
    return value instanceof Number || value instanceof Boolean;
  }

  static double decimal(Object value) {
    return value instanceof Double number ? number : (double) integer(value);
  }

  static long integer(Object value) {
    if (value instanceof Long number) {
      return number;
    } else if (value instanceof Boolean flag) {
      return flag ? 1 : 0;
    }
    throw wrongType(value, "an integer");
  }

  static Text text(Object value) {
    if (value instanceof Text text) {
      return text;
    }
    throw wrongType(value, "a string");
  }

  static Map<?, ?> dictionary(Object value) {
    if (value instanceof Map<?, ?> map) {
      return map;
    }
    throw wrongType(value, "a dictionary");
  }

  /** A value that can be a map's key. */
  static Object key(Object value) {
    if (value instanceof List || value instanceof Map) {
      throw wrongType(value, "a key");
    }
    return value;
  }

  /** What a loop over the value goes through. */
  static List<?> items(Object value) {
    if (value instanceof List<?> list) {
      return list;
    } else if (value instanceof Map<?, ?> map) {
      return List.copyOf(map.keySet());
    } else if (value instanceof Undefined) {
      return List.of();
    } else if (value instanceof Text text) {
      Budget.requireItems(text.length());
      List<Text> characters = new ArrayList<>();
      for (int at = 0, next; at < text.length(); at = next) {
        next = text.toString().offsetByCodePoints(at, 1);
        characters.add(text.substring(at, next));
      }
      return characters;
    }
    throw wrongType(value, "something to iterate over");
  }

  static List<Tuple> pairs(Map<?, ?> map) {
    return map.entrySet().stream()
        .map(entry -> new Tuple(List.of(entry.getKey(), entry.getValue())))
        .toList();
  }

  static long length(Object value) {
    return value instanceof Text text
        ? text.toString().codePointCount(0, text.length())
        : items(value).size();
  }

  static boolean equal(Object a, Object b, Budget budget) {
    return equal(a, b, budget, 0);
  }

  private static boolean equal(Object a, Object b, Budget budget, int depth) {
    budget.visit(depth);
    if (a instanceof Text text) {
      return b instanceof Text other
          && text.length() == other.length()
          && budget.spendOn(a).equals(b);
    } else if (a instanceof List<?> left && b instanceof List<?> right) {
      boolean same = left.size() == right.size() && (a instanceof Tuple) == (b instanceof Tuple);
      for (int i = 0; same && i < left.size(); i++) {
        same = equal(left.get(i), right.get(i), budget, depth + 1);
      }
      return same;
    } else if (a instanceof Map<?, ?> left && b instanceof Map<?, ?> right) {
      return left.keySet().equals(right.keySet())
          && left.entrySet().stream()
              .allMatch(
                  entry ->
                      equal(
                          entry.getValue(),
                          requireNonNull(right.get(entry.getKey())),
                          budget,
                          depth + 1));
    } else if (isNumber(a) && isNumber(b)) {
      return compare(a, b, budget) == 0;
    }
    return a instanceof Undefined ? b instanceof Undefined : a.equals(b);
  }

  static int compare(Object a, Object b, Budget budget) {
    budget.spendOn(a);
    if (a instanceof Text left) {
      return Arrays.compare(
          left.toString().codePoints().toArray(),
          text(budget.spendOn(b)).toString().codePoints().toArray());
    } else if (a instanceof List<?> left && b instanceof List<?> right) {
      for (int i = 0; i < Math.min(left.size(), right.size()); i++) {
        if (!equal(left.get(i), right.get(i), budget)) {
          return compare(left.get(i), right.get(i), budget);
        }
      }
      return left.size() - right.size();
    }
    // Adding zero makes -0.0 equal to 0.0.
    return a instanceof Double || b instanceof Double
        ? Double.compare(decimal(a) + 0.0, decimal(b) + 0.0)
        : Long.compare(integer(a), integer(b));
  }

  static boolean contains(Object container, Object item, Budget budget) {
    if (container instanceof Text text) {
      return StringMethods.find(text, text(item), 0, budget) >= 0;
    } else if (container instanceof Map<?, ?> map) {
      return map.containsKey(key(item));
    }
    return items(container).stream().anyMatch(each -> equal(each, item, budget));
  }

  static TemplateException wrongType(Object value, String wanted) {
    return value instanceof Undefined undefined
        ? undefined.used()
        : new TemplateException("expected " + wanted + ", but found " + typeOf(value));
  }

  private static String typeOf(Object value) {
    if (value instanceof Text) {
      return "a string";
    } else if (value instanceof List || value instanceof Map) {
      return value instanceof List ? "a list" : "a dictionary";
    }
    return isNumber(value) ? "a number" : value == None.NONE ? "none" : "an object";
  }
}
