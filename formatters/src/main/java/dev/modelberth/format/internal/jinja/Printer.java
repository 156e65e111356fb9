package dev.modelberth.format.internal.jinja;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.DoubleNode;
import dev.modelberth.internal.base.PythonLiteral;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes values as Python's {@code str} and {@code json.dumps} do. */
final class Printer {
  private record Style(
      boolean json,
      boolean ascii,
      boolean sorted,
      @Nullable String indent,
      String comma,
      String colon) {}

  private static final Style PYTHON = new Style(false, false, false, null, ", ", ": ");
  private static final int MAX_INDENT = 100;

  private final Text.Builder out = new Text.Builder();
  private final Style style;
  private final Budget budget;

  private Printer(Style style, Budget budget) {
    this.style = style;
    this.budget = budget;
  }

  static Text string(Object value, Budget budget) {
    if (value instanceof Text text) {
      return text;
    }
    return value instanceof Values.Undefined
        ? Text.EMPTY
        : new Printer(PYTHON, budget).print(value);
  }

  /** With the arguments of transformers' {@code tojson}. */
  static Text json(Object value, Arguments arguments) {
    String indent =
        arguments
            .given(1, "indent")
            .map(
                width ->
                    width instanceof Text text
                        ? text.toString()
                        : " "
                            .repeat((int) Math.max(0, Math.min(MAX_INDENT, Values.integer(width)))))
            .orElse(null);
    List<String> separators =
        arguments
            .given(2, "separators")
            .map(
                pair ->
                    Values.items(pair).stream().map(each -> Values.text(each).toString()).toList())
            .orElse(List.of(indent == null ? ", " : ",", ": "));
    if (separators.size() != 2) {
      throw new TemplateException("tojson takes two separators");
    }
    Style style =
        new Style(
            true,
            arguments.flag(0, "ensure_ascii"),
            arguments.flag(3, "sort_keys"),
            indent,
            separators.get(0),
            separators.get(1));
    return new Printer(style, arguments.budget()).print(value);
  }

  private Text print(Object value) {
    write(value, 0);
    Text printed = out.build();
    budget.spendOn(printed);
    return printed;
  }

  private void write(Object value, int depth) {
    budget.visit(depth);
    if (value instanceof Text text) {
      budget.spend(text.length());
      out.append(
          text.derive(
              style.json() ? quote(text.toString()) : PythonLiteral.quote(text.toString())));
    } else if (value instanceof Values.Tuple tuple && !style.json()) {
      writeAll("(", tuple, tuple.size() == 1 ? ",)" : ")", depth, item -> write(item, depth + 1));
    } else if (value instanceof List<?> list) {
      writeAll("[", list, "]", depth, item -> write(item, depth + 1));
    } else if (value instanceof Map<?, ?> map) {
      List<Object> keys = new ArrayList<>(map.keySet());
      if (style.sorted()) {
        keys.sort((a, b) -> Values.compare(a, b, budget));
      }
      writeAll(
          "{",
          keys,
          "}",
          depth,
          key -> {
            write(style.json() && !(key instanceof Text) ? Text.of(scalar(key)) : key, depth + 1);
            out.append(style.colon());
            write(requireNonNull(map.get(key)), depth + 1);
          });
    } else {
      out.append(scalar(value));
    }
  }

  private void writeAll(
      String open, List<?> items, String close, int depth, Consumer<Object> writer) {
    out.append(open);
    for (int i = 0; i < items.size(); i++) {
      out.append(i == 0 ? "" : style.comma());
      newLine(depth + 1);
      writer.accept(items.get(i));
    }
    if (!items.isEmpty()) {
      newLine(depth);
    }
    out.append(close);
  }

  private void newLine(int depth) {
    String indent = style.indent();
    for (int i = 0; indent != null && i <= depth; i++) {
      out.append(i == 0 ? "\n" : indent);
    }
  }

  private String scalar(Object value) {
    if (value instanceof Long) {
      return value.toString();
    } else if (value instanceof Double number) {
      return PythonLiteral.write(DoubleNode.valueOf(number));
    } else if (value instanceof Boolean flag) {
      return style.json() ? flag.toString() : flag ? "True" : "False";
    } else if (value == Values.None.NONE) {
      return style.json() ? "null" : "None";
    } else if (value instanceof Values.Undefined && !style.json()) {
      return "Undefined";
    }
    throw Values.wrongType(value, "a value that can be printed");
  }

  private String quote(String text) {
    StringBuilder quoted = new StringBuilder("\"");
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      int escape = "\"\\\n\r\t\b\f".indexOf(c);
      if (escape >= 0) {
        quoted.append('\\').append("\"\\nrtbf".charAt(escape));
      } else if (c < ' ' || (style.ascii() && c > '~')) {
        quoted.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        quoted.append(c);
      }
    }
    return quoted.append('"').toString();
  }
}
