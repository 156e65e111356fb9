package dev.modelberth.format.internal.jinja;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The methods of Python's strings. */
final class StringMethods {
  private static final Pattern LINE_END = Pattern.compile("\\R|[\\x1c-\\x1e]");

  static final Map<String, BiFunction<Text, Arguments, Object>> ALL =
      Map.ofEntries(
          method("strip", (text, call) -> strip(text, call, true, true)),
          method("lstrip", (text, call) -> strip(text, call, true, false)),
          method("rstrip", (text, call) -> strip(text, call, false, true)),
          method(
              "startswith",
              (text, call) -> anyAffix(call, from(text, call).toString()::startsWith)),
          method("endswith", (text, call) -> anyAffix(call, from(text, call).toString()::endsWith)),
          method("removeprefix", StringMethods::removePrefix),
          method("removesuffix", StringMethods::removeSuffix),
          method("split", StringMethods::split),
          method("rsplit", StringMethods::splitFromEnd),
          method("splitlines", (text, call) -> lines(text, call.flag(0, "keepends"))),
          method("partition", (text, call) -> partition(text, call, false)),
          method("rpartition", (text, call) -> partition(text, call, true)),
          method("replace", StringMethods::replace),
          method(
              "join",
              (text, call) -> join(text, Values.items(call.get(0, "iterable")), call.budget())),
          method("format", StringFormats::braces),
          method("find", StringMethods::position),
          method("index", StringMethods::index),
          method(
              "rfind",
              (text, call) -> codePoints(text, findLast(text, call.text(0, "sub"), call.budget()))),
          method(
              "count",
              (text, call) -> pieces(text, call.text(0, "sub"), -1, call.budget()).size() - 1L),
          method("lower", (text, call) -> lower(text)),
          method("upper", (text, call) -> upper(text)),
          method("capitalize", (text, call) -> capitalize(text)),
          method(
              "title",
              (text, call) ->
                  title(text, c -> !Character.isLowerCase(c) && !Character.isUpperCase(c))),
          method("isdigit", (text, call) -> all(text, Character::isDigit)),
          method("isalpha", (text, call) -> all(text, Character::isLetter)),
          method("isalnum", (text, call) -> all(text, Character::isLetterOrDigit)),
          method("isspace", (text, call) -> all(text, StringMethods::isSpace)),
          method("islower", (text, call) -> text.equals(lower(text)) && !text.equals(upper(text))),
          method("isupper", (text, call) -> text.equals(upper(text)) && !text.equals(lower(text))));

  private StringMethods() {}

  private static Map.Entry<String, BiFunction<Text, Arguments, Object>> method(
      String name, BiFunction<Text, Arguments, Object> method) {
    return Map.entry(name, method);
  }

  static boolean isSpace(int c) {
    return Character.isWhitespace(c) || Character.isSpaceChar(c) || c == 0x85;
  }

  static Text strip(Text text, Arguments call, boolean left, boolean right) {
    Optional<Set<Integer>> chars =
        call.given(0, "chars")
            .map(
                given ->
                    Values.text(call.budget().spendOn(given))
                        .toString()
                        .codePoints()
                        .boxed()
                        .collect(Collectors.toSet()));
    IntPredicate stripped = chars.isPresent() ? chars.get()::contains : StringMethods::isSpace;
    String value = text.toString();
    int start = 0;
    int end = value.length();
    while (left && start < end && stripped.test(value.codePointAt(start))) {
      start = value.offsetByCodePoints(start, 1);
    }
    while (right && start < end && stripped.test(value.codePointBefore(end))) {
      end = value.offsetByCodePoints(end, -1);
    }
    return text.substring(start, end);
  }

  /** The index of a part in chars, or -1. */
  static int find(Text text, Text part, int from, Budget budget) {
    requireSearchable(text, part, budget);
    return search(text, part, from, budget);
  }

  private static int search(Text text, Text part, int from, Budget budget) {
    int found = text.toString().indexOf(part.toString(), from);
    budget.spend(1 + ((found < 0 ? text.length() : found) - from) / 8);
    return found;
  }

  private static int findLast(Text text, Text part, Budget budget) {
    requireSearchable(text, part, budget);
    return text.toString().lastIndexOf(part.toString());
  }

  /** A search takes up to the product of the two lengths, so a long part is paid for first. */
  private static void requireSearchable(Text text, Text part, Budget budget) {
    budget.spend(part.length() / 64L * Math.max(0, text.length() - part.length()));
  }

  private static Text from(Text text, Arguments call) {
    return call.positional().size() < 2
        ? text
        : Values.text(
            Members.slice(
                text,
                call.get(1, "start"),
                call.get(2, "end", Values.None.NONE),
                Values.None.NONE));
  }

  private static long position(Text text, Arguments call) {
    Text rest = from(text, call);
    long found = codePoints(rest, find(rest, call.text(0, "sub"), 0, call.budget()));
    long start = call.integer(1, "start", 0);
    return found < 0
        ? found
        : found + (start < 0 ? Math.max(0, Values.length(text) + start) : start);
  }

  private static long index(Text text, Arguments call) {
    long found = position(text, call);
    if (found < 0) {
      throw new TemplateException("substring not found");
    }
    return found;
  }

  private static long codePoints(Text text, int index) {
    return index < 0 ? -1 : text.toString().codePointCount(0, index);
  }

