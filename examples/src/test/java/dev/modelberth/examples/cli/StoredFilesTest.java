package dev.modelberth.examples.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.deploy.Deployer;
import dev.modelberth.fixtures.Checkout;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Opens the command line's files as each release took and wrote them. */
class StoredFilesTest {
  private static final Path SAMPLES =
      Checkout.root().resolve("examples/src/test/resources/stored/1.0");

  @Test
  void aConfigGivesItsStoreUploaderAndDeployers() {
    Map<String, String> environment =
        Map.of("AWS_ACCESS_KEY_ID", "made-up", "AWS_SECRET_ACCESS_KEY", "made-up");

    try (Config config = Config.read(SAMPLES.resolve("config.json"), environment)) {
      assertThat(config.store().orElseThrow().location("")).isEqualTo("s3://models/releases/");
      assertThat(config.uploader()).isPresent();
      assertThat(config.deployers()).extracting(Deployer::kind).containsExactly("kserve", "kserve");
    }
  }

  @Test
  void theOptionsOfASubmitBuildItsPipelineAgain() {
    String name = Release.stored(SAMPLES).get(0);

    Release release = Release.load(SAMPLES, name).orElseThrow();

    assertThat(release.require()).containsExactly("p90=3s");
    assertThat(release.confidence()).isEqualTo(0.95);
    assertThat(release.followUps().profile().concurrency()).containsExactly(1, 4);
    assertThat(release.followUps().safety().minimum()).isEqualTo(0.8);
    try (Config config = Config.parse(release.config(), Map.of())) {
      assertThat(release.pipeline(name, SAMPLES, Optional.of(config)).stageNames())
          .containsExactly("deploy", "stress");
    }
  }

  @Test
  void theOptionsThatOnePointOneAddedBuildTheirStages() {
    Path samples = SAMPLES.resolveSibling("1.1");
    String name = Release.stored(samples).get(0);
    Release release = Release.load(samples, name).orElseThrow();

    assertThat(release.sharedBase()).isTrue();
    assertThat(release.pipeline(name, samples, Optional.empty()).stageNames())
        .startsWith("upload", "deploy", "stress")
        .contains("replies", "fidelity");
  }
}
