package dev.modelberth.format.internal.jinja;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The arguments of one call of a function, method, filter or test. */
record Arguments(List<Object> positional, Map<String, Object> named, Budget budget) {
  Object get(int position, String name) {
    Object value = find(position, name);
    if (value == null) {
      throw new TemplateException("the argument '" + name + "' is missing");
    }
    return value;
  }

  Object get(int position, String name, Object otherwise) {
    return Objects.requireNonNullElse(find(position, name), otherwise);
  }

  @Nullable Object find(int position, String name) {
    return position < positional.size() ? positional.get(position) : named.get(name);
  }

  /** An argument that may be left out or be none. */
  Optional<Object> given(int position, String name) {
    return Optional.ofNullable(find(position, name)).filter(value -> value != Values.None.NONE);
  }

  Text text(int position, String name) {
    return Values.text(get(position, name));
  }

  long integer(int position, String name, long otherwise) {
    return Values.integer(get(position, name, otherwise));
  }

  boolean flag(int position, String name) {
    return Values.isTrue(get(position, name, false));
  }

  Arguments skip(int count) {
    return new Arguments(positional.subList(count, positional.size()), named, budget);
  }
}
