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

/**
 * The file format of a formatter. Five templates are written as version 1, and the model's own as
 * version 2.
 */
final class FormatterJson {
  static final int MAX_BYTES = 1 << 20;

  static final String MODEL = "model";

  private static final String CHAT_TEMPLATE = "chat_template";
  private static final String VARIABLES = "variables";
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
    JsonFields fields = JsonFields.parse(LABEL.matcher(text).replaceFirst("$1"), source, 2);
    PromptFormatter.Builder formatter =
        fields.has(CHAT_TEMPLATE) ? modelTemplate(fields) : fiveTemplates(fields);
    if (fields.has(STOP_WORDS)) {
      List<JsonNode> words = fields.list(STOP_WORDS);
      if (!words.stream().allMatch(JsonNode::isTextual)) {
        throw fields.fault(STOP_WORDS + " must hold only strings");
      }
      formatter.stopWords(words.stream().map(JsonNode::asText).toList());
    }
    return formatter.truncateByMessage(fields.flag(BY_MESSAGE, true)).build();
  }

  private static PromptFormatter.Builder fiveTemplates(JsonFields fields) {
    fields.allowOnly(KEYS);
    PromptFormatter.Builder formatter = PromptFormatter.builder();
    for (Kind kind : Kind.values()) {
      formatter.template(kind, fields.text(Template.key(kind)));
    }
    return formatter;
  }

  private static PromptFormatter.Builder modelTemplate(JsonFields fields) {
    fields.allowOnly(List.of(CHAT_TEMPLATE, VARIABLES, BY_MESSAGE, STOP_WORDS));
    if (!fields.text(CHAT_TEMPLATE).equalsIgnoreCase(MODEL)) {
      throw fields.fault(
          "chat_template must be 'model'. A template itself belongs in the model's chat_template.jinja");
    }
    if (fields.get(VARIABLES) instanceof ObjectNode variables) {
      return PromptFormatter.builder().variables(variables);
    } else if (fields.has(VARIABLES)) {
      throw fields.fault("variables must be an object, in braces");
    }
    return PromptFormatter.modelTemplate().toBuilder();
  }

  static String write(PromptFormatter formatter) {
    ObjectNode json = JsonFields.newDocument(formatter.usesModelTemplate() ? 2 : 1);
    if (formatter.usesModelTemplate()) {
      json.put(CHAT_TEMPLATE, MODEL).set(VARIABLES, formatter.variables().orElseThrow());
    } else {
      for (Kind kind : Kind.values()) {
        json.put(Template.key(kind), formatter.template(kind).source());
      }
    }
    json.put(BY_MESSAGE, formatter.truncateByMessage());
    if (!formatter.stopWords().isEmpty()) {
      ArrayNode words = json.putArray(STOP_WORDS);
      formatter.stopWords().forEach(words::add);
    }
    return json.toString();
  }
}
