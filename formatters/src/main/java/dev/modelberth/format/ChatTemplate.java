package dev.modelberth.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.format.internal.jinja.JinjaTemplate;
import dev.modelberth.format.internal.jinja.JinjaTemplate.Message;
import dev.modelberth.format.internal.jinja.TemplateException;
import dev.modelberth.format.internal.jinja.Text;
import dev.modelberth.internal.base.PythonLiteral;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * The Jinja template that a model's makers wrote for its prompts, with the special tokens that it
 * is given. {@link PromptFormatter#modelTemplate} uses it. Immutable and thread-safe.
 */
public final class ChatTemplate {
  // Words that no template has, so that they can be found in what it writes.
  private static final String FIRST = "Zqfirst";
  private static final String ANSWER = "Zqanswer";
  private static final String SECOND = "Zqsecond";

  /** What a template writes around a user's turn, the bot's, and the user's again. */
  record Sample(String opening, String beforeBot, String beforeUser, String cue) {
    static final Conversation CHAT =
        Conversation.builder().user(FIRST).bot(ANSWER).user(SECOND).build();

    /** Takes apart the text of {@link #CHAT}. */
    static Optional<Sample> of(String text) {
      String[] around = text.split(String.join("|", FIRST, ANSWER, SECOND), -1);
      return around.length == 4
          ? Optional.of(new Sample(around[0], around[1], around[2], around[3]))
          : Optional.empty();
    }

    /** The last two turns, for a person to read. */
    String show() {
      return PythonLiteral.quote(beforeBot + "…" + beforeUser + "…" + cue);
    }
  }

  private final String source;
  private final Map<String, String> specialTokens;
  private final Supplier<JinjaTemplate> parsed;
  private final Optional<Sample> sample;

  private ChatTemplate(String source, Map<String, String> specialTokens) {
    this.source = source;
    this.specialTokens = Map.copyOf(specialTokens);
    this.parsed = parse(source);
    this.sample = probe(true, FIRST, ANSWER, SECOND).flatMap(Sample::of);
  }

  /**
   * For a host's own {@link Tokenizer}. A malformed template is refused when it is used.
   *
   * @param specialTokens by variable, such as {@code bos_token}
   */
  public static ChatTemplate of(String source, Map<String, String> specialTokens) {
    return new ChatTemplate(source, specialTokens);
  }

  /** A model with a broken template still has a tokenizer, so the fault waits for its first use. */
  private static Supplier<JinjaTemplate> parse(String source) {
    try {
      JinjaTemplate template = JinjaTemplate.parse(source);
      return () -> template;
    } catch (TemplateException e) {
      return () -> {
        throw e;
      };
    }
  }

  public String source() {
    return source;
  }

  /** Whether it writes turns as {@link PromptFormatter#chatMl} does. */
  public boolean isChatMl() {
    return sample
        .map(
            turns ->
                turns.beforeUser().equals("<|im_end|>\n<|im_start|>user\n")
                    && turns.cue().startsWith("<|im_end|>\n<|im_start|>assistant"))
        .orElseGet(() -> source.contains("<|im_start|>"));
  }

  Optional<Sample> sample() {
    return sample;
  }

  /** Whether every prompt opens with this token. One that opens every turn is no BOS. */
  boolean opensWith(String token) {
    return sample
        .filter(
            turns ->
                turns.opening().stripLeading().startsWith(token) && !turns.cue().contains(token))
        .isPresent();
  }

  /** What follows the bot's last message, in training or else before the user's next. */
  String afterReply() {
    String ending =
        probe(false, FIRST, ANSWER)
            .filter(text -> text.contains(ANSWER))
            .map(text -> text.substring(text.lastIndexOf(ANSWER) + ANSWER.length()))
            .orElse("");
    return (ending.isBlank() ? sample.map(Sample::beforeUser).orElse("") : ending).strip();
  }

  /** What transformers gives every template, to add to. */
  ObjectNode variables() {
    ObjectNode variables =
        JsonNodeFactory.instance
            .objectNode()
            .put("add_generation_prompt", true)
            .putNull("tools")
            .putNull("documents");
    specialTokens.forEach(variables::put);
    return variables;
  }

  Text render(List<Message> messages, JsonNode variables) {
    return parsed.get().render(messages, variables);
  }

  static IllegalArgumentException unusable(TemplateException cause) {
    String fault = String.valueOf(cause.getMessage());
    return new IllegalArgumentException(
        "The model's chat template can't be used: "
            + TextTrimmer.KEEP_HEAD.atLeast(fault, 500).replaceFirst("\\.$", "")
            + ". Correct it, or name another formatter.",
        cause);
  }

  private Optional<String> probe(boolean cue, String... turns) {
    List<Message> messages =
        IntStream.range(0, turns.length)
            .mapToObj(
                i ->
                    new Message(
                        i % 2 == 0 ? MessageAdaptation.USER : MessageAdaptation.ASSISTANT,
                        Text.of(turns[i])))
            .toList();
    try {
      return Optional.of(
          render(messages, variables().put("add_generation_prompt", cue)).toString());
    } catch (TemplateException e) {
      return Optional.empty();
    }
  }
}
