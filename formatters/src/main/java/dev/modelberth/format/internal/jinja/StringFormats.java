package dev.modelberth.format.internal.jinja;

import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Python's {@code %}, {@code str.format} and {@code strftime}, with their plain fields. */
final class StringFormats {
  private static final Pattern PERCENT = Pattern.compile("%(.?)");
  private static final Pattern BRACES = Pattern.compile("\\{\\{|}}|\\{([^{}]{0,100})}");
  private static final Pattern DATE_FIELD = Pattern.compile("%(-?.)");
  private static final Map<String, String> DATE_PATTERNS =
      Map.ofEntries(
          Map.entry("Y", "uuuu"),
          Map.entry("y", "uu"),
          Map.entry("m", "MM"),
          Map.entry("-m", "M"),
          Map.entry("d", "dd"),
          Map.entry("-d", "d"),
          Map.entry("e", "ppd"),
          Map.entry("j", "DDD"),
          Map.entry("B", "MMMM"),
          Map.entry("b", "MMM"),
          Map.entry("A", "EEEE"),
          Map.entry("a", "EEE"),
          Map.entry("H", "HH"),
          Map.entry("-H", "H"),
          Map.entry("I", "hh"),
          Map.entry("-I", "h"),
          Map.entry("M", "mm"),
          Map.entry("S", "ss"),
          Map.entry("p", "a"),
          Map.entry("F", "uuuu-MM-dd"),
          Map.entry("T", "HH:mm:ss"),
          Map.entry("Z", ""),
          Map.entry("z", ""),
          Map.entry("%", "'%'"));

  private StringFormats() {}

  static Text percent(Text format, List<?> values, Budget budget) {
    Iterator<?> next = values.iterator();
    return fill(
        format,
        PERCENT,
        budget,
        field ->
            switch (field.group(1)) {
              case "%" -> Text.of("%");
              case "s", "d", "i" ->
                  next.hasNext() ? next.next() : new Values.Undefined(field.group());
              default -> throw unsupported(field);
            });
  }

  static Text braces(Text format, Arguments arguments) {
    AtomicInteger next = new AtomicInteger();
    return fill(
        format,
        BRACES,
        arguments.budget(),
        field -> {
          String name = field.group(1);
          if (name == null) {
            return Text.of(field.group().substring(1));
          } else if (!name.matches("\\w*")) {
            throw unsupported(field);
          }
          int position =
              name.isEmpty()
                  ? next.getAndIncrement()
                  : name.matches("\\d{1,9}") ? Integer.parseInt(name) : Integer.MAX_VALUE;
          return arguments.get(position, name);
        });
  }

  static Text date(Text format, LocalDateTime time, Budget budget) {
    return fill(
        format,
        DATE_FIELD,
        budget,
        field -> {
          String pattern = DATE_PATTERNS.get(field.group(1));
          if (pattern == null) {
            throw unsupported(field);
          }
          return Text.of(DateTimeFormatter.ofPattern(pattern, Locale.US).format(time));
        });
  }

  private static Text fill(
      Text format, Pattern fields, Budget budget, Function<MatchResult, Object> value) {
    budget.spend(format.length());
    Text.Builder out = new Text.Builder();
    Matcher field = fields.matcher(format.toString());
    int at = 0;
    for (; field.find(); at = field.end()) {
      out.append(format.substring(at, field.start()))
          .append(Printer.string(value.apply(field), budget));
    }
    return out.append(format.substring(at, format.length())).build();
  }

  private static TemplateException unsupported(MatchResult field) {
    return new TemplateException("the format " + field.group() + " is not supported");
  }
}
