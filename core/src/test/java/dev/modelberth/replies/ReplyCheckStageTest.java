package dev.modelberth.replies;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.tomakehurst.wiremock.client.WireMock;
import com.github.tomakehurst.wiremock.core.WireMockConfiguration;
import com.github.tomakehurst.wiremock.junit5.WireMockExtension;
import dev.modelberth.Stages;
import dev.modelberth.fixtures.Checkout;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.testing.StageTester;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The server is a stand-in. */
class ReplyCheckStageTest {
  @RegisterExtension
  static final WireMockExtension SERVER =
      WireMockExtension.newInstance()
          .options(WireMockConfiguration.options().bindAddress("127.0.0.1").dynamicPort())
          .build();

  @ParameterizedTest
  @CsvSource({
    "'', stop, REJECTED, All 2 replies are empty",
    "<think>hmm, length, REJECTED, 2 spent all of max_output_tokens on thinking",
    "\\nParis, stop, SUCCEEDED, 2 of 2"
  })
  void rejectsAReleaseOnlyIfUsersWouldGetNoText(
      String text, String finish, RunStatus status, String reason) {
    SERVER.stubFor(
        WireMock.post("/v1/completions")
            .willReturn(
                WireMock.okJson(
                    "{\"choices\": [{\"text\": \"%s\", \"finish_reason\": \"%s\"}]}"
                        .formatted(text, finish))));
    Stage<ReplyCheckResult> stage =
        Stages.replies("replies", Stages.ENDPOINT, Stages.REPLIES, check -> check.replies(2));

    try (Tokenizer tokenizer =
            Tokenizer.load(
                Checkout.root().resolve("formatters/src/test/resources/tokenizers/llama3"));
        StageTester tester =
            StageTester.of(stage)
                .given(Stages.TOKENIZER, tokenizer)
                .given(Stages.ENDPOINT, Endpoint.of("http://127.0.0.1:" + SERVER.getPort(), "m"))) {
      RunResult result = tester.run();

      assertThat(result.status()).as(result.cause()).isEqualTo(status);
      assertThat(result.get(Stages.REPLIES).verdict().reason()).contains(reason);
    }
  }
}
