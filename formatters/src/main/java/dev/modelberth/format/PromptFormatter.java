package dev.modelberth.format;

import static java.util.Objects.requireNonNull;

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
import org.jspecify.annotations.Nullable;

/**
 * Five templates that turn a conversation into a prompt: memory, example prompt, each turn, and the
 * response cue, with nothing between them. Immutable and thread-safe.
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

  private PromptFormatter(Builder builder) {
    templates = new EnumMap<>(builder.templates);
    truncateByMessage = builder.truncateByMessage;
    stopWords = builder.stopWords;
  }

  /** Starts with five empty templates and no stop words. */
  public static Builder builder() {
    return new Builder();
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

  /** The names that {@link #preset} takes. */
  public static List<String> presetNames() {
    return List.copyOf(Presets.BY_NAME.keySet());
  }

  /**
   * A preset by its name, in any case.
   *
   * @throws IllegalArgumentException if there is none, with the names that there are
   */
  public static PromptFormatter preset(String name) {
    PromptFormatter preset =
        Presets.BY_NAME.get(name.toLowerCase(Locale.ROOT).replaceAll("[-_ ]", ""));
    if (preset == null) {
      throw new IllegalArgumentException(
          "No formatter preset is named %s. The presets are %s."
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
   * truncate_by_message} and {@code stop_words}.
   *
   * @throws IllegalArgumentException if the text is malformed, over 1 MiB or nested over 32 deep
   */
  public static PromptFormatter parse(String text) {
    return FormatterJson.parse(text, "The formatter");
  }

  /** The whole conversation as text alone: nothing is cut, and the prompt has no ids. */
  public Prompt format(Conversation conversation) {
    return new Prompt(PromptDraft.whole(this, conversation), new int[0]);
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
   */
  public Prompt format(Conversation conversation, Tokenizer tokenizer, int maxInputTokens) {
    if (maxInputTokens < 1) {
      throw new IllegalArgumentException(
          "max_input_tokens must be at least 1, not " + maxInputTokens + ".");
    }
    return new Truncation(this, conversation, tokenizer, maxInputTokens).fit();
  }

  /**
   * Finds what would silently ruin this model's replies.
   *
   * @param stopWords all that generation will stop at; {@link #stopWords()} are not added
   */
  public List<LintWarning> lint(Tokenizer tokenizer, List<String> stopWords) {
    return new Linter(this, tokenizer, stopWords).warnings();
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

  /** What ends a reply in this format. Every preset has some. */
  public List<String> stopWords() {
    return stopWords;
  }

  public Builder toBuilder() {
    Builder builder = builder().truncateByMessage(truncateByMessage).stopWords(stopWords);
    builder.templates.putAll(templates);
    return builder;
  }

  /** JSON that {@link #parse} reads back to an equal formatter. */
  public String toJson() {
    return FormatterJson.write(this);
  }

  Template template(Kind kind) {
    return requireNonNull(templates.get(kind));
  }

  Template template(Role role) {
    return template(role == Role.BOT ? Kind.BOT : Kind.USER);
  }

  boolean shows(Template.Placeholder placeholder) {
    return templates.values().stream().anyMatch(template -> template.has(placeholder));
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
        && stopWords.equals(that.stopWords);
  }

  @Override
  public int hashCode() {
    return Objects.hash(sources(), truncateByMessage, stopWords);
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
      templates.put(kind, new Template(kind, source));
      return this;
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
