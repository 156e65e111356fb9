package dev.modelberth.format.internal.jinja;

import dev.modelberth.format.internal.jinja.Lexer.TokenType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Turns expressions into closures, by Jinja's order of precedence. */
final class ExpressionParser {
  interface Expression {
    Object evaluate(Scope scope);
  }

  /**
   * A call's arguments, yet to be evaluated. Those to unpack are named {@code *} and {@code **}.
   */
  record Call(List<Expression> positional, Map<String, Expression> named) {
    static final Call EMPTY = new Call(List.of(), Map.of());

    Arguments evaluate(Scope scope) {
      Arguments arguments =
          new Arguments(
              evaluateAll(positional, scope),
              named.isEmpty() ? Map.of() : new LinkedHashMap<>(),
              scope.budget);
      named.forEach((name, value) -> add(name, value.evaluate(scope), arguments));
      return arguments;
    }

    private static void add(String name, Object value, Arguments to) {
      switch (name) {
        case "*" -> to.positional().addAll(Values.items(to.budget().spendOn(value)));
        case "**" ->
            Values.dictionary(to.budget().spendOn(value))
                .forEach((key, each) -> to.named().put(Values.text(key).toString(), each));
        default -> to.named().put(name, value);
      }
    }
  }

  /** What an operator, a subscript or a filter does to the value on its left. */
  interface Step {
    Object apply(Object value, Scope scope);
  }

  /** From the loosest to the tightest. */
  private static final List<List<String>> ARITHMETIC =
      List.of(List.of("+", "-"), List.of("~"), List.of("*", "/", "//", "%"), List.of("**"));

  private static final List<String> COMPARISONS = List.of("==", "!=", "<", "<=", ">", ">=", "in");
  private static final List<String> AFTER_A_TEST = List.of("else", "or", "and", "if");
  private static final Expression NONE = scope -> Values.None.NONE;

  private final Lexer tokens;
  private int depth;

  ExpressionParser(Lexer tokens) {
    this.tokens = tokens;
  }

  /** An expression, or several with commas and no brackets. */
  Expression tuple(Supplier<Expression> item) {
    Expression first = item.get();
    if (!tokens.isAt(0, ",")) {
      return first;
    }
    List<Expression> items = new ArrayList<>(List.of(first));
    while (tokens.skip(",") && !tokens.isAt(TokenType.CLOSE) && !tokens.isAt(0, ")")) {
      items.add(item.get());
    }
    return scope -> new Values.Tuple(evaluateAll(items, scope));
  }

  Expression conditional() {
    Expression value = or();
    if (!tokens.skip("if")) {
      return value;
    }
    Expression condition = or();
    Expression otherwise =
        tokens.skip("else") ? nested(this::conditional) : scope -> new Values.Undefined("else");
    return scope -> (Values.isTrue(condition.evaluate(scope)) ? value : otherwise).evaluate(scope);
  }

  Expression or() {
    return logical("or", true, () -> logical("and", false, this::not));
  }

  private Expression logical(String keyword, boolean settledBy, Supplier<Expression> operand) {
    Expression first = operand.get();
    List<Step> steps = new ArrayList<>();
    while (tokens.skip(keyword)) {
      Expression next = operand.get();
      steps.add((value, scope) -> Values.isTrue(value) == settledBy ? value : next.evaluate(scope));
    }
    return chain(first, steps);
  }

  private Expression not() {
    if (!tokens.skip("not")) {
      return comparison();
    }
    Expression operand = nested(this::not);
    return scope -> !Values.isTrue(operand.evaluate(scope));
  }

  private Expression comparison() {
    Expression first = arithmetic(0);
    List<String> operators = new ArrayList<>();
    List<Expression> operands = new ArrayList<>();
    for (String operator; (operator = comparisonOperator()) != null; ) {
      operators.add(operator);
      operands.add(arithmetic(0));
    }
    if (operators.isEmpty()) {
      return first;
    }
    return scope -> {
      Object left = first.evaluate(scope);
      for (int i = 0; i < operators.size(); i++) {
        Object right = operands.get(i).evaluate(scope);
        if (!Operators.compare(operators.get(i), left, right, scope.budget)) {
          return false;
        }
        left = right;
      }
      return true;
    };
  }

