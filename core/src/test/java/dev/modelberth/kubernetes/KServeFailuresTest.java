package dev.modelberth.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.github.tomakehurst.wiremock.WireMockServer;
import com.github.tomakehurst.wiremock.client.WireMock;
import com.github.tomakehurst.wiremock.core.WireMockConfiguration;
import dev.modelberth.deploy.DeploymentFailedException;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.fixtures.Minio;
import dev.modelberth.kubernetes.WorkloadException.Reason;
import dev.modelberth.kubernetes.internal.workload.OwnedObjects;
import dev.modelberth.store.ArtifactFormat;
import java.net.URI;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class KServeFailuresTest extends KServeTestBase {
  // https://github.com/kserve/kserve/issues/2037
  @Test
  void aCrashingDownloaderFailsWithItsLogThoughKServeSaysReady() {
    test.kserve().alwaysReportReady();
    test.s3Secret("store", minio.endpoint().getAuthority(), Minio.ACCESS_KEY, "a-wrong-key");

    assertThat(fails(Reason.CRASHED, kserve(), request))
        .hasMessageContainingAll("container storage-initializer", "SignatureDoesNotMatch");
    assertThat(OwnedObjects.holds(test.inferenceService("pony-v1"), "Ready")).isTrue();
  }

  // https://github.com/kserve/kserve/issues/5162
  @Test
  void aDownloaderOutOfMemoryNamesTheClusterWideSetting() {
    test.kserve().beforeDownloading("kill -9 $$");

    assertThat(fails(Reason.OUT_OF_MEMORY, kserve(), request))
        .hasMessageContainingAll(
            "storage-initializer", "OOMKilled", "storageInitializer.memoryLimit");
  }

  @Test
  void aServerThatCrashesGivesItsLastLines() {
    Placement mistyped = ONE_GPU.toBuilder().arguments("--no-such-option").build();

    DeploymentFailedException failure =
        fails(Reason.CRASHED, kserve().placement(mistyped), request);

    assertThat(failure).hasMessageContaining("container kserve-container");
    assertThat(failure.logTail()).anyMatch(line -> line.contains("--no-such-option"));
  }

  @Test
  void aMissingImageOrServiceAccountIsNamed() {
    Placement typo = ONE_GPU.toBuilder().image("acme/llama:typo").build();

    assertThat(fails(Reason.IMAGE_PULL, kserve().placement(typo), request))
        .hasMessageContaining("acme/llama:typo");
    assertThat(fails(Reason.MISCONFIGURED, kserve().serviceAccount("nobody"), request))
        .hasMessageContaining("serviceaccount \"nobody\" not found");
  }

  @Test
  void aMissingRuntimeIsNamed() {
    DeploymentRequest forVllm =
        request.toBuilder().format(ArtifactFormat.COMPRESSED_TENSORS).build();

    assertThat(
            fails(
                Reason.MISCONFIGURED,
                kserve().placement(Placement.on(Gpu.NVIDIA, 1).runtime("absent").build()),
                forVllm))
        .hasMessageContaining("NoSupportingRuntime");
  }

  @Test
  void theQueueHasADeadlineOfItsOwn() {
    Placement autoscaled =
        ONE_GPU.toBuilder().nodeSelector("pool", "h100").scalesFromZero(true).build();
    KServeBuilder kserve = kserve().placement(autoscaled).queueDeadline(Duration.ofMillis(500));

    assertThat(fails(Reason.UNSCHEDULABLE, kserve, request))
        .hasMessageContainingAll("still queued after 500 ms", "didn't match");
  }

  @Test
  void theDeadlineSaysWhatWasStillAwaited() {
    test.kserve().beforeDownloading("echo 'fetching slowly'; exec sleep 600");
    Background<?> first = start(kserve().build(), request);
    Background.eventually(() -> log.contains("fetching slowly"));
    first.interrupt();

    assertThat(fails(Reason.DEADLINE, kserve().deadline(Duration.ofMillis(300)), request))
        .hasMessageContainingAll("while it was fetching the weights", "fetching slowly");
  }

  @Test
  void readyPodsBehindAGatewayThatRefusesUsAreNotADeployment() {
    WireMockServer gateway =
        new WireMockServer(WireMockConfiguration.options().bindAddress("127.0.0.1").dynamicPort());
    gateway.start();
    try {
      gateway.stubFor(WireMock.any(WireMock.anyUrl()).willReturn(WireMock.unauthorized()));
      KServeBuilder kserve =
          kserve()
              .gateway(URI.create("http://127.0.0.1:" + gateway.port()))
              .credential("TOKEN")
              .credentials(name -> Optional.of("expired"));

      assertThat(fails(Reason.NO_ANSWER, kserve, request)).hasMessageContaining("401");

      URI service = URI.create(test.inferenceService("pony-v1").at("/status/url").asText());
      gateway.verify(
          WireMock.getRequestedFor(WireMock.urlEqualTo("/v1/models"))
              .withHeader("Host", WireMock.equalTo(service.getAuthority()))
              .withHeader("Authorization", WireMock.equalTo("Bearer expired")));
    } finally {
      gateway.stop();
    }
  }

  private DeploymentFailedException fails(
      Reason reason, KServeBuilder kserve, DeploymentRequest request) {
    DeploymentFailedException failure =
        catchThrowableOfType(
            DeploymentFailedException.class, () -> start(kserve.build(), request).join());
    assertThat(failure)
        .hasMessageStartingWith("InferenceService " + test.namespace() + "/pony-v1 failed");
    assertThat(((WorkloadException) failure.getCause()).reason())
        .as(failure.getMessage())
        .isEqualTo(reason);
    return failure;
  }
}
