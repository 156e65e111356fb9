package dev.modelberth.examples.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * One object of a config file. A key may be in any case, with or without separators. An error names
 * the place in the file, and a key that nothing asked for is an error too.
 */
final class ConfigSection {
  private final ObjectNode object;
  private final String place;
  private final Map<String, String> keysAsWritten = new HashMap<>();
  private final Set<String> known = new LinkedHashSet<>();

  /** An error that already names its place. */
  private static final class Misread extends IllegalArgumentException {
    Misread(String place, String problem) {
      super(place.isEmpty() ? problem : place + ": " + problem);
    }
  }

  private ConfigSection(ObjectNode object, String place) {
    this.object = object;
    this.place = place;
    for (Map.Entry<String, JsonNode> field : object.properties()) {
      String twin = keysAsWritten.put(plain(field.getKey()), field.getKey());
      if (twin != null) {
        throw new Misread(
            place, "\"%s\" and \"%s\" are the same key.".formatted(twin, field.getKey()));
      }
    }
  }

  static <T> T read(JsonNode node, String place, Function<ConfigSection, T> reader) {
    if (!(node instanceof ObjectNode object)) {
      throw new Misread(place, "expected an object in braces.");
    }
    ConfigSection section = new ConfigSection(object, place);
    T result = at(place, () -> reader.apply(section));
    section.refuseUnknownKeys();
    return result;
  }

  <T> Optional<T> section(String key, Function<ConfigSection, T> reader) {
    return find(key).map(node -> read(node, place(key), reader));
  }

  /** A list of objects, or one alone. */
  <T> List<T> sections(String key, Function<ConfigSection, T> reader) {
    List<T> results = new ArrayList<>();
    for (JsonNode item : items(key)) {
      results.add(read(item, place(key) + "[" + results.size() + "]", reader));
    }
    return results;
  }

  <T> Optional<T> value(String key, Function<String, T> parser) {
    return find(key).map(node -> at(place(key), () -> parser.apply(scalar(node).strip())));
  }

  String required(String key) {
    return value(key, text -> text)
        .orElseThrow(() -> new Misread(place, "\"" + key + "\" is missing."));
  }

  void text(String key, Consumer<String> setter) {
    find(key).ifPresent(node -> set(key, () -> setter.accept(scalar(node).strip())));
  }

  void count(String key, Consumer<Integer> setter) {
    text(key, text -> setter.accept(count(text)));
  }

  void flag(String key, Consumer<Boolean> setter) {
    text(key, text -> setter.accept(flag(text)));
  }

  void duration(String key, Consumer<Duration> setter) {
    text(key, text -> setter.accept(Durations.parse(text)));
  }

  /** A list of words, or one alone. */
  void texts(String key, Consumer<List<String>> setter) {
    set(key, () -> setter.accept(items(key).stream().map(ConfigSection::scalar).toList()));
  }

  /** An object whose keys are the user's own. */
  void pairs(String key, BiConsumer<String, String> setter) {
    object(key)
        .ifPresent(
            pairs -> set(key, () -> pairs.forEachEntry((k, v) -> setter.accept(k, scalar(v)))));
  }

  /** An object as it was written. */
  Optional<JsonNode> object(String key) {
    Optional<JsonNode> node = find(key);
    if (node.isPresent() && !node.get().isObject()) {
      throw new Misread(place(key), "expected an object in braces.");
    }
    return node;
  }

  /** A path from the folder of the file. It is written back whole, for a resume from elsewhere. */
  Optional<Path> path(String key, Path base) {
    String home = System.getProperty("user.home");
    Optional<Path> path =
        value(
            key,
            text ->
                base.resolve(text.startsWith("~/") ? home + text.substring(1) : text).normalize());
    path.ifPresent(whole -> object.put(keysAsWritten.get(plain(key)), whole.toString()));
    return path;
  }

  static int count(String text) {
    long number = wholeNumber(text);
    if (number != (int) number) {
      throw new IllegalArgumentException(text + " is too large.");
    }
    return (int) number;
  }

  static long wholeNumber(String text) {
    try {
      return new BigDecimal(text).longValueExact();
    } catch (NumberFormatException | ArithmeticException e) {
      throw new IllegalArgumentException("'" + text + "' is not a whole number.", e);
    }
  }

  static String plain(String word) {
    return word.toLowerCase(Locale.ROOT).replaceAll("[-_.\\s]", "");
  }

  private static boolean flag(String text) {
    return switch (plain(text)) {
      case "true", "yes", "on", "1" -> true;
      case "false", "no", "off", "0" -> false;
      default -> throw new IllegalArgumentException("'" + text + "' is neither true nor false.");
    };
  }

  private static String scalar(JsonNode node) {
    if (node.isContainerNode() || node.isNull()) {
      throw new IllegalArgumentException("expected text or a number.");
    }
    return node.asText();
  }

  private Optional<JsonNode> find(String key) {
    known.add(key);
    return Optional.ofNullable(keysAsWritten.get(plain(key)))
        .map(object::get)
        .filter(n -> !n.isNull());
  }

  private List<JsonNode> items(String key) {
    return find(key)
        .map(n -> n.isArray() ? n.valueStream().toList() : List.of(n))
        .orElse(List.of());
  }

  void refuseUnknownKeys() {
    List<String> unknown =
        keysAsWritten.values().stream()
            .filter(key -> known.stream().noneMatch(k -> plain(k).equals(plain(key))))
            .sorted()
            .toList();
    if (!unknown.isEmpty()) {
      throw new Misread(
          place,
          "unknown key \"%s\". The keys here are %s."
              .formatted(unknown.get(0), String.join(", ", known)));
    }
  }

  private String place(String key) {
    return place.isEmpty() ? key : place + "." + key;
  }

  private void set(String key, Runnable setter) {
    at(
        place(key),
        () -> {
          setter.run();
          return key;
        });
  }

  private static <T> T at(String place, Supplier<T> step) {
    try {
      return step.get();
    } catch (Misread e) {
      throw e;
    } catch (IllegalArgumentException e) {
      throw new Misread(place, String.valueOf(e.getMessage()));
    }
  }
}