  private @Nullable String comparisonOperator() {
    return tokens.isAt(1, "in") && tokens.skip("not") && tokens.skip("in")
        ? "not in"
        : skipOneOf(COMPARISONS);
  }

  private @Nullable String skipOneOf(List<String> operators) {
    return operators.stream().filter(tokens::skip).findFirst().orElse(null);
  }

  private Expression arithmetic(int level) {
    if (level == ARITHMETIC.size()) {
      return chain(signed(), filters());
    }
    Expression first = arithmetic(level + 1);
    List<Step> steps = new ArrayList<>();
    for (String found; (found = skipOneOf(ARITHMETIC.get(level))) != null; ) {
      String operator = found;
      Expression right = arithmetic(level + 1);
      steps.add(
          (left, scope) ->
              scope.budget.spendOn(
                  Operators.apply(operator, left, right.evaluate(scope), scope.budget)));
    }
    return chain(first, steps);
  }

  private Expression signed() {
    String sign = skipOneOf(List.of("-", "+"));
    if (sign == null) {
      return chain(nested(this::primary), subscripts());
    }
    Expression operand = nested(this::signed);
    return scope -> Operators.apply(sign, 0L, operand.evaluate(scope), scope.budget);
  }

  /** Any filters and tests that come next. */
  List<Step> filters() {
    List<Step> steps = new ArrayList<>();
    while (tokens.isAt(0, "|") || tokens.isAt(0, "is")) {
      steps.add(tokens.skip("|") ? filter() : test());
    }
    return steps;
  }

  Step filter() {
    String name = tokens.expect(TokenType.NAME);
    Call call = tokens.skip("(") ? call() : Call.EMPTY;
    return (value, scope) -> Filters.apply(name, value, call.evaluate(scope));
  }

  private Step test() {
    tokens.expect("is");
    boolean negated = tokens.skip("not");
    String name = tokens.expect(TokenType.NAME);
    boolean bareArgument =
        tokens.isAt(TokenType.STRING)
            || tokens.isAt(TokenType.NUMBER)
            || tokens.isAt(0, "[")
            || tokens.isAt(0, "{")
            || (tokens.isAt(TokenType.NAME) && !AFTER_A_TEST.contains(tokens.peek(0).text()));
    Call call =
        bareArgument
            ? new Call(List.of(signed()), Map.of())
            : tokens.skip("(") ? call() : Call.EMPTY;
    return (value, scope) -> Predicates.test(name, value, call.evaluate(scope)) != negated;
  }

  private List<Step> subscripts() {
    List<Step> steps = new ArrayList<>();
    while (true) {
      if (tokens.skip(".")) {
        steps.add(attribute());
      } else if (tokens.skip("[")) {
        steps.add(nested(this::subscript));
      } else if (tokens.skip("(")) {
        Call call = call();
        steps.add((function, scope) -> invoke(function, call.evaluate(scope)));
      } else {
        return steps;
      }
    }
  }

  static Object invoke(Object function, Arguments arguments) {
    if (function instanceof Values.Callable callable) {
      return arguments.budget().spendOn(callable.call(arguments));
    }
    throw Values.wrongType(function, "a function");
  }

  private Step attribute() {
    if (tokens.isAt(TokenType.NUMBER)) {
      Object index = number();
      return (value, scope) -> Members.item(value, index, scope.budget);
    }
    Text name = Text.of(tokens.expect(TokenType.NAME));
    return (value, scope) -> Members.attribute(value, name);
  }

  private Step subscript() {
    Expression from = tokens.isAt(0, ":") ? NONE : conditional();
    if (tokens.skip("]")) {
      return (value, scope) -> Members.item(value, from.evaluate(scope), scope.budget);
    }
    tokens.expect(":");
    Expression to = tokens.isAt(0, ":") || tokens.isAt(0, "]") ? NONE : conditional();
    Expression by = tokens.skip(":") && !tokens.isAt(0, "]") ? conditional() : NONE;
    tokens.expect("]");
    return (value, scope) ->
        Members.slice(
            scope.budget.spendOn(value),
            from.evaluate(scope),
            to.evaluate(scope),
            by.evaluate(scope));
  }

