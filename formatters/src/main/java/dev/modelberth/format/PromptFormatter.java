package dev.modelberth.format;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.format.Prompt.Kind;
import dev.modelberth.internal.base.PythonLiteral;
import dev.modelberth.internal.base.TextFiles;
import java.nio.file.Path;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Turns a conversation into a prompt, by the {@linkplain #modelTemplate model's own chat template}
 * or by five templates: memory, example prompt, each turn, and the response cue, with nothing
 * between them. Immutable and thread-safe.
 *
 * <p>Templates take {@code {bot_name}}, {@code {user_name}}, {@code {memory}} and {@code {prompt}};
 * those of turns also take {@code {message}}. Doubled braces are literal. Values are never scanned
 * for placeholders or for control tokens.
 *
 * <pre>{@code
 * try (Tokenizer tokenizer = Tokenizer.load(modelFolder)) {
 *   int[] ids = PromptFormatter.chatMl().format(conversation, tokenizer, 1024).tokenIds();
 * }
 * }</pre>
 */
public final class PromptFormatter {
  private final Map<Kind, Template> templates;
  private final boolean truncateByMessage;
  private final List<String> stopWords;

  /** What the model's template is given. Null for five templates. Never changed. */
  private final @Nullable ObjectNode variables;

  private PromptFormatter(Builder builder) {
    variables = builder.variables == null ? null : builder.variables.deepCopy();
    templates = new EnumMap<>(builder.templates);
    truncateByMessage = builder.truncateByMessage;
    stopWords = builder.stopWords;
  }

  /** Starts with five empty templates and no stop words. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * The chat template of whichever model's tokenizer it is used with. For a conversation that fits,
   * the ids are those of transformers' {@code apply_chat_template} with a generation prompt.
   *
   * <p>Memory and the example prompt are the system message, and names are not used. {@code
   * enable_thinking} is false unless a {@linkplain Builder#variable(String, boolean) variable} says
   * otherwise. Its five templates are empty, and can't be set.
   */
  public static PromptFormatter modelTemplate() {
    return builder().variables(JsonNodeFactory.instance.objectNode()).build();
  }

  /**
   * What a model gets where none is named: {@link #chatMl}, or its own template if that is another.
   */
  public static PromptFormatter usualFor(Tokenizer tokenizer) {
    return tokenizer.chatTemplate().filter(template -> !template.isChatMl()).isPresent()
        ? modelTemplate()
        : chatMl();
  }

  /** For Qwen, SmolLM2 and many fine-tunes. */
  public static PromptFormatter chatMl() {
    return Presets.CHAT_ML;
  }

  /** For Llama 3 to 3.3. */
  public static PromptFormatter llama3() {
    return Presets.LLAMA_3;
  }

  /** For Mistral NeMo and Mistral Small. */
  public static PromptFormatter mistral() {
    return Presets.MISTRAL;
  }

  /** For Gemma 1 to 3. */
  public static PromptFormatter gemma() {
    return Presets.GEMMA;
  }

  /** For GLM-4. */
  public static PromptFormatter glm4() {
    return Presets.GLM_4;
  }

  /** {@code USER:} and {@code ASSISTANT:} lines, for Vicuna 1.1 and later. */
  public static PromptFormatter vicuna() {
    return Presets.VICUNA;
  }

  /** A persona and named lines. It has no control tokens, so it suits any base model. */
  public static PromptFormatter pygmalion() {
    return Presets.PYGMALION;
  }

  /** Named lines alone, with no cue, for reward models. */
  public static PromptFormatter history() {
    return Presets.HISTORY;
  }

  /** The names of the presets of five templates. */
  public static List<String> presetNames() {
    return List.copyOf(Presets.BY_NAME.keySet());
  }

  /**
   * A preset by its name, in any case, or for {@code model} the {@link #modelTemplate}.
   *
   * @throws IllegalArgumentException if there is none, with the names that there are
   */
  public static PromptFormatter preset(String name) {
    if (name.equalsIgnoreCase(FormatterJson.MODEL)) {
      return modelTemplate();
    }
    PromptFormatter preset =
        Presets.BY_NAME.get(name.toLowerCase(Locale.ROOT).replaceAll("[-_ ]", ""));
    if (preset == null) {
      throw new IllegalArgumentException(
          "No formatter preset is named %s. The presets are %s, and model for its own template."
              .formatted(PythonLiteral.quote(name), String.join(", ", presetNames())));
    }
    return preset;
  }

  /**
   * Reads a file as {@link #parse} does. It may be UTF-8 or UTF-16, with or without a byte order
   * mark.
   */
  public static PromptFormatter read(Path file) {
    return FormatterJson.parse(TextFiles.read(file, FormatterJson.MAX_BYTES), file.toString());
  }

  /**
   * Reads JSON or a Python literal with {@code memory_template}, {@code prompt_template}, {@code
   * bot_template}, {@code user_template} and {@code response_template}, and optionally {@code
   * truncate_by_message} and {@code stop_words}. For the model's own template, {@code
   * "chat_template": "model"} and optionally {@code variables} take the place of the five.
   *
   * @throws IllegalArgumentException if the text is malformed, over 1 MiB or nested over 32 deep
   */
  public static PromptFormatter parse(String text) {
    return FormatterJson.parse(text, "The formatter");
  }

  /**
   * The whole conversation as text alone: nothing is cut, and the prompt has no ids.
   *
   * @throws IllegalArgumentException for the model's own template, which comes with its tokenizer
   */
  public Prompt format(Conversation conversation) {
    if (usesModelTemplate()) {
      throw new IllegalArgumentException("The model's own template needs the model's tokenizer.");
    }
    PromptDraft whole = PromptDraft.whole(new FiveTemplateLayout(this), conversation);
    return new Prompt(whole, whole.layout().segments(whole), new int[0]);
  }

  /**
   * A prompt of at most {@code maxInputTokens}, BOS included. The cost depends on that budget, not
   * on the length of the history.
   *
   * <p>Over budget, the cue stays. The memory keeps its head, in at most half of what the cue
   * leaves. The example prompt loses its tail, down to nothing. Then history loses its oldest part,
   * and a newest turn that alone is too long keeps its tail. Only values are cut, between whole
   * characters.
   *
   * @throws BudgetTooSmallException if the cue and the fixed text of the memory and prompt
   *     templates don't fit
   * @throws IllegalArgumentException also if the model's own template is missing or can't be
   *     rendered
   */
  public Prompt format(Conversation conversation, Tokenizer tokenizer, int maxInputTokens) {
    if (maxInputTokens < 1) {
      throw new IllegalArgumentException(
          "max_input_tokens must be at least 1, not " + maxInputTokens + ".");
    }
    return new Truncation(
            layout(tokenizer), truncateByMessage, conversation, tokenizer, maxInputTokens)
        .fit();
  }

  private PromptLayout layout(Tokenizer tokenizer) {
    if (variables == null) {
      return new FiveTemplateLayout(this);
    }
    ChatTemplate template =
        tokenizer
            .chatTemplate()
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "The model has no chat template, in chat_template.jinja or tokenizer_config.json. Name another formatter."));
    return new ChatTemplateLayout(template, variables);
  }

  /**
   * Finds what would silently ruin this model's replies.
   *
   * @param stopWords all that generation will stop at; {@link #stopWords()} are not added
   */
  public List<LintWarning> lint(Tokenizer tokenizer, List<String> stopWords) {
    return new Linter(this, tokenizer, stopWords).warnings();
  }

  /** Whether this is the {@link #modelTemplate}, with any variables. */
  public boolean usesModelTemplate() {
    return variables != null;
  }

  public String memoryTemplate() {
    return template(Kind.MEMORY).source();
  }

  public String promptTemplate() {
    return template(Kind.PROMPT).source();
  }

  public String botTemplate() {
    return template(Kind.BOT).source();
  }

  public String userTemplate() {
    return template(Kind.USER).source();
  }

  public String responseTemplate() {
    return template(Kind.RESPONSE).source();
  }

  /** Whether history loses whole turns, rather than tokens. */
  public boolean truncateByMessage() {
    return truncateByMessage;
  }

  /**
   * What ends a reply in this format. Every preset has some, and the model's own template needs
   * none.
   */
  public List<String> stopWords() {
    return stopWords;
  }

  public Builder toBuilder() {
    Builder builder = builder().truncateByMessage(truncateByMessage).stopWords(stopWords);
    builder.templates.putAll(templates);
    return variables == null ? builder : builder.variables(variables);
  }

  /** JSON that {@link #parse} reads back to an equal formatter. */
  public String toJson() {
    return FormatterJson.write(this);
  }

  Template template(Kind kind) {
    return requireNonNull(templates.get(kind));
  }

  Optional<JsonNode> variables() {
    return Optional.ofNullable(variables);
  }

  private List<String> sources() {
    return templates.values().stream().map(Template::source).toList();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    if (other == this) {
      return true;
    }
    return other instanceof PromptFormatter that
        && sources().equals(that.sources())
        && truncateByMessage == that.truncateByMessage
        && stopWords.equals(that.stopWords)
        && variables().equals(that.variables());
  }

  @Override
  public int hashCode() {
    return Objects.hash(sources(), truncateByMessage, stopWords, variables);
  }

  @Override
  public String toString() {
    return toJson();
  }

  /**
   * Builds a {@link PromptFormatter}. Not thread-safe. Setting a malformed template throws {@link
   * MalformedTemplateException}.
   */
  public static final class Builder {
    private final Map<Kind, Template> templates = new EnumMap<>(Kind.class);
    private boolean truncateByMessage = true;
    private List<String> stopWords = List.of();
    private @Nullable ObjectNode variables;

    private Builder() {
      for (Kind kind : Kind.values()) {
        template(kind, "");
      }
    }

    public Builder memoryTemplate(String template) {
      return template(Kind.MEMORY, template);
    }

    public Builder promptTemplate(String template) {
      return template(Kind.PROMPT, template);
    }

    public Builder botTemplate(String template) {
      return template(Kind.BOT, template);
    }

    public Builder userTemplate(String template) {
      return template(Kind.USER, template);
    }

    /** The cue that the model continues. Empty for a model that only scores. */
    public Builder responseTemplate(String template) {
      return template(Kind.RESPONSE, template);
    }

    Builder template(Kind kind, String source) {
      if (variables != null && !source.isEmpty()) {
        throw new IllegalArgumentException(
            Template.key(kind) + " can't be set beside the model's own template.");
      }
      templates.put(kind, new Template(kind, source));
      return this;
    }

    /** Sets a variable of the {@link #modelTemplate}: {@code variable("enable_thinking", true)}. */
    public Builder variable(String name, boolean value) {
      variablesWith(name).put(name, value);
      return this;
    }

    /** Sets a variable of the {@link #modelTemplate}. Its text is trusted, as the template's is. */
    public Builder variable(String name, String value) {
      variablesWith(name).put(name, requireNonNull(value));
      return this;
    }

    /**
     * Sets a variable of the {@link #modelTemplate}. A formatter's file can hold any JSON value.
     */
    public Builder variable(String name, int value) {
      variablesWith(name).put(name, value);
      return this;
    }

    Builder variables(ObjectNode all) {
      variables = all.objectNode();
      all.properties()
          .forEach(each -> variablesWith(each.getKey()).set(each.getKey(), each.getValue()));
      return this;
    }

    private ObjectNode variablesWith(String name) {
      if (variables == null) {
        throw new IllegalArgumentException(
            "Only the model's own template takes variables, such as " + name + ".");
      }
      if (!name.matches("[A-Za-z_]\\w*") || name.equals("messages")) {
        throw new IllegalArgumentException(
            PythonLiteral.quote(name) + " can't be a variable of a chat template.");
      }
      return variables;
    }

    /** Whether history loses whole turns, as it does by default, or tokens. */
    public Builder truncateByMessage(boolean truncateByMessage) {
      this.truncateByMessage = truncateByMessage;
      return this;
    }

    /** Replaces the stop words. */
    public Builder stopWords(String... stopWords) {
      return stopWords(List.of(stopWords));
    }

    /** Replaces the stop words. */
    public Builder stopWords(Collection<String> stopWords) {
      if (stopWords.stream().anyMatch(String::isEmpty)) {
        throw new IllegalArgumentException("An empty stop word would end every reply at once.");
      }
      this.stopWords = List.copyOf(stopWords);
      return this;
    }

    public PromptFormatter build() {
      return new PromptFormatter(this);
    }
  }
}
