package dev.modelberth.stress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.within;

import dev.modelberth.deploy.DeploymentListener;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.fixtures.RealModel;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.Completion;
import dev.modelberth.inference.Completion.Candidate;
import dev.modelberth.inference.CompletionRequest;
import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.inference.InferenceException;
import dev.modelberth.inference.Input;
import dev.modelberth.inference.ServedModel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.OptionalInt;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The inference client and the stress check against a real llama-server. */
@Tag("integration")
class RealServerTest {
  @TempDir static Path folder;
  @AutoClose static RealModel model;
  @AutoClose static Tokenizer tokenizer;
  @AutoClose final InferenceClient client = InferenceClient.create();

  @BeforeAll
  static void serve() throws InterruptedException {
    model = RealModel.serve(folder);
    tokenizer = Tokenizer.load(RealModel.folder());
  }

  @Test
  void listsTheModelWithItsDialectAndContext() {
    assertThat(client.models(model.endpoint(), Duration.ofSeconds(30)))
        .containsExactly(
            new ServedModel(model.endpoint().model(), Dialect.LLAMA_CPP, OptionalInt.of(512)));
  }

  @Test
  void givesEachCandidateItsLogProbabilityAndCountsThemAll() {
    Completion completion = complete("The old house", greedy(4).temperature(1).bestOf(4));

    assertThat(completion.candidates())
        .hasSize(4)
        .allMatch(c -> c.meanLogProbability().orElseThrow() < 0);
    assertThat(completion.outputTokens()).hasValue(16);
    assertThat(completion.inputTokens()).hasValue(3);
  }

  @Test
  void appliesTheTemperatureBeforeTopPAndMinPAsVllmDoes() {
    String prompt = "1, 2, 3, 4, 5, 6";
    assertThat(
            complete(prompt, greedy(1).temperature(1).topP(0.5).minP(0.5).bestOf(4)).candidates())
        .extracting(Candidate::text)
        .containsOnly(",");

    // Cutting first would leave the comma alone, at any temperature.
    assertThat(
            complete(prompt, greedy(1).temperature(50).topP(0.5).minP(0.5).bestOf(4)).candidates())
        .extracting(Candidate::text)
        .anyMatch(text -> !text.equals(","));
  }

  @Test
  void penalizesTheReplysTokensAndNotThePromptsAsVllmDoes() {
    String prompt = "1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16";

    // The prompt's 15 commas would cost the first one 32 logits.
    assertThat(complete(prompt, greedy(16)).text()).isEqualTo(", 17, 18, 19, 20");
    assertThat(complete(prompt, greedy(16).frequencyPenalty(2).presencePenalty(2)).text())
        .startsWith(", 17")
        .isNotEqualTo(", 17, 18, 19, 20");
  }

  @Test
  void stopsAtAWordThatIsAControlToken() {
    String prompt = "<|im_start|>user\nHi<|im_end|>\n";

    assertThat(complete(prompt, greedy(4)).text()).startsWith("assistant");
    assertThat(complete(prompt, greedy(4).stopWords("<|im_start|>")).text()).isEmpty();
  }

  @Test
  void aReplyThatIsCutInsideACharacterIsTheSameStreamedOrNot() {
    String fox = Character.toString(0x1F98A); // Three tokens.
    StringBuilder streamed = new StringBuilder();
    client.stream(model.endpoint(), request(fox.repeat(5), greedy(4)), streamed::append);

    assertThat(complete(fox.repeat(5), greedy(4)).text())
        .isEqualTo(streamed.toString())
        .isEqualTo(fox);
  }

  @Test
  void aSampledByteThatIsNotUtf8IsNoFailure(@TempDir Path work) throws Exception {
    try (LlamaCpp deployer = LlamaCpp.local()) {
      Path random = TinyModels.llama(work.resolve("model"));
      Endpoint endpoint =
          deployer
              .deploy(RealModel.request(random).workFolder(work).build(), DeploymentListener.NONE)
              .endpoint();
      CompletionRequest request =
          CompletionRequest.builder(Input.text("a"))
              .seed(1)
              .generation(greedy(32).temperature(5).topK(0).bestOf(4).build())
              .build();

      assertThat(client.complete(endpoint, request).candidates())
          .anyMatch(c -> c.text().contains("\uFFFD"));
    }
  }

  @Test
  void aPromptOverTheContextIsRejectedInTheServersWords() {
    assertThatExceptionOfType(InferenceException.class)
        .isThrownBy(() -> complete(" ha".repeat(600), greedy(1)))
        .matches(e -> e.reason() == InferenceException.Reason.REJECTED)
        .withMessageContaining("context size");
  }

  @Test
  void timesAndCountsTheTokensOfRealStreams() {
    StressCheck.Builder check =
        StressCheck.builder().requests(2).concurrency(2).tokens(16, 4).ignoreEos(true).stream(true)
            .seed(1);
    for (Protocol protocol : new Protocol[] {Protocol.completions(), Protocol.chat()}) {
      StressResult result = check.protocol(protocol).build().run(model.endpoint());

      assertThat(result.failures()).isEmpty();
      assertThat(result.ttft().mean()).isLessThan(result.latency().mean());
      assertThat(result.tpot().count()).isEqualTo(2);
      assertThat(result.tokenThroughput().orElseThrow() / result.throughput())
          .isCloseTo(4, within(1e-9));
    }
  }

  @Test
  void generatedPromptsMissTheCacheThatARepeatedPromptHits() {
    StressCheck.Builder check = StressCheck.builder().warmUp(1).requests(2).tokens(32, 1).seed(2);

    assertThat(check.build().run(model.endpoint()).cachedShare().orElseThrow()).isLessThan(0.1);
    assertThat(
            check
                .prompts(unused -> " no".repeat(32))
                .build()
                .run(model.endpoint())
                .cachedShare()
                .orElseThrow())
        .isGreaterThan(0.9);
  }

  private static GenerationParams.Builder greedy(int tokens) {
    return GenerationParams.builder().temperature(0).maxOutputTokens(tokens).stopWords();
  }

  private static CompletionRequest request(String prompt, GenerationParams.Builder params) {
    return CompletionRequest.builder(Input.tokens(tokenizer.encode(prompt)))
        .generation(params.build())
        .logProbabilities(true)
        .seed(1)
        .build();
  }

  private Completion complete(String prompt, GenerationParams.Builder params) {
    return client.complete(model.endpoint(), request(prompt, params));
  }
}
