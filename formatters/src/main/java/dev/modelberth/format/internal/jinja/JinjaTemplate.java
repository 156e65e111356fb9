package dev.modelberth.format.internal.jinja;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.StreamSupport;

/** A parsed template. Immutable and thread-safe. Each method throws {@link TemplateException}. */
public final class JinjaTemplate {
  private static final int MAX_SOURCE_CHARS = 1 << 20;
  private static final Text ROLE = Text.of("role");
  private static final Text TYPE = Text.of("type");
  private static final Text TEXT = Text.of("text");
  private static final Text CONTENT = Text.of("content");

  private final StatementParser.Statement body;

  private JinjaTemplate(StatementParser.Statement body) {
    this.body = body;
  }

  public static JinjaTemplate parse(String source) {
    if (source.length() > MAX_SOURCE_CHARS) {
      throw TemplateException.overLimit(MAX_SOURCE_CHARS, "characters in a template");
    }
    return new JinjaTemplate(withinStack(() -> new StatementParser(new Lexer(source)).template()));
  }

  /**
   * One of a template's {@code messages}.
   *
   * @param inParts whether its content is a list of one text part, and not a string
   */
  public record Message(String role, Text content, boolean inParts) {
    public Message(String role, Text content) {
      this(role, content, false);
    }
  }

  /** Renders with these messages, and with the fields of a JSON object as further variables. */
  public Text render(List<Message> messages, JsonNode variables) {
    Map<String, Object> all = new HashMap<>();
    variables
        .properties()
        .forEach(variable -> all.put(variable.getKey(), valueOf(variable.getValue())));
    all.put("messages", messages.stream().map(JinjaTemplate::valueOf).toList());
    Text.Builder out = new Text.Builder();
    StatementParser.Flow unused = withinStack(() -> body.run(new Scope(all), out));
    return out.build();
  }

  /** The limits on nesting and on calls multiply, and a host's thread may have little stack. */
  private static <T> T withinStack(Supplier<T> work) {
    try {
      return work.get();
    } catch (StackOverflowError e) {
      throw TemplateException.overLimit(Budget.MAX_NESTING, "levels of nesting");
    }
  }

  private static Object valueOf(Message message) {
    Map<Text, Object> fields = new LinkedHashMap<>(4);
    fields.put(ROLE, Text.of(message.role()));
    fields.put(
        CONTENT,
        message.inParts()
            ? List.of(Map.of(TYPE, TEXT, TEXT, message.content()))
            : message.content());
    return fields;
  }

  private static Object valueOf(JsonNode json) {
    return switch (json.getNodeType()) {
      case STRING -> Text.of(json.textValue());
      case BOOLEAN -> json.booleanValue();
      case NUMBER ->
          json.isIntegralNumber() ? (Object) json.longValue() : (Object) json.doubleValue();
      case ARRAY ->
          StreamSupport.stream(json.spliterator(), false).map(JinjaTemplate::valueOf).toList();
      case OBJECT -> {
        Map<Text, Object> fields = new LinkedHashMap<>();
        json.properties()
            .forEach(field -> fields.put(Text.of(field.getKey()), valueOf(field.getValue())));
        yield fields;
      }
      default -> Values.None.NONE;
    };
  }
}
