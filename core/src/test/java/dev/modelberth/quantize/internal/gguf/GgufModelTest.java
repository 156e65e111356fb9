package dev.modelberth.quantize.internal.gguf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.quantize.ReferenceServer;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSource;
import dev.modelberth.source.internal.checkpoint.Checkpoint;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is refused or noted before a GGUF file is written, and keys that no logit depends on. */
@Tag("integration")
class GgufModelTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          LLAMA     | 'rope_scaling': {'rope_type': 'longrope'}               | longrope rope scaling
          LLAMA     | 'rope_scaling': {'rope_type': 'llama3'}                 | needs factor
          QWEN2     | 'rope_scaling': {'type': 'yarn', 'attention_factor': 2} | yarn rope scaling
          LLAMA     | 'partial_rotary_factor': 0.5                            | rotates 32 of a head's 64
          LLAMA     | 'hidden_act': 'gelu'                                    | would run silu
          LLAMA     | 'vocab_size': 300                                       | vocab_size of 300
          QWEN2     | 'use_sliding_window': true, 'sliding_window': 64        | use_sliding_window
          QWEN3_MOE | 'norm_topk_prob': false                                 | norm_topk_prob
          GLM4_MOE  | 'n_group': 2                                            | groups of experts
          """)
  void refusesWhatLlamaCppWouldRunDifferently(Family family, String settings, String message) {
    TinyModels.of(family).with(settings).write(folder);

    assertRefused(message);
  }

  @Test
  void limitsTheContextToMistralsSlidingWindow() {
    TinyModels.of(Family.MISTRAL).with("'sliding_window': 1024").write(folder);

    assertThat(u32("llama.context_length")).isEqualTo(1024);
    assertThat(describe().notes()).singleElement().asString().contains("sliding window", "1024");
  }

  @Test
  void endsAReplyAtEveryTokenThatTheGenerationConfigLists() throws IOException {
    Files.writeString(
        TinyModels.llama(folder).resolve("generation_config.json"),
        "{\"eos_token_id\": [0, 2, 9]}");

    assertThat(u32("tokenizer.ggml.eos_token_id")).isEqualTo(2);
    assertThat(u32("tokenizer.ggml.eot_token_id")).isEqualTo(0);
    assertThat(u32("tokenizer.ggml.eom_token_id")).isEqualTo(9);
  }

  @Test
  void endsGlmsReplyWhereTheUsersTurnBegins() throws IOException {
    editTokenizer(Family.GLM4_MOE, json -> addToken(json, 500, "<|user|>"));

    assertThat(u32("tokenizer.ggml.eot_token_id")).isEqualTo(500);
  }

  @Test
  void notesAPaddingTokenThatWasAddedWithoutARow() throws IOException {
    editTokenizer(Family.LLAMA, json -> addToken(json, 512, "[PAD]"));

    assertThat(describe().notes()).singleElement().asString().contains("no row for 1 of the added");
  }

  @Test
  void readsAWordListAsAnEditorSavesItAndRefusesAnEmptyOne() throws IOException {
    Path words = TinyModels.of(Family.BERT_CLASSIFIER).write(folder).resolve("vocab.txt");
    byte[] clean = describe().metadata().bytes();

    Files.writeString(words, "\uFEFF" + Files.readString(words).replace("\n", " \r\n") + " \r\n");
    assertThat(describe().metadata().bytes()).isEqualTo(clean);

    Files.writeString(words, "");
    assertRefused("empty vocabulary");
  }

  @Test
  void neverWritesATokenTwice() {
    Vocabulary vocabulary = new Vocabulary(3);

    vocabulary.put(0, "<pad>", Vocabulary.NORMAL);
    vocabulary.put(2, "<pad>", Vocabulary.CONTROL);

    assertThat(vocabulary.texts()).containsExactly("[PAD0]", "[PAD1]", "<pad>");
    assertThat(vocabulary.types()).containsExactly(5, 5, 3);
  }

  /** ggml-org/llama.cpp#9692: a file without merges was written, and then failed to load. */
  @Test
  void refusesATokenizerWithoutMerges() throws IOException {
    editTokenizer(Family.LLAMA, json -> json.withArray("/model/merges").removeAll());

    assertRefused("tokenizer.json", "no merges");
  }

  @Test
  void refusesAWayOfSplittingTextThatItDoesNotKnow() throws IOException {
    editTokenizer(
        Family.LLAMA,
        json -> json.withObject("/pre_tokenizer/pretokenizers/0/pattern").put("Regex", "\\w+"));

    assertRefused("tokenizer.json", "tokenize it wrongly");
  }

  @Test
  void reportsAMissingTokenizerOrTemplateBeforeTheWorkStarts() throws IOException {
    Files.delete(TinyModels.llama(folder).resolve("tokenizer_config.json"));
    assertThat(checkpoint().notes()).singleElement().asString().contains("no chat template");

    Files.delete(folder.resolve("tokenizer.json"));
    assertThat(checkpoint().notes()).singleElement().asString().contains("no tokenizer");
    assertRefused("has no tokenizer", "tokenizer.model");
  }

  @ParameterizedTest
  @CsvSource({
    "tokenizer.json, '{\"model\": {\"merges\": [[\"a\"', not valid JSON",
    "tokenizer.json, '{\"model\": {\"vocab\": {\"a\": \"b\"}}}', not valid JSON",
    "tokenizer.json, '{\"model\": {\"type\": \"WordLevel\"}}', neither byte-level",
    "tokenizer.model, IQ== 0, not a SentencePiece model",
    "tekken.json, '{}', lacks its vocab"
  })
  void namesADamagedTokenizer(String file, String content, String message) throws IOException {
    Files.delete(TinyModels.llama(folder).resolve("tokenizer.json"));
    Files.writeString(folder.resolve(file), content);

    assertRefused(file, message);
  }

  private void editTokenizer(Family family, Consumer<ObjectNode> edit) throws IOException {
    Path file = TinyModels.of(family).write(folder).resolve("tokenizer.json");
    ObjectNode json = (ObjectNode) ReferenceServer.JSON.readTree(file.toFile());
    edit.accept(json);
    Files.writeString(file, json.toString());
  }

  private static void addToken(ObjectNode tokenizer, int id, String text) {
    tokenizer.withArray("/added_tokens").addObject().put("id", id).put("content", text);
  }

  /** A value follows its key and its four bytes of type. */
  private int u32(String key) {
    byte[] bytes = describe().metadata().bytes();
    int at = new String(bytes, ISO_8859_1).indexOf(key);
    assertThat(at).as(key).isPositive();
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(at + key.length() + 4);
  }

  private Checkpoint checkpoint() {
    return Checkpoint.of(ModelSource.local().resolve(folder.toString()));
  }

  private GgufModel describe() {
    return GgufModel.of(checkpoint());
  }

  private void assertRefused(String... words) {
    assertThatThrownBy(this::describe)
        .isInstanceOf(InvalidModelException.class)
        .hasMessageContainingAll(words);
  }
}
