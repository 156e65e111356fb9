package dev.modelberth.format.internal.jinja;

import dev.modelberth.format.internal.jinja.ExpressionParser.Expression;
import dev.modelberth.format.internal.jinja.Lexer.TokenType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Turns a template's data and tags into closures. */
final class StatementParser {
  /** How a statement ends. */
  enum Flow {
    NEXT,
    BREAK,
    CONTINUE
  }

  interface Statement {
    Flow run(Scope scope, Text.Builder out);
  }

  /** The left side of an assignment. */
  private interface Target {
    void assign(Object value, Scope scope);
  }

  private static final Statement NOTHING = (scope, out) -> Flow.NEXT;

  private final Lexer tokens;
  private final ExpressionParser expressions;

  StatementParser(Lexer tokens) {
    this.tokens = tokens;
    this.expressions = new ExpressionParser(tokens);
  }

  Statement template() {
    return statements(List.of());
  }

  /** The statements after a tag, up to the name of one of these tags. */
  private Statement body(String... ends) {
    tokens.expect(TokenType.CLOSE);
    return expressions.nested(() -> statements(List.of(ends)));
  }

  private Statement block(String end) {
    Statement body = body(end);
    tokens.expect(end);
    return body;
  }

  private Statement statements(List<String> ends) {
    List<Statement> statements = new ArrayList<>();
    while (!(ends.isEmpty() && tokens.isAt(TokenType.END))) {
      if (tokens.isAt(TokenType.END)) {
        throw tokens.unexpected(String.join(" or ", ends));
      } else if (tokens.isAt(TokenType.DATA)) {
        Text data = Text.of(tokens.expect(TokenType.DATA));
        statements.add(print(scope -> data));
        continue;
      } else if (tokens.isAt(TokenType.OPEN_OUTPUT)) {
        tokens.expect(TokenType.OPEN_OUTPUT);
        statements.add(print(expressions.tuple(expressions::conditional)));
      } else {
        tokens.expect(TokenType.OPEN_TAG);
        if (ends.contains(tokens.peek(0).text())) {
          break;
        }
        statements.add(tag());
      }
      tokens.expect(TokenType.CLOSE);
    }
    return (scope, out) -> {
      scope.budget.spend(1 + statements.size());
      for (Statement statement : statements) {
        Flow flow = statement.run(scope, out);
        if (flow != Flow.NEXT) {
          return flow;
        }
      }
      return Flow.NEXT;
    };
  }

  private static Statement print(Expression value) {
    return (scope, out) -> {
      out.append(Printer.string(scope.budget.spendOn(value.evaluate(scope)), scope.budget));
      return Flow.NEXT;
    };
  }

  private static Statement assignment(Target target, Expression value) {
    return (scope, out) -> {
      target.assign(value.evaluate(scope), scope);
      return Flow.NEXT;
    };
  }

  /** What a block prints, in a scope of its own. */
  private static Expression captured(Statement body) {
    return scope -> {
      Text.Builder out = new Text.Builder();
      body.run(new Scope(scope), out);
      return out.build();
    };
  }

  private Statement tag() {
    if (tokens.skip("if")) {
      return conditional();
    } else if (tokens.skip("for")) {
      return loop();
    } else if (tokens.skip("set")) {
      return set();
    } else if (tokens.skip("macro")) {
      String name = tokens.expect(TokenType.NAME);
      Map<String, Expression> parameters = parameters();
      return assignment(
          (macro, scope) -> scope.set(name, macro), macro(parameters, block("endmacro")));
    } else if (tokens.skip("call")) {
      return callBlock();
    } else if (tokens.skip("filter")) {
      List<ExpressionParser.Step> filters = new ArrayList<>(List.of(expressions.filter()));
      filters.addAll(expressions.filters());
      return print(ExpressionParser.chain(captured(block("endfilter")), filters));
    } else if (tokens.skip("with")) {
      return with();
    } else if (tokens.skip("generation")) {
      return print(captured(block("endgeneration")));
    } else if (tokens.skip("break")) {
      return (scope, out) -> Flow.BREAK;
    } else if (tokens.skip("continue")) {
      return (scope, out) -> Flow.CONTINUE;
    }
    throw tokens.unexpected("a tag that chat templates may use");
  }

  private Statement conditional() {
    List<Expression> conditions = new ArrayList<>();
    List<Statement> branches = new ArrayList<>();
    do {
      conditions.add(expressions.tuple(expressions::conditional));
      branches.add(body("elif", "else", "endif"));
    } while (tokens.skip("elif"));
    Statement otherwise = tokens.skip("else") ? body("endif") : NOTHING;
    tokens.expect("endif");
    return (scope, out) -> {
      scope.budget.spend(conditions.size());
      for (int i = 0; i < conditions.size(); i++) {
        if (Values.isTrue(conditions.get(i).evaluate(scope))) {
          return branches.get(i).run(scope, out);
        }
      }
      return otherwise.run(scope, out);
    };
  }

