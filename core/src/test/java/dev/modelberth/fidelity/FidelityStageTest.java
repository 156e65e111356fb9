package dev.modelberth.fidelity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.github.tomakehurst.wiremock.client.WireMock;
import com.github.tomakehurst.wiremock.core.WireMockConfiguration;
import com.github.tomakehurst.wiremock.junit5.WireMockExtension;
import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.Stages;
import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.ExistingServer;
import dev.modelberth.fixtures.Checkout;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.submission.Submission;
import dev.modelberth.testing.StageTester;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The servers are stand-ins, which give one answer to every prompt. */
class FidelityStageTest {
  @RegisterExtension
  static final WireMockExtension SERVER =
      WireMockExtension.newInstance()
          .options(WireMockConfiguration.options().bindAddress("127.0.0.1").dynamicPort())
          .build();

  private static final String REFERENCE =
      "{'content': [{'top_logprobs': [{'id': 40, 'logprob': -0.2}, {'id': 41, 'logprob': -2}]}]}";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "{'top_logprobs': [{'token_id:41': -2, 'token_id:40': -0.2}]} | SUCCEEDED | 1",
        "{'top_logprobs': [{'token_id:41': -0.2, 'token_id:40': -2}]} | REJECTED | 0"
      })
  void comparesServersThatSpellTheirAnswersDifferently(
      String answer, RunStatus status, double agreement) {
    RunResult result = compare(answer);

    assertThat(result.status()).as(result.cause()).isEqualTo(status);
    FidelityResult found = result.get(Stages.FIDELITY);
    assertThat(found.tokens()).isEqualTo(10);
    assertThat(found.agreement().value()).isEqualTo(agreement);
    assertThat(found.divergence().value())
        .isCloseTo((1 - agreement) * 1.8 * (Math.exp(-0.2) - Math.exp(-2)), within(1e-9));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "null | no log-probabilities",
        "{'content': [{'top_logprobs': [{'id': 40, 'logprob': null}]}]} | add up to NaN",
        "{'top_logprobs': [{'token_id:41': 0, 'token_id:40': 0}]} | add up to 2.0",
        "{'top_logprobs': [{'several words at once': -0.1}]} | Set the endpoint's dialect"
      })
  void anAnswerThatCannotBeComparedNeverPasses(String answer, String cause) {
    RunResult result = compare(answer);

    assertThat(result.status()).isEqualTo(RunStatus.FAILED);
    assertThat(result.cause()).contains(cause);
  }

  @Test
  void sendsTheFieldsThatChooseAnAdapter() {
    answer("candidate", REFERENCE);
    Endpoint adapted =
        endpoint("candidate").toBuilder().field("lora", "[{\"id\": 0, \"scale\": 1}]").build();

    try (InferenceClient client = InferenceClient.create()) {
      assertThat(client.nextTokens(adapted, new int[] {1}, 20, Duration.ofMinutes(1))).hasSize(2);
    }

    assertThat(SERVER.getAllServeEvents().get(0).getRequest().getBodyAsString())
        .contains("\"lora\":[{");
  }

  @Test
  void refusesAReferenceOfTheSameWeights(@TempDir Path home) {
    ArtifactStore store = ArtifactStore.folder(home.resolve("store"));
    SERVER.stubFor(
        WireMock.get("/candidate/v1/models")
            .willReturn(WireMock.okJson("{\"data\": [{\"id\": \"candidate\"}]}")));
    Deployer server = ExistingServer.at(endpoint("candidate"));
    Pipeline pipeline =
        Pipeline.builder("same")
            .upload(Recipe.q8(), store)
            .deploy(server)
            .fidelity(Recipe.q8(), store, server, check -> check)
            .build();
    Submission submission =
        Submission.of(TinyModels.llama(home.resolve("model")).toString()).build();

    try (Modelberth berth = Modelberth.open(home)) {
      assertThatThrownBy(() -> berth.plan(submission, pipeline))
          .hasMessageContaining("so the check could not fail");
    }
  }

  private static RunResult compare(String candidatesAnswer) {
    answer("reference", REFERENCE);
    answer("candidate", candidatesAnswer);
    StageKey<Endpoint> reference = Stages.ENDPOINT.withName("reference");
    Stage<FidelityResult> stage =
        Stages.fidelity(
            "fidelity",
            Stages.ENDPOINT,
            reference,
            Stages.FIDELITY,
            check -> check.replies(5).tokensPerReply(2));
    try (Tokenizer tokenizer =
            Tokenizer.load(
                Checkout.root().resolve("formatters/src/test/resources/tokenizers/llama3"));
        StageTester tester =
            StageTester.of(stage)
                .given(Stages.TOKENIZER, tokenizer)
                .given(Stages.ENDPOINT, endpoint("candidate"))
                .given(reference, endpoint("reference"))) {
      return tester.run();
    }
  }

  private static Endpoint endpoint(String name) {
    return Endpoint.of("http://127.0.0.1:" + SERVER.getPort() + "/" + name, name);
  }

  private static void answer(String server, String logprobs) {
    String body = "{'choices': [{'text': 'a', 'logprobs': " + logprobs + "}]}";
    SERVER.stubFor(
        WireMock.post("/" + server + "/v1/completions")
            .willReturn(WireMock.okJson(body.replace('\'', '"'))));
  }
}