  private static boolean anyAffix(Arguments call, Predicate<String> matches) {
    Object affix = call.get(0, "affix");
    return (affix instanceof List<?> several ? several : List.of(affix))
        .stream()
            .anyMatch(each -> matches.test(Values.text(call.budget().spendOn(each)).toString()));
  }

  private static Text removePrefix(Text text, Arguments call) {
    String prefix = call.text(0, "prefix").toString();
    return text.toString().startsWith(prefix)
        ? text.substring(prefix.length(), text.length())
        : text;
  }

  private static Text removeSuffix(Text text, Arguments call) {
    String suffix = call.text(0, "suffix").toString();
    return text.toString().endsWith(suffix)
        ? text.substring(0, text.length() - suffix.length())
        : text;
  }

  private static List<Text> split(Text text, Arguments call) {
    long most = call.integer(1, "maxsplit", -1);
    Text separator = call.given(0, "sep").map(Values::text).orElse(null);
    if (separator == null) {
      return words(text, most);
    } else if (separator.length() == 0) {
      throw new TemplateException("empty separator");
    }
    return pieces(text, separator, most, call.budget());
  }

  private static List<Object> splitFromEnd(Text text, Arguments call) {
    List<Object> mirrored =
        List.of(
            call.given(0, "sep").map(Members::reverse).orElse(Values.None.NONE),
            call.integer(1, "maxsplit", -1));
    List<Text> pieces =
        split(Values.text(Members.reverse(text)), new Arguments(mirrored, Map.of(), call.budget()));
    return Values.items(Members.reverse(pieces)).stream().map(Members::reverse).toList();
  }

  private static List<Text> pieces(Text text, Text separator, long most, Budget budget) {
    if (separator.length() == 0) {
      return Stream.of(List.of(Text.EMPTY), Values.items(text), List.of(Text.EMPTY))
          .flatMap(List::stream)
          .map(Values::text)
          .toList();
    }
    requireSearchable(text, separator, budget);
    List<Text> pieces = new ArrayList<>();
    int start = 0;
    for (int end;
        pieces.size() != most && (end = search(text, separator, start, budget)) >= 0;
        start = end + separator.length()) {
      pieces.add(text.substring(start, end));
      Budget.requireItems(pieces.size());
    }
    pieces.add(text.substring(start, text.length()));
    return pieces;
  }

  static List<Text> words(Text text, long most) {
    String value = text.toString();
    List<Text> words = new ArrayList<>();
    for (int start = 0, end; start < value.length(); start = end + 1) {
      end = start;
      while (end < value.length() && !isSpace(value.charAt(end))) {
        end++;
      }
      if (end > start) {
        end = words.size() == most ? value.length() : end;
        words.add(text.substring(start, end));
        Budget.requireItems(words.size());
      }
    }
    return words;
  }

  static List<Text> lines(Text text, boolean keepEnds) {
    List<Text> lines = new ArrayList<>();
    Matcher end = LINE_END.matcher(text.toString());
    int start = 0;
    for (; end.find(); start = end.end()) {
      lines.add(text.substring(start, keepEnds ? end.end() : end.start()));
      Budget.requireItems(lines.size());
    }
    if (start < text.length()) {
      lines.add(text.substring(start, text.length()));
    }
    return lines;
  }

  private static Values.Tuple partition(Text text, Arguments call, boolean last) {
    Text separator = call.text(0, "sep");
    int at =
        last ? findLast(text, separator, call.budget()) : find(text, separator, 0, call.budget());
    if (at < 0) {
      return new Values.Tuple(
          List.of(last ? Text.EMPTY : text, Text.EMPTY, last ? text : Text.EMPTY));
    }
    int end = at + separator.length();
    return new Values.Tuple(
        List.of(
            text.substring(0, at), text.substring(at, end), text.substring(end, text.length())));
  }

  static Text replace(Text text, Arguments call) {
    long most = call.given(2, "count").map(Values::integer).orElse(-1L);
    return join(
        call.text(1, "new"), pieces(text, call.text(0, "old"), most, call.budget()), call.budget());
  }

  static Text join(Text separator, List<?> items, Budget budget) {
    budget.spend(items.size());
    Text.Builder joined = new Text.Builder();
    for (int i = 0; i < items.size(); i++) {
      joined.append(i == 0 ? Text.EMPTY : separator).append(Printer.string(items.get(i), budget));
    }
    return joined.build();
  }

  static Text lower(Text text) {
    return text.map(stretch -> stretch.toLowerCase(Locale.ROOT));
  }

  static Text upper(Text text) {
    return text.map(stretch -> stretch.toUpperCase(Locale.ROOT));
  }

  static Text capitalize(Text text) {
    return title(text, c -> false);
  }

  /** Upper case at the start and after each character that ends a word, and else lower case. */
  static Text title(Text text, IntPredicate endsWord) {
    String value = text.toString();
    Text.Builder titled = new Text.Builder();
    for (int start = 0, end; start < value.length(); start = end) {
      int second = value.offsetByCodePoints(start, 1);
      end = second;
      while (end < value.length() && !endsWord.test(value.codePointBefore(end))) {
        end = value.offsetByCodePoints(end, 1);
      }
      titled
          .append(upper(text.substring(start, second)))
          .append(lower(text.substring(second, end)));
    }
    return titled.build();
  }

  private static boolean all(Text text, IntPredicate test) {
    return text.length() > 0 && text.toString().codePoints().allMatch(test);
  }
}
