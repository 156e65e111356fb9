package dev.modelberth.format;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** One parsed template: fixed texts, with a placeholder between each two. */
final class Template {
  enum Placeholder {
    BOT_NAME,
    USER_NAME,
    MEMORY,
    PROMPT,
    MESSAGE;

    @Override
    public String toString() {
      return "{" + name().toLowerCase(Locale.ROOT) + "}";
    }
  }

  /** What goes into the placeholders, apart from a turn's message. */
  record Values(String botName, String userName, String memory, String prompt) {}

  private final Prompt.Kind kind;
  private final String source;
  private final List<Segment> texts = new ArrayList<>();
  private final List<Placeholder> placeholders = new ArrayList<>();

  Template(Prompt.Kind kind, String source) {
    this.kind = kind;
    this.source = source;
    StringBuilder text = new StringBuilder();
    int i = 0;
    while (i < source.length()) {
      char c = source.charAt(i);
      if (source.startsWith("{{", i) || source.startsWith("}}", i)) {
        text.append(c);
        i += 2;
      } else if (c == '}') {
        throw malformed(i, "this } closes nothing. Write }} for a literal brace.");
      } else if (c == '{') {
        Placeholder placeholder = placeholderAt(i);
        placeholders.add(placeholder);
        texts.add(new Segment(text.toString(), true));
        text.setLength(0);
        i += placeholder.toString().length();
      } else {
        text.append(c);
        i++;
      }
    }
    texts.add(new Segment(text.toString(), true));
  }

  /** The key of a kind's template in a formatter file. */
  static String key(Prompt.Kind kind) {
    return kind.name().toLowerCase(Locale.ROOT) + "_template";
  }

  private Placeholder placeholderAt(int start) {
    List<Placeholder> allowed =
        Arrays.stream(Placeholder.values())
            .filter(placeholder -> placeholder != Placeholder.MESSAGE || kind.isTurn())
            .toList();
    for (Placeholder placeholder : allowed) {
      if (source.startsWith(placeholder.toString(), start)) {
        return placeholder;
      }
    }
    int end = source.indexOf('}', start);
    if (end < 0 || source.lastIndexOf('{', end) > start) {
      throw malformed(start, "this { is never closed. Write {{ for a literal brace.");
    }
    throw malformed(
        start,
        "%s is not a placeholder of this template. It takes %s, and {{ }} for literal braces."
            .formatted(
                source.substring(start, end + 1),
                allowed.stream().map(Placeholder::toString).collect(joining(", "))));
  }

  private MalformedTemplateException malformed(int position, String fault) {
    return new MalformedTemplateException(key(kind), source, position, fault);
  }

  Prompt.Kind kind() {
    return kind;
  }

  String source() {
    return source;
  }

  boolean has(Placeholder placeholder) {
    return placeholders.contains(placeholder);
  }

  /** The fixed texts. The first and the last are empty where a placeholder is at that end. */
  List<String> texts() {
    return texts.stream().map(Segment::text).toList();
  }

  /** Adds the template's texts and the values between them, leaving out what is empty. */
  void render(Values values, String message, List<Segment> segments) {
    for (int i = 0; i < texts.size(); i++) {
      if (!texts.get(i).text().isEmpty()) {
        segments.add(texts.get(i));
      }
      String value = i < placeholders.size() ? value(placeholders.get(i), values, message) : "";
      if (!value.isEmpty()) {
        segments.add(new Segment(value, false));
      }
    }
  }

  private static String value(Placeholder placeholder, Values values, String message) {
    return switch (placeholder) {
      case BOT_NAME -> values.botName();
      case USER_NAME -> values.userName();
      case MEMORY -> values.memory();
      case PROMPT -> values.prompt();
      case MESSAGE -> message;
    };
  }
}
