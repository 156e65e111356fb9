package dev.modelberth.format.internal.jinja;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** Jinja's filters: what follows {@code |}. Those that Jinja makes lazy give lists here. */
final class Filters {
  private static final Pattern WORD = Pattern.compile("\\w+", Pattern.UNICODE_CHARACTER_CLASS);

  private Filters() {}

  static Object apply(String name, Object value, Arguments call) {
    Budget budget = call.budget();
    // Templates ask for the number of messages inside their loops.
    if (!(value instanceof List && (name.equals("length") || name.equals("count")))) {
      budget.spendOn(value);
    }
    return budget.spendOn(
        switch (name) {
          case "trim" -> method("strip", value, call);
          case "lower", "upper", "capitalize", "replace" -> method(name, value, call);
          case "title" ->
              StringMethods.title(
                  Printer.string(value, budget),
                  c -> StringMethods.isSpace(c) || "-({[<".indexOf(c) >= 0);
          case "string", "safe" -> Printer.string(value, budget);
          case "escape", "e" -> Printer.string(value, budget).map(Filters::escapeHtml);
          case "tojson" -> Printer.json(value, call);
          case "format" ->
              StringFormats.percent(Printer.string(value, budget), call.positional(), budget);
          case "indent" -> indent(Values.text(value), call);
          case "wordcount" ->
              WORD.matcher(Printer.string(value, budget).toString()).results().count();
          case "default", "d" ->
              value instanceof Values.Undefined
                      || (call.flag(1, "boolean") && !Values.isTrue(value))
                  ? call.get(0, "default_value", Text.EMPTY)
                  : value;
          case "attr" ->
              value instanceof Map
                  ? new Values.Undefined("attr")
                  : Members.attribute(value, call.text(0, "name"));
          case "int" ->
              number(value).<Object>map(Double::longValue).orElse(call.get(0, "default", 0L));
          case "float" ->
              number(value).<Object>map(Function.identity()).orElse(call.get(0, "default", 0.0));
          case "abs" -> Values.decimal(value) < 0 ? Operators.apply("-", 0L, value, budget) : value;
          case "round" -> round(value, call);
          case "length", "count" -> Values.length(value);
          case "reverse" -> Members.reverse(value instanceof Text ? value : Values.items(value));
          case "items" ->
              value instanceof Values.Undefined
                  ? List.of()
                  : Values.pairs(Values.dictionary(value));
          case "dictsort" ->
              sort(
                  Values.pairs(Values.dictionary(value)),
                  sortKey(
                      Optional.of(
                          call.get(1, "by", Text.EMPTY).toString().equals("value") ? 1L : 0L),
                      call,
                      0),
                  call,
                  2);
          default -> onItems(name, value, call);
        });
  }

  private static Object onItems(String name, Object value, Arguments call) {
    Budget budget = call.budget();
    return switch (name) {
      case "list" -> new ArrayList<>(Values.items(value));
      case "first" -> Members.item(Values.items(value), 0L, budget);
      case "last" -> Members.item(Values.items(value), -1L, budget);
      case "join" ->
          StringMethods.join(
              Printer.string(call.get(0, "d", Text.EMPTY), budget),
              pick(value, call.given(1, "attribute"), budget),
              budget);
      case "sum" ->
          pick(value, call.given(0, "attribute"), budget).stream()
              .reduce(
                  call.get(1, "start", 0L),
                  (a, b) -> budget.spendOn(Operators.apply("+", a, b, budget)));
      case "sort" ->
          sort(Values.items(value), sortKey(call.given(2, "attribute"), call, 1), call, 0);
      case "min", "max" -> extreme(name.equals("min"), Values.items(value), call);
      case "unique" -> unique(Values.items(value), call);
      case "map" -> map(value, call);
      case "select", "reject" ->
          select(value, name.equals("select"), UnaryOperator.identity(), call);
      case "selectattr", "rejectattr" -> {
        Object path = call.get(0, "attribute");
        yield select(
            value,
            name.equals("selectattr"),
            item -> Members.path(item, path, budget),
            call.skip(Math.min(1, call.positional().size())));
      }
      default -> throw new TemplateException("there is no filter named '" + name + "'");
    };
  }

  /** Calls a string's method on the value as a string. */
  static Object method(String name, Object value, Arguments call) {
    return requireNonNull(StringMethods.ALL.get(name))
        .apply(Printer.string(call.budget().spendOn(value), call.budget()), call);
  }

  private static String escapeHtml(String text) {
    return text.replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("'", "&#39;")
        .replace("\"", "&#34;");
  }

