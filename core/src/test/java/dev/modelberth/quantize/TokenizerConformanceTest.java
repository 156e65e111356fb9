package dev.modelberth.quantize;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.fixtures.Checkout;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.format.Tokenizer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Our vocabularies in the real llama-server, against the ids of the reference tokenizers. The small
 * byte-level vocabulary has merges across every kind of boundary, so a wrong split shows.
 */
@Tag("integration")
class TokenizerConformanceTest {
  @TempDir Path folder;

  /**
   * Among these are ggml-org/llama.cpp#9692 (merges as pairs: all the byte-level ones here) and
   * #19152 (SentencePiece without tokenizer.model).
   */
  @ParameterizedTest
  @CsvSource({
    "gpt-2, LLAMA",
    "smollm, LLAMA",
    "llama-3, LLAMA",
    "qwen, QWEN3",
    "glm, GLM4_MOE",
    "phi-4, PHI3",
    "phi-4-mini, PHI4_MINI",
    "deepseek-v3, DEEPSEEK_V3",
    "sentencepiece-as-gemma, GEMMA3",
    "tekken-from-tekken.json, MISTRAL",
    "tekken-from-tokenizer.json, MISTRAL",
    "tekken-beside-a-wrong-pattern, MISTRAL_3",
    "sentencepiece-from-tokenizer.model, MISTRAL",
    "sentencepiece-from-tokenizer.json, MISTRAL",
    "sentencepiece-with-added-tokens, MISTRAL"
  })
  void tokenizesAsTheReferenceDoes(String name, Family family) throws IOException {
    JsonNode golden = ReferenceServer.golden("tokens.json").required("cases").required(name);
    Path model = TinyModels.of(family).with("'vocab_size': 640").write(source());
    Files.delete(model.resolve("tokenizer.json"));
    Files.delete(model.resolve("tokenizer_config.json"));
    for (Map.Entry<String, JsonNode> file : golden.get("files").properties()) {
      Files.write(model.resolve(file.getKey()), content(file.getValue()));
    }

    assertTokenizes(model, golden);
  }

  @ParameterizedTest
  @CsvSource({"gpt-2, GPT2Tokenizer", "qwen, Qwen2Tokenizer"})
  void readsAVocabularyAndMergesAsTheirTokenizerJson(String name, String type) throws IOException {
    JsonNode golden = ReferenceServer.golden("tokens.json").required("cases").required(name);
    Path model = TinyModels.of(Family.QWEN2).with("'vocab_size': 640").write(source());
    Files.write(model.resolve("tokenizer.json"), content(golden.at("/files/tokenizer.json")));

    assertTokenizes(TinyModels.withVocabAndMerges(model, type), golden);
    try (Tokenizer ours = Tokenizer.load(model)) {
      String text = ReferenceServer.golden("tokens.json").at("/texts/code").asText();
      assertThat(ours.encode(text))
          .isEqualTo(ReferenceServer.JSON.treeToValue(golden.at("/ids/code"), int[].class));
    }
  }

  @Test
  void tokenizesAsTheRealChatModelDoes() throws IOException {
    JsonNode golden = ReferenceServer.golden("tokens.json").at("/cases/smollm2");

    assertTokenizes(withTokenizerOf(Checkout.CHAT_MODEL, Family.LLAMA, 49_152), golden);
  }

  @Test
  void tokenizesAsTheRealClassifierDoes() throws IOException {
    JsonNode golden = ReferenceServer.golden("tokens.json").at("/cases/toxic-bert");

    assertTokenizes(withTokenizerOf("unitary/toxic-bert", Family.BERT_CLASSIFIER, 30_522), golden);
  }

  /** huggingface/text-generation-inference#3247: the template is in no JSON file. */
  @Test
  void embedsAndCopiesATemplateThatHasAFileOfItsOwn() throws IOException {
    String template = "{% for m in messages %}» {{ m['content'] }}{% endfor %}";
    Path model = TinyModels.llama(source());
    Files.writeString(model.resolve("tokenizer_config.json"), "{}");
    Files.writeString(model.resolve("chat_template.jinja"), template);

    Path artifact = quantize(model);

    assertThat(artifact.resolve("chat_template.jinja")).hasContent(template);
    try (ReferenceServer server = new ReferenceServer(artifact)) {
      assertThat(server.get("/props").get("chat_template").asText()).isEqualTo(template);
    }
  }

  private Path source() {
    return folder.resolve("source");
  }

  private Path quantize(Path model) {
    return ConformanceModels.quantize(model, Recipe.bf16(), folder.resolve("store"));
  }

  /** The vocabulary doesn't depend on the weights, so small ones stand in for the real ones. */
  private Path withTokenizerOf(String repository, Family family, int size) throws IOException {
    Path model =
        TinyModels.of(family).with("'hidden_size': 64, 'vocab_size': " + size).write(source());
    for (String name : List.of("tokenizer.json", "tokenizer_config.json", "vocab.txt")) {
      if (Files.deleteIfExists(model.resolve(name))) {
        Files.copy(Checkout.model(repository).resolve(name), model.resolve(name));
      }
    }
    return model;
  }

  /** A file of the resources, or JSON that is laid over one, or plain JSON. */
  private static byte[] content(JsonNode file) throws IOException {
    if (file.isTextual()) {
      try (InputStream in =
          ReferenceServer.class.getResourceAsStream("/conformance/" + file.asText())) {
        return in.readAllBytes();
      }
    }
    ObjectNode json =
        file.has("base")
            ? (ObjectNode) ReferenceServer.golden(file.get("base").asText())
            : ReferenceServer.JSON.createObjectNode();
    return json.setAll((ObjectNode) file.get("set")).toString().getBytes(UTF_8);
  }

  private void assertTokenizes(Path model, JsonNode golden) throws IOException {
    JsonNode texts = ReferenceServer.golden("tokens.json").required("texts");
    assertThat(golden.get("ids")).isNotEmpty();
    try (ReferenceServer server = new ReferenceServer(quantize(model))) {
      for (Map.Entry<String, JsonNode> ids : golden.get("ids").properties()) {
        String text = texts.required(ids.getKey()).asText();
        assertThat(server.tokenize(text).toString()).as(text).isEqualTo(ids.getValue().toString());
      }
    }
  }
}
