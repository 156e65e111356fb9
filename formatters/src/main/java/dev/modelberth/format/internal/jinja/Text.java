package dev.modelberth.format.internal.jinja;

import java.util.Arrays;
import java.util.BitSet;
import java.util.function.ObjIntConsumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A string that remembers which of its characters came from a user, through whatever a template
 * does to it. Immutable, and equal to any other with the same characters.
 */
public final class Text {
  /** The origin of a template's own text. Others are the caller's numbers, from 0. */
  public static final int TEMPLATE = -1;

  private static final int[] NO_SPANS = {};
  static final Text EMPTY = of("");

  private final String value;

  /** The start, end and origin of each stretch that is not the template's, in order. */
  private final int[] spans;

  private Text(String value, int[] spans) {
    this.value = value;
    this.spans = spans;
  }

  public static Text of(String value) {
    return new Text(value, NO_SPANS);
  }

  public static Text of(String value, int origin) {
    return new Text(
        value,
        origin == TEMPLATE || value.isEmpty() ? NO_SPANS : new int[] {0, value.length(), origin});
  }

  /** Hands over each stretch with its origin, in order. */
  public void forEachStretch(ObjIntConsumer<String> action) {
    int at = 0;
    for (int i = 0; i < spans.length; i += 3) {
      if (at < spans[i]) {
        action.accept(value.substring(at, spans[i]), TEMPLATE);
      }
      at = spans[i + 1];
      action.accept(value.substring(spans[i], at), spans[i + 2]);
    }
    if (at < value.length()) {
      action.accept(value.substring(at), TEMPLATE);
    }
  }

  /** Adds the origins of its characters to a set. */
  public void addOriginsTo(BitSet origins) {
    for (int i = 2; i < spans.length; i += 3) {
      origins.set(spans[i]);
    }
  }

  public Text plus(Text other) {
    return new Builder(value.length() + other.length()).append(this).append(other).build();
  }

  public int length() {
    return value.length();
  }

  /** Another string made from this one. All of it is a user's if any of this is. */
  Text derive(String changed) {
    return of(changed, spans.length == 0 ? TEMPLATE : spans[2]);
  }

  /** A copy with each stretch changed on its own. */
  Text map(UnaryOperator<String> change) {
    Builder changed = new Builder(length());
    forEachStretch((stretch, origin) -> changed.append(of(change.apply(stretch), origin)));
    return changed.build();
  }

  Text substring(int start, int end) {
    if (start == 0 && end == length()) {
      return this;
    }
    int low = 0;
    for (int high = spans.length / 3; low < high; ) {
      int middle = (low + high) >>> 1;
      if (spans[3 * middle + 1] <= start) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    Builder part = new Builder(end - start);
    for (int i = 3 * low; start < end && i < spans.length && spans[i] < end; i += 3) {
      part.addSpan(
          Math.max(spans[i], start) - start, Math.min(spans[i + 1], end) - start, spans[i + 2]);
    }
    part.value.append(value, start, end);
    return part.build();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Text that && value.equals(that.value);
  }

  @Override
  public int hashCode() {
    return value.hashCode();
  }

  @Override
  public String toString() {
    return value;
  }

  /** Joins texts. Every long text is made here, so this is where their length is limited. */
  static final class Builder {
    private final StringBuilder value;
    private int[] spans = NO_SPANS;
    private int size;

    Builder() {
      this(16);
    }

    private Builder(int capacity) {
      Budget.requireLength(capacity);
      value = new StringBuilder(capacity);
    }

    Builder append(String own) {
      Budget.requireLength((long) value.length() + own.length());
      value.append(own);
      return this;
    }

    Builder append(Text text) {
      for (int i = 0; i < text.spans.length; i += 3) {
        addSpan(
            value.length() + text.spans[i], value.length() + text.spans[i + 1], text.spans[i + 2]);
      }
      return append(text.value);
    }

    private void addSpan(int start, int end, int origin) {
      if (size > 0 && spans[size - 2] == start && spans[size - 1] == origin) {
        spans[size - 2] = end;
        return;
      }
      if (size == spans.length) {
        Budget.requireItems(size / 3);
        spans = Arrays.copyOf(spans, 2 * size + 3);
      }
      spans[size++] = start;
      spans[size++] = end;
      spans[size++] = origin;
    }

    Text build() {
      return new Text(value.toString(), size == 0 ? NO_SPANS : Arrays.copyOf(spans, size));
    }
  }
}
