package dev.modelberth.format.internal.jinja;

import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The functions that every template has. */
final class Globals {
  /** Jinja's sandbox has the same limit. */
  private static final int MAX_RANGE = 100_000;

  static final Map<String, Values.Callable> ALL =
      Map.of(
          "range", Globals::range,
          "dict", Globals::dictionary,
          "namespace", Globals::namespace,
          "strftime_now",
              call ->
                  StringFormats.date(
                      call.text(0, "format"),
                      LocalDateTime.now(ZoneId.systemDefault()),
                      call.budget()),
          "raise_exception",
              call -> {
                throw new TemplateException(
                    Printer.string(call.get(0, "message"), call.budget()).toString());
              });

  private Globals() {}

  private static List<Long> range(Arguments call) {
    boolean hasStart = call.positional().size() > 1;
    long start = hasStart ? Values.integer(call.get(0, "start")) : 0;
    long stop = Values.integer(call.get(hasStart ? 1 : 0, "stop"));
    long step = call.integer(2, "step", 1);
    List<Long> numbers = new ArrayList<>();
    for (long i = start; step > 0 ? i < stop : i > stop || step == 0; i += step) {
      if (numbers.size() == MAX_RANGE) {
        throw TemplateException.overLimit(MAX_RANGE, "numbers in a range");
      }
      numbers.add(i);
    }
    return numbers;
  }

  private static Map<Object, Object> dictionary(Arguments call) {
    Map<Object, Object> entries = new LinkedHashMap<>();
    for (Object given : call.positional()) {
      for (Object pair : given instanceof Map<?, ?> map ? Values.pairs(map) : Values.items(given)) {
        entries.put(
            Values.key(Members.item(pair, 0L, call.budget())),
            Members.item(call.budget().spendOn(pair), 1L, call.budget()));
      }
    }
    call.named().forEach((name, value) -> entries.put(Text.of(name), value));
    return entries;
  }

  private static Values.Namespace namespace(Arguments call) {
    Values.Namespace namespace = new Values.Namespace();
    dictionary(call).forEach((name, value) -> namespace.attributes.put(name.toString(), value));
    return namespace;
  }
}
