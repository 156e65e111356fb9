package dev.modelberth.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.format.Prompt.Kind;
import dev.modelberth.internal.base.TextFiles;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The file format of a formatter. */
final class FormatterJson {
  static final int MAX_BYTES = 1 << 20;

  private static final String BY_MESSAGE = "truncate_by_message";
  private static final String STOP_WORDS = "stop_words";
  private static final List<String> KEYS =
      Stream.concat(
              Arrays.stream(Kind.values()).map(Template::key), Stream.of(BY_MESSAGE, STOP_WORDS))
          .toList();

  /** Comes along when the line is copied from a submission's record, or from Python. */
  private static final Pattern LABEL = Pattern.compile("\\A(\\s*+)formatter[ \\t]*[:=]");

  private FormatterJson() {}

  static PromptFormatter parse(String text, String source) {
    TextFiles.requireSize(source, text.length(), MAX_BYTES);
    JsonFields fields = JsonFields.parse(LABEL.matcher(text).replaceFirst("$1"), source);
    fields.allowOnly(KEYS);
    PromptFormatter.Builder formatter = PromptFormatter.builder();
    for (Kind kind : Kind.values()) {
      formatter.template(kind, fields.text(Template.key(kind)));
    }
    if (fields.has(STOP_WORDS)) {
      List<JsonNode> words = fields.list(STOP_WORDS);
      if (!words.stream().allMatch(JsonNode::isTextual)) {
        throw fields.fault(STOP_WORDS + " must hold only strings");
      }
      formatter.stopWords(words.stream().map(JsonNode::asText).toList());
    }
    return formatter.truncateByMessage(fields.flag(BY_MESSAGE, true)).build();
  }

  static String write(PromptFormatter formatter) {
    ObjectNode json = JsonFields.newDocument();
    for (Kind kind : Kind.values()) {
      json.put(Template.key(kind), formatter.template(kind).source());
    }
    json.put(BY_MESSAGE, formatter.truncateByMessage());
    if (!formatter.stopWords().isEmpty()) {
      ArrayNode words = json.putArray(STOP_WORDS);
      formatter.stopWords().forEach(words::add);
    }
    return json.toString();
  }
}
