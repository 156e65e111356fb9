package dev.modelberth.format.internal.jinja;

import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * What one rendering may still spend. A step is an expression, a loop's turn, an item or 8
 * characters.
 */
final class Budget {
  /** How deep a template's syntax, and the values that it makes, may nest. */
  static final int MAX_NESTING = 64;

  private static final long MAX_STEPS = 20_000_000;
  private static final int MAX_LENGTH = 32 << 20;
  private static final int MAX_ITEMS = 1_000_000;
  private static final int MAX_CALL_DEPTH = 32;

  private long steps;
  private int calls;

  void spend(long count) {
    steps += count;
    if (steps > MAX_STEPS) {
      throw TemplateException.overLimit(MAX_STEPS, "steps");
    }
  }

  /** Pays for making or reading through a value, and returns it. */
  Object spendOn(Object value) {
    if (value instanceof Text text) {
      spend(1 + text.length() / 8);
    } else if (value instanceof List<?> list) {
      requireItems(list.size());
      spend(1 + list.size());
    } else {
      spend(value instanceof Map<?, ?> map ? 1 + map.size() : 1);
    }
    return value;
  }

  <T> T inCall(Supplier<T> call) {
    if (++calls > MAX_CALL_DEPTH) {
      throw TemplateException.overLimit(MAX_CALL_DEPTH, "nested calls");
    }
    T result = call.get();
    calls--;
    return result;
  }

  /** Pays for one visit to a part of a nested value. */
  void visit(int depth) {
    requireNesting(depth);
    spend(1);
  }

  static void requireNesting(int depth) {
    if (depth > MAX_NESTING) {
      throw TemplateException.overLimit(MAX_NESTING, "levels of nesting");
    }
  }

  static void requireLength(long characters) {
    if (characters > MAX_LENGTH) {
      throw TemplateException.overLimit(MAX_LENGTH, "characters of output");
    }
  }

  static void requireItems(long items) {
    if (items > MAX_ITEMS) {
      throw TemplateException.overLimit(MAX_ITEMS, "items");
    }
  }
}
