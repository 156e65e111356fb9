package dev.modelberth.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("integration")
class TokenizerTest {
  private static final ObjectMapper JSON = new ObjectMapper();

  @Test
  void givesTheIdsThatPythonGives() throws IOException {
    List<String> cases = Files.readAllLines(Models.STAND_INS.resolve("golden.jsonl"));
    for (String line : cases) {
      JsonNode golden = JSON.readTree(line);
      Tokenizer tokenizer = Models.tokenizer(golden.get(0).asText());

      Stream<int[]> ids =
          Stream.of(
              tokenizer.prefixIds(),
              tokenizer.encode(golden.get(1).asText()),
              tokenizer.suffixIds());

      assertThat(ids.flatMapToInt(IntStream::of).toArray())
          .as(line)
          .isEqualTo(JSON.treeToValue(golden.get(2), int[].class));
    }
    assertThat(cases).hasSizeGreaterThan(100);
  }

  @Test
  void framesABertInputFromVocabTxtAndCutsNothingAt512() {
    Conversation chat = Conversation.builder().user("hello ".repeat(600)).build();

    int[] ids =
        PromptFormatter.history()
            .format(chat, Models.tokenizer(Models.TOXIC_BERT), 1000)
            .tokenIds();

    assertThat(ids).hasSize(604).startsWith(101, 5310, 1024, 7592).endsWith(7592, 102);
  }

  @ParameterizedTest
  @CsvSource({
    Models.SMOL + ", <|endoftext|>",
    Models.TOXIC_BERT + ", [SEP]",
    Models.T5 + ", </s>", // Also a piece of the Unigram model.
    "glm4, </think>", // Not marked as special.
    "gemma, <start_of_turn>"
  })
  void aTypedControlTokenIsSpelledOut(String model, String token) {
    Tokenizer tokenizer = Models.tokenizer(model);
    int id = tokenizer.controlTokenId(token).orElseThrow();

    assertThat(tokenizer.encode(token)).containsExactly(id);
    assertThat(tokenizer.encodePlain(token)).hasSizeGreaterThan(1).doesNotContain(id);
    assertThat(tokenizer.decode(id)).isEqualTo(token);
  }

  @Test
  void anOrdinaryAddedTokenIsOpenToUsers() {
    assertThat(Models.tokenizer("gemma").encodePlain("<b>"))
        .isEqualTo(Models.referenceIds("gemma", "<b>", false))
        .hasSize(1);
  }

  @Test
  void halfASurrogatePairSpoilsNothingAroundIt() {
    assertThat(Models.tokenizer(Models.SMOL).encode("😀\uD83D!"))
        .isEqualTo(Models.referenceIds(Models.SMOL, "😀\uFFFD!", false));
  }

  @Test
  void takesTheBosAndAddedTokensFromTheSettings() throws IOException {
    ObjectNode definition = definition("llama2").putNull("post_processor");
    int next = definition.path("model").path("vocab").size();
    String settings =
        """
        {"add_bos_token": true, "bos_token": {"content": "<s>"},
         "added_tokens_decoder": {"%s": {"content": "<|im_start|>", "special": false}}}
        """
            .formatted(next);

    try (Tokenizer tokenizer =
        Tokenizer.of(
            Map.of(
                "tokenizer.json",
                JSON.writeValueAsBytes(definition),
                "tokenizer_config.json",
                settings.getBytes(UTF_8)))) {
      assertThat(tokenizer.prefixIds()).isEqualTo(Models.referenceIds("llama2", "", true));
      assertThat(tokenizer.controlTokenId("<|im_start|>")).hasValue(next);
      assertThat(tokenizer.decode(next)).isEqualTo("<|im_start|>");
    }
  }