  private Statement loop() {
    Target target = targets();
    tokens.expect("in");
    Expression source = expressions.tuple(expressions::or);
    Expression condition = tokens.skip("if") ? expressions.conditional() : null;
    Statement body = body("else", "endfor");
    Statement otherwise = tokens.skip("else") ? body("endfor") : NOTHING;
    tokens.expect("endfor");
    return (scope, out) -> {
      List<?> all = Values.items(source.evaluate(scope));
      scope.budget.spend(all.size());
      List<?> items =
          condition == null
              ? all
              : all.stream()
                  .filter(item -> Values.isTrue(condition.evaluate(bind(target, item, scope))))
                  .toList();
      for (int i = 0; i < items.size(); i++) {
        Scope turn = bind(target, items.get(i), scope);
        turn.set("loop", new Members.Loop(items, i));
        if (body.run(turn, out) == Flow.BREAK) {
          break;
        }
      }
      return items.isEmpty() ? otherwise.run(new Scope(scope), out) : Flow.NEXT;
    };
  }

  private static Scope bind(Target target, Object value, Scope outer) {
    Scope scope = new Scope(outer);
    target.assign(value, scope);
    return scope;
  }

  private Statement set() {
    Target target = targets();
    if (tokens.skip("=")) {
      return assignment(target, expressions.tuple(expressions::conditional));
    }
    List<ExpressionParser.Step> filters = expressions.filters();
    return assignment(target, ExpressionParser.chain(captured(block("endset")), filters));
  }

  private Statement with() {
    Map<Target, Expression> bindings = new LinkedHashMap<>();
    while (tokens.isAt(TokenType.NAME)) {
      Target target = target();
      tokens.expect("=");
      bindings.put(target, expressions.conditional());
      tokens.skip(",");
    }
    Statement body = block("endwith");
    return (scope, out) -> {
      Scope inner = new Scope(scope);
      scope.budget.spend(bindings.size());
      bindings.forEach((target, value) -> target.assign(value.evaluate(scope), inner));
      return body.run(inner, out);
    };
  }

  private Target targets() {
    List<Target> targets = new ArrayList<>();
    do {
      targets.add(target());
    } while (tokens.skip(","));
    if (targets.size() == 1) {
      return targets.get(0);
    }
    return (value, scope) -> {
      List<?> items = Values.items(scope.budget.spendOn(value));
      if (items.size() != targets.size()) {
        throw new TemplateException(
            "can't unpack " + items.size() + " values into " + targets.size());
      }
      for (int i = 0; i < items.size(); i++) {
        targets.get(i).assign(items.get(i), scope);
      }
    };
  }

  private Target target() {
    if (tokens.skip("(")) {
      Target inner = expressions.nested(this::targets);
      tokens.expect(")");
      return inner;
    }
    String name = tokens.expect(TokenType.NAME);
    if (!tokens.skip(".")) {
      return (value, scope) -> scope.set(name, value);
    }
    String attribute = tokens.expect(TokenType.NAME);
    return (value, scope) -> {
      if (!(scope.get(name) instanceof Values.Namespace namespace)) {
        throw Values.wrongType(scope.get(name), "a namespace");
      }
      namespace.attributes.put(attribute, value);
    };
  }

  /** Each parameter's name and default. */
  private Map<String, Expression> parameters() {
    Map<String, Expression> parameters = new LinkedHashMap<>();
    if (tokens.skip("(")) {
      expressions.items(
          ")",
          () -> {
            String name = tokens.expect(TokenType.NAME);
            parameters.put(
                name,
                tokens.skip("=") ? expressions.conditional() : scope -> new Values.Undefined(name));
          });
    }
    return parameters;
  }

  private static Expression macro(Map<String, Expression> parameters, Statement body) {
    Expression output = captured(body);
    return definedIn ->
        (Values.Callable)
            call -> call.budget().inCall(() -> output.evaluate(bind(parameters, call, definedIn)));
  }

  private static Scope bind(Map<String, Expression> parameters, Arguments call, Scope outer) {
    Scope scope = new Scope(outer);
    scope.budget.spend(parameters.size());
    int position = 0;
    for (Map.Entry<String, Expression> parameter : parameters.entrySet()) {
      Object given = call.find(position++, parameter.getKey());
      scope.set(parameter.getKey(), given != null ? given : parameter.getValue().evaluate(scope));
    }
    Map<Text, Object> others = new LinkedHashMap<>();
    call.named()
        .forEach(
            (name, value) -> {
              if (name.equals("caller")) {
                scope.set(name, value);
              } else if (!parameters.containsKey(name)) {
                others.put(Text.of(name), value);
              }
            });
    if (!parameters.containsKey("kwargs") && !parameters.containsKey("varargs")) {
      scope.set("kwargs", others);
      scope.set(
          "varargs",
          new Values.Tuple(call.skip(Math.min(position, call.positional().size())).positional()));
    }
    return scope;
  }

  private Statement callBlock() {
    Map<String, Expression> parameters = parameters();
    String name = tokens.expect(TokenType.NAME);
    tokens.expect("(");
    ExpressionParser.Call call = expressions.call();
    call.named().put("caller", macro(parameters, block("endcall")));
    return print(scope -> ExpressionParser.invoke(scope.get(name), call.evaluate(scope)));
  }
}
