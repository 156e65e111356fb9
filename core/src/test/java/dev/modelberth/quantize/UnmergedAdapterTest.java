package dev.modelberth.quantize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.Stages;
import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.deploy.internal.LlamaArguments;
import dev.modelberth.fixtures.TinyAdapters;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.internal.Transport;
import dev.modelberth.internal.Json;
import dev.modelberth.pipeline.Plan;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.rig.StandInEngine;
import dev.modelberth.rig.World;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionQuery;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;

/** Which adapters may share a base, and what the real llama-server makes of those that do. */
class UnmergedAdapterTest {
  private static final String ALONE = "It shares no base, and is merged and deployed alone. ";

  @TempDir Path folder;
  @AutoClose Modelberth berth;

  @BeforeEach
  void open() {
    berth = Modelberth.builder().home(folder.resolve("home")).source(ModelSource.local()).open();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          dora                 | is a DoRA
          lora-bias            | trains a bias in model.layers.0.self_attn.q_proj
          lora-tied-embedding  | changes model.embed_tokens
          lora-tied-head       | changes lm_head
          lora-saved-embedding | replaces model.embed_tokens.weight
          lora-grown           | replaces lm_head.weight
          lora-tokens          | changes model.embed_tokens
          lora-experts         | The base is a mixture of experts
          lora_reward          | The model is a classifier
          """)
  void whatAnEngineWouldGetWrongIsMergedAndThePlanSaysWhy(String name, String reason) {
    Plan.Step upload = planOf(ConformanceModels.adapters().get(name).writeWithBase(folder));

    assertThat(upload.warnings().get(0)).startsWith(ALONE).contains(reason);
    assertThat(upload.notes()).singleElement().asString().contains("folded columns");
  }

  @Test
  void soIsAHighRankAnotherVocabularyAndAWholeModel() throws IOException {
    TinyAdapters wide =
        TinyAdapters.on(TinyModels.of(Family.LLAMA)).with("'r': 65").lora(65, "v_proj");
    assertThat(planOf(wide.writeWithBase(folder.resolve("wide"))).warnings())
        .contains(ALONE + "The adapter has rank 65, and the shared base takes up to 64.");

    Path adapter = TinyAdapters.llama().writeWithBase(folder);
    String tokenizer = Files.readString(folder.resolve("base/tokenizer.json"));
    Files.writeString(adapter.resolve("tokenizer.json"), tokenizer + "\n");
    assertThat(planOf(adapter).warnings()).noneMatch(warning -> warning.startsWith(ALONE));
    Files.writeString(adapter.resolve("tokenizer.json"), tokenizer.replace("im_start", "begin"));
    assertThat(planOf(adapter).warnings().get(0)).contains("another vocabulary");

    assertThat(planOf(folder.resolve("base")).warnings())
        .contains(ALONE + "The model has weights of its own.");
  }

  @Test
  void anAdapterIsNeverPlannedForAFoldedBaseOrAnother() {
    ModelSource source = ModelSource.local();
    ModelSnapshot adapter =
        source.withBase(source.resolve(TinyAdapters.llama().writeWithBase(folder).toString()));
    Quantizer quantizer = Quantizer.create();
    QuantizationPlan folded = quantizer.plan(adapter.base().orElseThrow(), Recipe.w4a16());
    QuantizationPlan merged = quantizer.plan(adapter, Recipe.q8());

    assertThatThrownBy(() -> quantizer.planAdapter(adapter, folded, 64))
        .hasMessageContaining("folding(false)");
    assertThatThrownBy(() -> quantizer.planAdapter(adapter, merged, 64))
        .hasMessageContaining("is not the base of");
  }

  @ParameterizedTest
  @FieldSource("dev.modelberth.quantize.ConformanceModels#SHAREABLE")
  @Tag("integration")
  void llamaServerGivesPeftsLogProbabilities(String name) throws IOException {
    Endpoint endpoint = attach(ConformanceModels.adapters().get(name).writeWithBase(folder));

    assertThat(largestError(endpoint, name)).isLessThan(0.08);
  }

  /**
   * ggml-org/llama.cpp#26207 and #28674: one slot, whose cached prompt each request could reuse.
   */
  @Test
  @Tag("integration")
  void noCachedPromptOrScaleCrossesFromOneAdapterToAnother() throws IOException {
    Path first = TinyAdapters.llama().writeWithBase(folder);
    Path second =
        TinyAdapters.llama()
            .with("'lora_alpha': -12")
            .write(folder.resolve("opposite"), folder.resolve("base").toString());
    Endpoint alone = attach(first);
    Endpoint opposite = attach(second);
    String id = berth.submissions().list(SubmissionQuery.all()).get(1).id();
    Endpoint moved = berth.submissions().result(id, Stages.ENDPOINT).orElseThrow();
    Endpoint base = LlamaArguments.applying(moved, 0, 0);

    assertThat(moved.url()).isEqualTo(opposite.url()).isNotEqualTo(alone.url());
    for (JsonNode golden : ReferenceServer.golden("logits.json").required("lora")) {
      for (Endpoint before : List.of(opposite, base, moved)) {
        assertThat(error(before, golden) > 0.5).isEqualTo(!before.equals(moved));
        assertThat(error(moved, golden)).isLessThan(0.08);
      }
    }
    assertThat(largestError(base, "llama")).isLessThan(0.08);
    berth.close();
    assertThat(ProcessHandle.current().children())
        .noneMatch(child -> child.info().commandLine().orElse("").contains(folder.toString()));
  }

  private Plan.Step planOf(Path model) {
    Deployer engine =
        new StandInEngine(new World(folder, call -> {}), URI.create("http://127.0.0.1:1"), true);
    return berth.plan(submission(model), sharing(Recipe.w4a16(), engine)).steps().get(0);
  }

  private Endpoint attach(Path adapter) {
    LlamaCpp exact =
        LlamaCpp.builder()
            .slots(1)
            .threads(1)
            .arguments("-ctk", "f32", "-ctv", "f32", "-fa", "off")
            .build();
    RunResult result = berth.submit(submission(adapter), sharing(Recipe.bf16(), exact)).await();
    assertThat(result.find(Stages.BASE)).as(result.cause()).isPresent();
    assertThat(result.succeeded()).as(result.cause()).isTrue();
    return result.get(Stages.ENDPOINT);
  }

  private static Submission submission(Path model) {
    return Submission.of(model.toString())
        .generation(it -> it.maxInputTokens(120).maxOutputTokens(4))
        .build();
  }

  private Pipeline sharing(Recipe recipe, Deployer engine) {
    // llama-server's list of adapters has commas between them.
    ArtifactStore store = ArtifactStore.folder(folder.resolve("a \"store\", here"));
    return Pipeline.builder("shared").upload(recipe, store).deploy(engine).sharedBase().build();
  }

  private static double largestError(Endpoint endpoint, String name) throws IOException {
    return ReferenceServer.golden("logits.json")
        .required(name)
        .valueStream()
        .mapToDouble(golden -> error(endpoint, golden))
        .max()
        .orElseThrow();
  }

  private static double error(Endpoint endpoint, JsonNode golden) {
    ObjectNode request =
        JsonNodeFactory.instance.objectNode().put("n_predict", 1).put("n_probs", 200);
    request.put("grammar", "root ::= [a-z]+").set("prompt", golden.get("prompt"));
    endpoint.fields().forEach((name, json) -> request.set(name, Json.parse(json)));
    Map<String, Double> served = new HashMap<>();
    try (Transport transport = new Transport(Credentials.environment())) {
      transport
          .postJson(endpoint, "/completion", request, Duration.ofMinutes(1))
          .at("/completion_probabilities/0/top_logprobs")
          .forEach(token -> served.put(token.get("id").asText(), token.get("logprob").asDouble()));
    }
    return golden
        .get("next")
        .propertyStream()
        .mapToDouble(
            token ->
                Math.abs(served.getOrDefault(token.getKey(), -20.0) - token.getValue().asDouble()))
        .max()
        .orElseThrow();
  }
}