  private static Text indent(Text text, Arguments call) {
    Object width = call.get(0, "width", 4L);
    Text indent =
        Values.text(
            width instanceof Text ? width : Operators.repeat(Text.of(" "), Values.integer(width)));
    Text.Builder out = new Text.Builder();
    List<Text> lines = StringMethods.lines(text.plus(Text.of("\n")), false);
    for (int i = 0; i < lines.size(); i++) {
      boolean indented =
          i == 0 ? call.flag(1, "first") : lines.get(i).length() > 0 || call.flag(2, "blank");
      out.append(i == 0 ? "" : "\n").append(indented ? indent : Text.EMPTY).append(lines.get(i));
    }
    return out.build();
  }

  private static Optional<Double> number(Object value) {
    if (value instanceof Text) {
      return Optional.of(value.toString().strip())
          .filter(text -> text.matches("[+-]?(\\d++\\.?\\d*+|\\.\\d++)([eE][+-]?\\d++)?"))
          .map(Double::valueOf);
    }
    return Values.isNumber(value) || value instanceof Values.Undefined
        ? Optional.of(Values.decimal(value))
        : Optional.empty();
  }

  private static Object round(Object value, Arguments call) {
    RoundingMode mode =
        switch (call.get(1, "method", Text.EMPTY).toString()) {
          case "ceil" -> RoundingMode.CEILING;
          case "floor" -> RoundingMode.FLOOR;
          default -> RoundingMode.HALF_EVEN;
        };
    double number = Values.decimal(value);
    if (!Double.isFinite(number) || (value instanceof Long && mode == RoundingMode.HALF_EVEN)) {
      return value;
    }
    int places = (int) Math.max(-20, Math.min(20, call.integer(0, "precision", 0)));
    return new BigDecimal(number).setScale(places, mode).doubleValue();
  }

  private static List<Object> pick(Object value, Optional<Object> path, Budget budget) {
    return Values.items(value).stream()
        .<Object>map(item -> path.isEmpty() ? item : Members.path(item, path.get(), budget))
        .toList();
  }

  private static List<Object> map(Object value, Arguments call) {
    if (!Values.isTrue(value)) {
      return List.of();
    } else if (!call.positional().isEmpty()) {
      String filter = call.text(0, "filter").toString();
      return call.budget()
          .inCall(
              () ->
                  Values.items(value).stream()
                      .map(item -> apply(filter, item, call.skip(1)))
                      .toList());
    }
    Optional<Object> otherwise = call.given(1, "default");
    return pick(value, Optional.of(call.get(0, "attribute")), call.budget()).stream()
        .map(item -> item instanceof Values.Undefined ? otherwise.orElse(item) : item)
        .toList();
  }

  private static List<?> select(
      Object value, boolean keep, UnaryOperator<Object> tested, Arguments call) {
    if (!Values.isTrue(value)) {
      return List.of();
    }
    Predicate<Object> test =
        call.positional().isEmpty()
            ? Values::isTrue
            : item -> Predicates.test(call.text(0, "test").toString(), item, call.skip(1));
    return Values.items(value).stream()
        .filter(item -> test.test(tested.apply(item)) == keep)
        .toList();
  }

  /** Takes where {@code case_sensitive} is among the arguments. */
  private static UnaryOperator<Object> sortKey(
      Optional<Object> path, Arguments call, int position) {
    boolean folded = !call.flag(position, "case_sensitive");
    return item -> {
      Object key =
          call.budget()
              .spendOn(path.isEmpty() ? item : Members.path(item, path.get(), call.budget()));
      return folded && key instanceof Text text ? StringMethods.lower(text) : key;
    };
  }

  private static Comparator<Object> order(UnaryOperator<Object> key, Budget budget) {
    return (a, b) -> Values.compare(key.apply(a), key.apply(b), budget);
  }

  /** Takes where {@code reverse} is among the arguments. */
  private static List<?> sort(
      List<?> items, UnaryOperator<Object> key, Arguments call, int position) {
    Comparator<Object> order = order(key, call.budget());
    return items.stream()
        .sorted(call.flag(position, "reverse") ? order.reversed() : order)
        .toList();
  }

  private static Object extreme(boolean least, List<?> items, Arguments call) {
    Comparator<Object> order = order(sortKey(call.given(1, "attribute"), call, 0), call.budget());
    return items.isEmpty()
        ? new Values.Undefined("item")
        : Collections.min(items, least ? order : order.reversed());
  }

  private static List<?> unique(List<?> items, Arguments call) {
    UnaryOperator<Object> key = sortKey(call.given(1, "attribute"), call, 0);
    Set<Object> seen = new HashSet<>();
    return items.stream().filter(item -> seen.add(Values.key(key.apply(item)))).toList();
  }
}
