package dev.modelberth.format.internal.jinja;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/** Python's arithmetic and comparisons. An integer has 64 bits, and overflow is an error. */
final class Operators {
  private static final Set<String> DIVISIONS = Set.of("/", "//", "%");

  private Operators() {}

  static boolean compare(String operator, Object a, Object b, Budget budget) {
    return switch (operator) {
      case "==" -> Values.equal(a, b, budget);
      case "!=" -> !Values.equal(a, b, budget);
      case "in" -> Values.contains(b, a, budget);
      case "not in" -> !Values.contains(b, a, budget);
      case "<" -> Values.compare(a, b, budget) < 0;
      case "<=" -> Values.compare(a, b, budget) <= 0;
      case ">" -> Values.compare(a, b, budget) > 0;
      default -> Values.compare(a, b, budget) >= 0;
    };
  }

  static Object apply(String operator, Object a, Object b, Budget budget) {
    if (operator.equals("~")) {
      return Printer.string(a, budget).plus(Printer.string(b, budget));
    } else if (operator.equals("+") && a instanceof Text text) {
      return text.plus(Values.text(b));
    } else if (operator.equals("+") && a instanceof List<?> left && b instanceof List<?> right) {
      List<Object> both =
          a instanceof Values.Tuple ? new Values.Tuple(left) : new ArrayList<>(left);
      both.addAll(right);
      return both;
    } else if (operator.equals("%") && a instanceof Text format) {
      return StringFormats.percent(
          format, b instanceof Values.Tuple tuple ? tuple : List.of(b), budget);
    } else if (operator.equals("*") && !(Values.isNumber(a) && Values.isNumber(b))) {
      return Values.isNumber(a) ? repeat(b, Values.integer(a)) : repeat(a, Values.integer(b));
    } else if (DIVISIONS.contains(operator) && Values.decimal(b) == 0) {
      throw new TemplateException("division by zero");
    }
    boolean exact =
        !(a instanceof Double
            || b instanceof Double
            || operator.equals("/")
            || (operator.equals("**") && Values.integer(b) < 0));
    if (exact) {
      return onIntegers(operator, Values.integer(a), Values.integer(b));
    }
    return onDecimals(operator, Values.decimal(a), Values.decimal(b));
  }

  private static long onIntegers(String operator, long a, long b) {
    try {
      return switch (operator) {
        case "+" -> Math.addExact(a, b);
        case "-" -> Math.subtractExact(a, b);
        case "*" -> Math.multiplyExact(a, b);
        case "//" -> Math.floorDiv(a, b);
        case "%" -> Math.floorMod(a, b);
        default -> BigInteger.valueOf(a).pow((int) Math.min(b, Long.SIZE + b % 2)).longValueExact();
      };
    } catch (ArithmeticException e) {
      throw TemplateException.overLimit(Long.SIZE, "bits in an integer");
    }
  }

  private static double onDecimals(String operator, double a, double b) {
    return switch (operator) {
      case "+" -> a + b;
      case "-" -> a - b;
      case "*" -> a * b;
      case "/" -> a / b;
      case "//" -> Math.floor(a / b);
      case "%" -> a - b * Math.floor(a / b);
      default -> Math.pow(a, b);
    };
  }

  static Object repeat(Object value, long times) {
    Budget.requireItems(times);
    if (value instanceof Text text) {
      Budget.requireLength(times * text.length());
      Text.Builder repeated = new Text.Builder();
      for (long i = 0; i < times && text.length() > 0; i++) {
        repeated.append(text);
      }
      return repeated.build();
    } else if (value instanceof List<?> list) {
      Budget.requireItems(times * list.size());
      return Collections.nCopies(list.isEmpty() ? 0 : (int) Math.max(0, times), list).stream()
          .flatMap(List::stream)
          .toList();
    }
    throw Values.wrongType(value, "a string or a list");
  }
}
