package dev.modelberth.kubernetes.internal.kserve;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Finds why a Python server died. vLLM's engine runs in a process of its own, whose exception is
 * followed by a long traceback of the API server that says only "See root cause above".
 */
final class RootCause {
  /** How far back it is looked for. Every worker of a model on several GPUs prints a traceback. */
  static final int LINES_SEARCHED = 5000;

  private static final int MOST_LINES = 6;
  private static final int MOST_CHARACTERS = 1000;

  /**
   * The process and the logger's header, as in {@code (EngineCore pid=7) ERROR 12-26 09:12:44
   * [core.py:1]}.
   */
  private static final Pattern PREFIX =
      Pattern.compile("^(\\([^()]{1,60} pid=\\d+\\) ?)*(ERROR [\\d-]+ [\\d:]+ \\[[^]]*] ?)?");

  private static final Pattern COLOUR = Pattern.compile("\u001B\\[[\\d;]*m");
  private static final Pattern EXCEPTION = Pattern.compile("[\\w.]*(Error|Exception)(: .*)?");
  private static final Pattern CONSEQUENCE =
      Pattern.compile("(?i)see (root cause above|stack trace for root cause)");
  private static final Pattern LOGGED =
      Pattern.compile("(DEBUG|INFO|WARNING) |Traceback |Process \\w+:|\\[");

  private RootCause() {}

  /** The exception before the first that only reports it, or else the last of all. */
  static Optional<String> in(List<String> log) {
    List<String> lines = log.stream().map(line -> COLOUR.matcher(line).replaceAll("")).toList();
    int found = -1;
    for (int i = 0; i < lines.size(); i++) {
      String text = text(lines.get(i));
      if (EXCEPTION.matcher(text).matches()) {
        if (found >= 0 && CONSEQUENCE.matcher(text).find()) {
          break;
        }
        found = i;
      }
    }
    return found < 0 ? Optional.empty() : Optional.of(message(lines, found));
  }

  /** A message can run on for several lines, each with the prefix of the first. */
  private static String message(List<String> lines, int first) {
    List<String> parts = new ArrayList<>(List.of(text(lines.get(first)).strip()));
    for (String line : lines.subList(first + 1, Math.min(lines.size(), first + MOST_LINES))) {
      String text = text(line);
      if (text.isBlank()
          || !prefix(line).equals(prefix(lines.get(first)))
          || LOGGED.matcher(text).lookingAt()) {
        break;
      }
      parts.add(text.strip());
    }
    String message = String.join(" ", parts);
    return message.length() > MOST_CHARACTERS
        ? message.substring(0, MOST_CHARACTERS) + "…"
        : message;
  }

  private static String text(String line) {
    return PREFIX.matcher(line).replaceFirst("");
  }

  private static String prefix(String line) {
    return line.substring(0, line.length() - text(line).length());
  }
}