  /** The arguments after an opening bracket. */
  Call call() {
    Call call = new Call(new ArrayList<>(), new LinkedHashMap<>());
    items(
        ")",
        () -> {
          String unpacking = skipOneOf(List.of("*", "**"));
          if (unpacking != null) {
            call.named().put(unpacking, nested(this::conditional));
          } else if (tokens.isAt(TokenType.NAME) && tokens.isAt(1, "=")) {
            String name = tokens.expect(TokenType.NAME);
            tokens.expect("=");
            call.named().put(name, nested(this::conditional));
          } else {
            call.positional().add(nested(this::conditional));
          }
        });
    return call;
  }

  /** Reads items with commas between them, and the closing bracket. */
  void items(String closing, Runnable item) {
    while (!tokens.skip(closing)) {
      item.run();
      if (!tokens.skip(",")) {
        tokens.expect(closing);
        return;
      }
    }
  }

  private Expression primary() {
    if (tokens.isAt(TokenType.NAME)) {
      String name = tokens.expect(TokenType.NAME);
      return switch (name) {
        case "true", "True" -> scope -> true;
        case "false", "False" -> scope -> false;
        case "none", "None" -> NONE;
        default -> scope -> scope.get(name);
      };
    } else if (tokens.isAt(TokenType.STRING) || tokens.isAt(TokenType.NUMBER)) {
      Object constant = tokens.isAt(TokenType.STRING) ? strings() : number();
      return scope -> constant;
    } else if (tokens.skip("(")) {
      Expression inner =
          tokens.isAt(0, ")") ? scope -> new Values.Tuple(List.of()) : tuple(this::conditional);
      tokens.expect(")");
      return inner;
    } else if (tokens.skip("[")) {
      List<Expression> items = new ArrayList<>();
      items("]", () -> items.add(conditional()));
      return scope -> evaluateAll(items, scope);
    } else if (tokens.skip("{")) {
      return dictionary();
    }
    throw tokens.unexpected("an expression");
  }

  private Text strings() {
    StringBuilder joined = new StringBuilder();
    while (tokens.isAt(TokenType.STRING)) {
      joined.append(tokens.expect(TokenType.STRING));
    }
    return Text.of(joined.toString());
  }

  private Object number() {
    String digits = tokens.expect(TokenType.NUMBER).replace("_", "");
    return digits.matches("\\d{1,18}") ? (Object) Long.valueOf(digits) : Double.valueOf(digits);
  }

  private Expression dictionary() {
    List<Expression> keysAndValues = new ArrayList<>();
    items(
        "}",
        () -> {
          keysAndValues.add(conditional());
          tokens.expect(":");
          keysAndValues.add(conditional());
        });
    return scope -> {
      List<Object> values = evaluateAll(keysAndValues, scope);
      Map<Object, Object> map = new LinkedHashMap<>();
      for (int i = 0; i < values.size(); i += 2) {
        map.put(Values.key(values.get(i)), values.get(i + 1));
      }
      return map;
    };
  }

  /** Parses something that may hold more of its kind, within the limit on nesting. */
  <T> T nested(Supplier<T> parser) {
    Budget.requireNesting(++depth);
    T parsed = parser.get();
    depth--;
    return parsed;
  }

  /** A loop and not nested closures, so that a long chain needs no deep stack. */
  static Expression chain(Expression first, List<Step> steps) {
    if (steps.isEmpty()) {
      return first;
    }
    return scope -> {
      scope.budget.spend(steps.size());
      Object value = first.evaluate(scope);
      for (Step step : steps) {
        value = step.apply(value, scope);
      }
      return value;
    };
  }

  private static List<Object> evaluateAll(List<Expression> expressions, Scope scope) {
    scope.budget.spend(expressions.size());
    List<Object> values = new ArrayList<>(expressions.size());
    for (Expression expression : expressions) {
      values.add(expression.evaluate(scope));
    }
    return values;
  }
}
