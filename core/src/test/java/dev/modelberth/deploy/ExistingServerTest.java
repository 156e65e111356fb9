package dev.modelberth.deploy;

import static com.github.tomakehurst.wiremock.client.WireMock.get;
import static com.github.tomakehurst.wiremock.client.WireMock.okJson;
import static com.github.tomakehurst.wiremock.client.WireMock.post;
import static com.github.tomakehurst.wiremock.client.WireMock.serverError;
import static com.github.tomakehurst.wiremock.client.WireMock.unauthorized;
import static com.github.tomakehurst.wiremock.core.WireMockConfiguration.options;
import static dev.modelberth.deploy.DeploymentListener.NONE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.tomakehurst.wiremock.junit5.WireMockExtension;
import dev.modelberth.fixtures.RealModel;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.GenerationParams;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A real llama-server plays the team's server, and WireMock stands in for a broken one. */
@Tag("integration")
class ExistingServerTest {
  @RegisterExtension
  static final WireMockExtension BROKEN =
      WireMockExtension.newInstance()
          .options(options().bindAddress("127.0.0.1").dynamicPort())
          .build();

  private static final LlamaCpp THEIRS = LlamaCpp.builder().threads(1).build();
  private static final DeploymentRequest REQUEST =
      DeploymentRequest.builder("ours_v1").generation(RealModel.GENERATION).build();
  private static String url;

  @BeforeAll
  static void serve(@TempDir Path folder) throws InterruptedException {
    DeploymentRequest request =
        RealModel.request(TinyModels.llama(folder.resolve("model"))).workFolder(folder).build();
    url = THEIRS.deploy(request, NONE).endpoint().url().toString();
  }

  @AfterAll
  static void stop() {
    THEIRS.close();
  }

  @Test
  void recognisesTheServerAndNeverEndsIt() throws InterruptedException {
    ExistingServer deployer = ExistingServer.at(url + "/v1", "model_v1");

    Deployment deployment = deployer.deploy(REQUEST, NONE);
    deployer.stop(deployment.ref());
    deployer.teardown(deployment.ref());

    assertThat(deployment.endpoint().dialect()).isEqualTo(Dialect.LLAMA_CPP);
    assertThat(deployer.isServing(deployment.ref())).isTrue();
  }

  @Test
  void refusesAModelNameThatLlamaServerWouldAnswerToAnyway() {
    assertThatThrownBy(() -> ExistingServer.at(url, "mistyped").plan(REQUEST))
        .isInstanceOf(DeploymentRefusedException.class)
        .hasMessageContaining("does not serve a model named mistyped. It serves: model_v1.");
  }

  @Test
  void refusesAServerWithTooSmallAContext() {
    GenerationParams tooLong = GenerationParams.builder().maxInputTokens(500).build();

    assertThatThrownBy(
            () ->
                ExistingServer.at(url, "model_v1")
                    .plan(REQUEST.toBuilder().generation(tooLong).build()))
        .isInstanceOf(DeploymentRefusedException.class)
        .hasMessageContaining("context of 512 tokens, too small for 500 in");
  }

  @Test
  void refusesAServerWithTooFewSlotsForTheCandidates() {
    DeploymentRequest eight =
        REQUEST.toBuilder().generation(RealModel.GENERATION.toBuilder().bestOf(8).build()).build();

    assertThatThrownBy(() -> ExistingServer.at(url, "model_v1").deploy(eight, NONE))
        .isInstanceOf(DeploymentRefusedException.class)
        .hasMessageContaining("slots");
  }

  @Test
  void failsAServerThatListsTheModelButCannotGenerate() throws InterruptedException {
    BROKEN.stubFor(get("/v1/models").willReturn(okJson("{\"data\": [{\"id\": \"m\"}]}")));
    BROKEN.stubFor(
        post("/v1/completions")
            .willReturn(serverError().withBody("{\"error\": {\"message\": \"engine is dead\"}}")));
    ExistingServer deployer = broken();

    assertThatThrownBy(() -> deployer.deploy(REQUEST, NONE))
        .isInstanceOf(DeploymentFailedException.class)
        .hasMessageContaining("engine is dead");
    assertThat(deployer.isServing(deployer.locate(REQUEST))).isFalse();
  }

  @Test
  void refusesAtOnceAServerThatWantsAKey() {
    BROKEN.stubFor(get("/v1/models").willReturn(unauthorized()));

    assertThatThrownBy(() -> broken().plan(REQUEST))
        .isInstanceOf(DeploymentRefusedException.class)
        .hasMessageContaining("401");
    assertThat(BROKEN.getAllServeEvents()).hasSize(1);
  }

  private static ExistingServer broken() {
    return ExistingServer.at("http://127.0.0.1:" + BROKEN.getPort(), "m");
  }
}