  /** Each of these reads a word differently for what stands before or after it. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          normalizer    | {"type": "Replace", "pattern": {"String": "the work"}, "content": "it"}
          pre_tokenizer | {"type": "FixedLength", "length": 5}
          """)
  void encodesWholeTextsWhereWordsDependOnEachOther(String step, String json, @TempDir Path folder)
      throws IOException {
    JSON.writeValue(
        folder.resolve("tokenizer.json").toFile(),
        definition("llama2").set(step, JSON.readTree(json)));
    String text = "All of the work is licensed under the terms";

    try (Tokenizer tokenizer = Tokenizer.load(folder)) {
      assertThat(tokenizer.encode(text))
          .isEqualTo(Models.referenceIds(folder.toString(), text, false));
    }
  }

  @Test
  void manyThreadsGetTheSameIdsWhileTheCacheTurnsOver() throws Exception {
    List<Callable<Boolean>> callers = new ArrayList<>();
    ExecutorService pool = Executors.newFixedThreadPool(64);
    try (Tokenizer tokenizer = Tokenizer.load(Models.folder("llama3"))) {
      for (int caller = 0; caller < 64; caller++) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < 200; i++) {
          text.append("<|eot_id|>w").append(caller * 100 + i).append(" of the work");
        }
        int[] expected = Models.referenceIds("llama3", text.toString(), false);
        callers.add(() -> Arrays.equals(tokenizer.encode(text.toString()), expected));
      }
      for (Future<Boolean> same : pool.invokeAll(callers)) {
        assertThat(same.get()).isTrue();
      }
    } finally {
      pool.shutdownNow();
    }
  }

  @Test
  void refusesWorkOnceClosed() {
    Tokenizer tokenizer = Tokenizer.load(Models.folder("llama3"));
    tokenizer.close();
    tokenizer.close();

    assertThatIllegalStateException()
        .isThrownBy(() -> tokenizer.encode("a"))
        .withMessageContaining("closed");
    assertThatIllegalStateException().isThrownBy(() -> tokenizer.decode(1));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          tokenizer.model | any                                 | has no tokenizer.json or vocab.txt
          tokenizer.json  | {"model":                           | tokenizer.json is not valid JSON
          tokenizer.json  | {}                                  | holds no vocabulary
          tokenizer.json  | {"model": {"vocab": {}}}            | tokenizer.json is malformed
          tokenizer.json  | version https://git-lfs.github.com/ | Git LFS pointer
          vocab.txt       | hello                               | it has no [UNK]
          """)
  void namesWhatIsWrongWithTheFiles(
      String name, String content, String message, @TempDir Path folder) throws IOException {
    Files.writeString(folder.resolve(name), content);

    assertThatExceptionOfType(InvalidTokenizerException.class)
        .isThrownBy(() -> Tokenizer.load(folder))
        .withMessageContaining(message);
  }

  /** Each of these would end the process if it reached the native tokenizer. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"normalizer": {"type": "Precompiled", "precompiled_charsmap": null}}   | Precompiled
          {"normalizer": {"type": "Precompiled", "precompiled_charsmap": "AAAA"}} | Precompiled
          {"pre_tokenizer": {"type": "FixedLength", "length": 0}}                 | FixedLength
          {"model": {"continuing_subword_prefix": "######"}}                      | lacks the
          {"post_processor": {"special_tokens": null}}                            | adds <s>
          {"decoder": {"type": "Strip", "content": "▁", "start": 0, "stop": 9}}   | tokenizer.json makes the native tokenizer crash
          {"normalizer": {"type": "Replace", "pattern": {"Regex": "(a+a+)+$"}, "content": "b"}} | tokenizer.json makes the native tokenizer crash
          """)
  void refusesADamagedDefinition(String damage, String message) throws IOException {
    JsonNode damaged = JSON.readerForUpdating(definition("llama2")).readValue(damage);
    Map<String, byte[]> files = Map.of("tokenizer.json", JSON.writeValueAsBytes(damaged));

    assertThatExceptionOfType(InvalidTokenizerException.class)
        .isThrownBy(() -> Tokenizer.of(files))
        .withMessageContaining(message);
  }

  @Test
  void withoutDjlOnlyLoadingATokenizerFails() throws Exception {
    URL[] classPath =
        Stream.of(Tokenizer.class, ObjectMapper.class, JsonFactory.class, JsonValue.class)
            .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
            .toArray(URL[]::new);
    try (URLClassLoader host =
        new URLClassLoader(classPath, ClassLoader.getPlatformClassLoader())) {
      Object formatter =
          host.loadClass(PromptFormatter.class.getName()).getMethod("chatMl").invoke(null);
      Class<?> tokenizer = host.loadClass(Tokenizer.class.getName());

      assertThat(formatter).hasToString(PromptFormatter.chatMl().toJson());
      assertThatThrownBy(
              () -> tokenizer.getMethod("load", Path.class).invoke(null, Models.folder("llama3")))
          .cause()
          .hasMessageContaining("needs ai.djl.huggingface:tokenizers");
    }
  }

  private static ObjectNode definition(String model) throws IOException {
    return (ObjectNode) JSON.readTree(Models.folder(model).resolve("tokenizer.json").toFile());
  }
}
