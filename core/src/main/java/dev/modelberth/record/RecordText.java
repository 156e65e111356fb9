package dev.modelberth.record;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.modelberth.internal.base.PythonLiteral;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The text form: any title, a {@code name: value} line for each field, and the log. */
final class RecordText {
  // The label of a button, which a record copied from its page has between the fields and the log.
  private static final String DIVIDER = "Resubmit model";
  private static final Pattern FIELD =
      Pattern.compile("\"?([A-Za-z][\\w -]{0,60}?)\"?[ \u00A0]*([:=;,\t])\\h*(.*)", Pattern.DOTALL);
  private static final Pattern BLANK = Pattern.compile("[\\h,;]*");
  private static final Pattern NOTHING = Pattern.compile("(?i)|none|null|nan");

  private final List<String> lines;
  private final Map<String, JsonNode> fields = new LinkedHashMap<>();
  private final List<String> log = new ArrayList<>();

  private RecordText(String text) {
    lines = text.lines().map(String::strip).toList();
  }

  static SubmissionRecord read(String text) {
    return new RecordText(text).read();
  }

  static String write(String name, JsonNode value) {
    return RecordField.named(name)
        .map(field -> field.write(value))
        .orElseGet(() -> writeOther(value));
  }

  static String write(Map<String, String> fields, RecordLog log) {
    StringBuilder text = new StringBuilder();
    fields.forEach((name, value) -> text.append(name).append(": ").append(value).append('\n'));
    text.append(DIVIDER).append('\n');
    log.lines().forEach(line -> text.append(line).append('\n'));
    return text.toString();
  }

  private SubmissionRecord read() {
    int at = 0;
    while (at < lines.size() && known(at).isEmpty()) {
      at++;
    }
    if (at == lines.size()) {
      throw new RecordFormatException(
          "This is not a record: no line has a field such as 'submission_id: …'.", null);
    }
    while (at < lines.size() && !startsLog(at)) {
      at = readField(at);
    }
    for (; at < lines.size(); at++) {
      if (known(at).filter(RecordField.SUBMISSION_ID::equals).isPresent()) {
        throw fault(at, "A second record begins here. Give each a file of its own.");
      }
      keepInLog(at);
    }
    return new SubmissionRecord(fields, log);
  }

  /** Reads the field that begins on a line, and returns the line after it. */
  private int readField(int at) {
    Matcher match = FIELD.matcher(lines.get(at));
    Optional<RecordField<?>> field = known(at);
    if (!match.matches()
        || (field.isEmpty() && !(match.group(2).equals(":") && match.group(1).matches("\\w+")))) {
      keepInLog(at);
      return at + 1;
    }
    String first = cell(match.group(3), match.group(2));
    boolean plain = field.isPresent() && field.get().kind().equals(FieldTypes.TEXT);
    StringBuilder value = new StringBuilder(first);
    int next = at + 1;
    // A literal that was pretty-printed goes on until its brackets close.
    int open = !plain && opens(first) ? depth(first) : 0;
    for (; open > 0 && next < lines.size() && !startsLog(next); next++) {
      if (known(next).isPresent() && !lines.get(next).startsWith("\"")) {
        break;
      }
      value.append('\n').append(lines.get(next));
      open += depth(lines.get(next));
    }
    String name = field.map(RecordField::name).orElse(match.group(1).toLowerCase(Locale.ROOT));
    String text = value.toString().strip();
    if (!NOTHING.matcher(text).matches()) {
      JsonNode parsed;
      try {
        parsed = field.isPresent() ? field.get().kind().read().apply(text) : readOther(text);
      } catch (IllegalArgumentException e) {
        throw new RecordFormatException(
            "Line " + (at + 1) + ", " + name + ": " + e.getMessage(), e);
      }
      JsonNode earlier = fields.putIfAbsent(name, parsed);
      if (earlier != null && !earlier.equals(parsed)) {
        throw fault(at, name + " is given twice, with different values.");
      }
    }
    return next;
  }

  private Optional<RecordField<?>> known(int at) {
    Matcher match = FIELD.matcher(lines.get(at));
    return match.matches() ? RecordField.named(match.group(1)) : Optional.empty();
  }

  private boolean startsLog(int at) {
    return lines.get(at).equalsIgnoreCase(DIVIDER)
        || (known(at).isEmpty() && RecordLog.recognizes(lines.get(at)));
  }

  private void keepInLog(int at) {
    String line = lines.get(at);
    if (!BLANK.matcher(line).matches() && !line.equalsIgnoreCase(DIVIDER)) {
      log.add(line);
    }
  }

  /** A value without what a spreadsheet adds: empty cells after it, and quotes around it. */
  private static String cell(String text, String separator) {
    if (separator.equals(":") || separator.equals("=")) {
      return text;
    }
    int end = text.length();
    while (end > 0 && text.charAt(end - 1) == separator.charAt(0)) {
      end--;
    }
    return end > 1 && text.charAt(0) == '"' && text.charAt(end - 1) == '"'
        ? text.substring(1, end - 1).replace("\"\"", "\"")
        : text.substring(0, end);
  }

  private static boolean opens(String value) {
    return value.startsWith("[") || value.startsWith("{");
  }

  /** The brackets that a line opens, less those that it closes. */
  private static int depth(String line) {
    int depth = 0;
    char quote = 0;
    for (int i = 0; i < line.length(); i++) {
      char c = line.charAt(i);
      if (quote != 0) {
        i += c == '\\' ? 1 : 0;
        quote = c == quote ? 0 : quote;
      } else if (c == '\'' || c == '"') {
        quote = c;
      } else if (c == '[' || c == '{') {
        depth++;
      } else if (c == ']' || c == '}') {
        depth--;
      }
    }
    return depth;
  }

  /**
   * A field that this library doesn't know is a Python literal if it reads as one, or else text.
   */
  private static JsonNode readOther(String text) {
    try {
      return PythonLiteral.parse(text);
    } catch (IllegalArgumentException e) {
      return TextNode.valueOf(text);
    }
  }

  private static String writeOther(JsonNode value) {
    String bare = Scalars.writeText(value.asText());
    return value.isTextual() && readOther(bare).equals(value) && !opens(bare)
        ? bare
        : PythonLiteral.write(value);
  }

  private static RecordFormatException fault(int at, String message) {
    return new RecordFormatException("Line " + (at + 1) + ": " + message, null);
  }
}
