package dev.modelberth.examples.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.Prompt;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.GenerationParams;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "format", description = "Show the prompt that a model would read for a chat.")
@SuppressWarnings("NullAway.Init") // Set by picocli.
final class FormatCommand extends Subcommand {
  @Option(
      names = "--formatter",
      required = true,
      paramLabel = "PRESET_OR_FILE",
      description =
          "model (its own chat template), chatml, llama3, mistral, gemma, glm4, vicuna, pygmalion,"
              + " history, or a file of JSON or a Python literal.")
  private String formatterName;

  @Mixin private ConversationOptions source = new ConversationOptions();

  @Option(
      names = "--tokenizer",
      paramLabel = "FOLDER",
      description = "The model's folder. Adds token ids, and checks the formatter against them.")
  private @Nullable Path tokenizerFolder;

  @Option(
      names = "--max-input-tokens",
      paramLabel = "N",
      description = "Cut the prompt to this many tokens. Default: no limit.")
  private @Nullable Integer maxInputTokens;

  @Option(
      names = "--stop",
      paramLabel = "WORD",
      description =
          "A stop word to check the formatter against; \\n is a line end. Repeat it for more."
              + " Default: the formatter's own, and a line end.")
  private List<String> stopWords = List.of();

  @Override
  public Integer call() {
    if (maxInputTokens != null && tokenizerFolder == null) {
      throw new IllegalArgumentException(
          "--max-input-tokens needs --tokenizer, since only the model's tokenizer can count them.");
    }
    PromptFormatter formatter = Formatters.presetOrFile(formatterName);
    if (formatter.usesModelTemplate() && tokenizerFolder == null) {
      throw new IllegalArgumentException(
          "The model's own template needs --tokenizer, the model's folder.");
    }
    List<String> warnings = new ArrayList<>();
    Conversation conversation =
        source
            .read(warnings::add)
            .orElseThrow(() -> new IllegalArgumentException("Give --conversation or --card."));
    if (tokenizerFolder == null) {
      show(formatter.format(conversation), null, warnings);
      return Exit.OK;
    }
    try (Tokenizer tokenizer = Tokenizer.load(tokenizerFolder)) {
      int budget = Objects.requireNonNullElse(maxInputTokens, Integer.MAX_VALUE);
      Prompt prompt = formatter.format(conversation, tokenizer, budget);
      formatter
          .lint(tokenizer, stopWordsOf(formatter))
          .forEach(warning -> warnings.add(warning.message()));
      show(prompt, tokenizer, warnings);
    }
    return Exit.OK;
  }

  private List<String> stopWordsOf(PromptFormatter formatter) {
    if (!stopWords.isEmpty()) {
      return stopWords.stream().map(word -> word.replace("\\n", "\n")).toList();
    }
    List<String> words = new ArrayList<>(formatter.stopWords());
    if (!formatter.usesModelTemplate()) {
      words.addAll(GenerationParams.defaults().stopWords());
    }
    return words;
  }

  private void show(Prompt prompt, @Nullable Tokenizer tokenizer, List<String> warnings) {
    if (json()) {
      print(toJson(prompt, tokenizer != null, warnings));
      return;
    }
    out().print(new PromptView(prompt, tokenizer, terminal().interactive()).render(maxInputTokens));
    warnings.forEach(warning -> err().println("warning: " + warning));
  }

  private static ObjectNode toJson(Prompt prompt, boolean hasIds, List<String> warnings) {
    ObjectNode json = object().put("text", prompt.text());
    if (hasIds) {
      ArrayNode ids = json.putArray("token_ids");
      Arrays.stream(prompt.tokenIds()).forEach(ids::add);
    } else {
      json.putNull("token_ids");
    }
    json.put("dropped_turns", prompt.cuts().droppedTurns())
        .putObject("cut_characters")
        .put("memory", prompt.cuts().memoryCharacters())
        .put("prompt", prompt.cuts().promptCharacters())
        .put("message", prompt.cuts().messageCharacters());
    ArrayNode messages = json.putArray("warnings");
    warnings.forEach(messages::add);
    return json;
  }
}
