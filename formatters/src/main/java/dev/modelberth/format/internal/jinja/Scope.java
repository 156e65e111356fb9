package dev.modelberth.format.internal.jinja;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The variables of a template, of one turn of a loop or of one call of a macro. */
final class Scope {
  private final @Nullable Scope parent;
  private final Map<String, Object> variables = new HashMap<>();
  final Budget budget;

  Scope(Map<String, ?> variables) {
    this.parent = null;
    this.budget = new Budget();
    this.variables.putAll(variables);
  }

  Scope(Scope parent) {
    this.parent = parent;
    this.budget = parent.budget;
  }

  void set(String name, Object value) {
    variables.put(name, value);
  }

  Object get(String name) {
    for (Scope scope = this; scope != null; scope = scope.parent) {
      Object value = scope.variables.get(name);
      if (value != null) {
        return value;
      }
    }
    Object global = Globals.ALL.get(name);
    return global != null ? global : new Values.Undefined(name);
  }
}
