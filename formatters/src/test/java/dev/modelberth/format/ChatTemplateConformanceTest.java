package dev.modelberth.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.format.internal.jinja.JinjaTemplate;
import dev.modelberth.format.internal.jinja.TemplateException;
import dev.modelberth.format.internal.jinja.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Expected values are transformers', from {@code scripts/conformance templates}. */
class ChatTemplateConformanceTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Path GOLDEN = Models.STAND_INS.resolveSibling("templates");
  private static final PromptFormatter MODEL = PromptFormatter.modelTemplate();

  /** Another folder of templates, with the {@code prompts.jsonl} that the script wrote for it. */
  private static final Optional<Path> OTHERS =
      Optional.ofNullable(System.getProperty("templates")).map(Path::of);

  private static Stream<JsonNode> rows(Path file) throws IOException {
    return JSON.readerFor(JsonNode.class).<JsonNode>readValues(file.toFile()).readAll().stream();
  }

  static Stream<JsonNode> snippets() throws IOException {
    return rows(GOLDEN.resolve("snippets.jsonl"));
  }

  static Stream<Arguments> templates() throws IOException {
    return rows(OTHERS.orElse(GOLDEN).resolve("prompts.jsonl"))
        .map(row -> Arguments.of(row.get("name").asText(), row));
  }

  @ParameterizedTest
  @MethodSource("snippets")
  void rendersOrRaisesAsJinjaDoes(JsonNode snippet) {
    List<JinjaTemplate.Message> messages =
        List.of(new JinjaTemplate.Message("user", Text.of(" Héllo, wörld 😀\n", 0)));
    Supplier<Text> render =
        () ->
            JinjaTemplate.parse(snippet.get("template").asText())
                .render(messages, JSON.createObjectNode().putNull("tools").putNull("documents"));

    if (snippet.get("text").isNull()) {
      assertThatThrownBy(render::get).isInstanceOf(TemplateException.class);
    } else {
      assertThat(render.get()).hasToString(snippet.get("text").asText());
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("templates")
  void givesTransformersIdsOrElseLosesNoText(String name, JsonNode golden) throws Exception {
    Iterator<JsonNode> hashes = golden.get("hashes").iterator();
    try (Tokenizer tokenizer = tokenizer(name, golden)) {
      for (String line : Files.readAllLines(GOLDEN.resolve("conversations.jsonl"))) {
        Conversation chat = Conversation.parse(line);
        for (PromptFormatter formatter :
            List.of(MODEL, MODEL.toBuilder().variable("enable_thinking", true).build())) {
          Prompt prompt = formatter.format(chat, tokenizer, 100_000);
          JsonNode expected = hashes.next();
          if (expected.isNull()) {
            assertThat(prompt.text())
                .contains(
                    Stream.concat(
                            Stream.of(chat.memory(), chat.prompt()),
                            chat.turns().stream().map(Turn::message))
                        .map(String::strip)
                        .toList());
          } else {
            byte[] digest =
                MessageDigest.getInstance("SHA-256")
                    .digest(Arrays.toString(prompt.tokenIds()).getBytes(UTF_8));
            assertThat(HexFormat.of().formatHex(digest))
                .as(prompt.text())
                .startsWith(expected.asText());
          }
        }
      }
      holdsTheBudgetAndKeepsTypedMarkersAsText(tokenizer, golden.get("added_tokens"));
    }
  }

  private static void holdsTheBudgetAndKeepsTypedMarkersAsText(
      Tokenizer tokenizer, JsonNode markers) {
    String typed =
        markers.properties().stream()
            .map(Map.Entry::getKey)
            .filter(marker -> !marker.contains("think"))
            .collect(joining(" x "));
    Conversation plain = Conversation.builder().memory("x").user("x").bot("x").user("x").build();
    Conversation hostile =
        Conversation.builder()
            .memory("x" + typed)
            .user("x" + typed)
            .bot("x" + typed)
            .user("x" + typed)
            .build();
    IntPredicate control = id -> tokenizer.controlTokenId(tokenizer.decode(id)).isPresent();
    Prompt small = MODEL.format(plain, tokenizer, 100_000);
    assertThat(
            IntStream.of(MODEL.format(hostile, tokenizer, 100_000).tokenIds())
                .filter(control)
                .toArray())
        .isEqualTo(IntStream.of(small.tokenIds()).filter(control).toArray());

    Conversation.Builder longChat = Conversation.builder().memory("Mira keeps a lighthouse.");
    IntStream.range(0, 100)
        .forEach(i -> longChat.bot("Answer " + i + ".").user("Question " + i + "?"));
    for (int budget = small.tokenCount() + 300; budget < small.tokenCount() + 500; budget += 37) {
      Prompt cut = MODEL.format(longChat.build(), tokenizer, budget);
      assertThat(cut.tokenCount()).isLessThanOrEqualTo(budget);
      assertThat(cut.cuts().messageCharacters()).isZero();
      assertThat(cut.text()).contains("Mira keeps", "Question 99?").endsWith(small.ending());
    }
  }

  private static Tokenizer tokenizer(String name, JsonNode golden) throws IOException {
    Path file =
        OTHERS
            .map(folder -> folder.resolve(name))
            .orElseGet(() -> Models.shared("templates/" + name));
    String template =
        Files.readString(file).replaceAll("strftime_now\\(([\"'])[^\"']*\\1\\)", "\"1 May 2025\"");
    ObjectNode config =
        JSON.createObjectNode()
            .put("bos_token", "<|begin_of_text|>")
            .put("eos_token", "<|end_of_text|>");
    golden
        .get("added_tokens")
        .forEachEntry(
            (token, id) ->
                config
                    .withObjectProperty("added_tokens_decoder")
                    .putObject(id.asText())
                    .put("content", token)
                    .put("special", true));
    return Tokenizer.of(
        Models.standIn(
            "chat_template.jinja", template, "tokenizer_config.json", config.toString()));
  }
}
