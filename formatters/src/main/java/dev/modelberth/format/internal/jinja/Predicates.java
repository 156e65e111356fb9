package dev.modelberth.format.internal.jinja;

import java.util.List;
import java.util.Map;

/** Jinja's tests: what follows {@code is}. */
final class Predicates {
  private Predicates() {}

  static boolean test(String name, Object value, Arguments call) {
    return switch (name) {
      case "defined" -> !(value instanceof Values.Undefined);
      case "undefined" -> value instanceof Values.Undefined;
      case "none" -> value == Values.None.NONE;
      case "true" -> value.equals(true);
      case "false" -> value.equals(false);
      case "boolean" -> value instanceof Boolean;
      case "integer" -> value instanceof Long;
      case "float" -> value instanceof Double;
      case "number" -> Values.isNumber(value);
      case "string" -> value instanceof Text;
      case "mapping" -> value instanceof Map;
      case "iterable", "sequence" ->
          value instanceof List
              || value instanceof Map
              || value instanceof Text
              || value instanceof Values.Undefined;
      case "callable" -> value instanceof Values.Callable || value instanceof Values.Undefined;
      case "odd" -> isDivisible(Operators.apply("-", value, 1L, call.budget()), 2L, call);
      case "even" -> isDivisible(value, 2L, call);
      case "divisibleby" -> isDivisible(value, call.get(0, "num"), call);
      case "lower", "upper" -> Values.isTrue(Filters.method("is" + name, value, call));
      case "sameas" ->
          value.getClass() == call.get(0, "other").getClass() && compare("==", value, call);
      case "eq", "equalto", "==" -> compare("==", value, call);
      case "ne", "!=" -> compare("!=", value, call);
      case "lt", "lessthan", "<" -> compare("<", value, call);
      case "le", "<=" -> compare("<=", value, call);
      case "gt", "greaterthan", ">" -> compare(">", value, call);
      case "ge", ">=" -> compare(">=", value, call);
      case "in" -> compare("in", value, call);
      default -> throw new TemplateException("there is no test named '" + name + "'");
    };
  }

  private static boolean compare(String operator, Object value, Arguments call) {
    return Operators.compare(operator, value, call.get(0, "other"), call.budget());
  }

  private static boolean isDivisible(Object value, Object divisor, Arguments call) {
    return !Values.isTrue(Operators.apply("%", value, divisor, call.budget()));
  }
}
