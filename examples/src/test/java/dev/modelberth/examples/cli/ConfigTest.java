package dev.modelberth.examples.cli;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.fixtures.Checkout;
import dev.modelberth.kubernetes.KServe;
import dev.modelberth.kubernetes.Manifest;
import dev.modelberth.store.ArtifactFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigTest {
  private static final Map<String, String> ENVIRONMENT =
      Map.of(
          "AWS_ACCESS_KEY_ID",
          "made-up",
          "AWS_SECRET_ACCESS_KEY",
          "a-secret",
          "AWS_REGION",
          "us-east-1");

  @TempDir Path folder;

  /** Reading a config sends no request, so nothing need listen there. */
  @BeforeEach
  void writeAKubeconfig() throws IOException {
    Files.writeString(
        folder.resolve("kubeconfig"),
        """
        current-context: test
        clusters: [{name: test, cluster: {server: "https://127.0.0.1:1"}}]
        contexts: [{name: test, context: {cluster: test}}]
        """);
  }

  @Test
  void theShippedExampleGivesADeployerForEachPlacementAndSurvivesBeingStored() throws IOException {
    String example =
        Files.readString(Checkout.root().resolve("examples/kubernetes/config.json"))
            .replace("\"namespace\"", "\"kubeconfig\": \"kubeconfig\", \"namespace\"");

    try (Config read = read(example);
        Config stored = Config.parse(read.toJson(), ENVIRONMENT)) {
      assertThat(read.toJson()).doesNotContain("a-secret");
      assertThat(stored.store().orElseThrow().location("")).isEqualTo("s3://models/releases/");
      assertThat(stored.uploader()).isPresent();
      assertThat(stored.deployers()).hasSize(3);
      assertThat(render(stored, 1).get("/spec/predictor/model/resources/limits/nvidia.com~1gpu"))
          .contains("8");
      assertThat(render(stored, 2).get("/spec/predictor/model/image"))
          .contains("acme/vllm-rocm:1.0.0");
    }
  }

  @Test
  void aFileAsPeopleSaveItReadsLikeACleanOne() throws IOException {
    String typed =
        """
        // Production\r
        {"Version": "1", "store": {"URL": " s3://models "}, "cluster": {"KubeConfig": "kubeconfig"},\r
         "KServe": {"storageSecret": "keys", "in-cluster": "Yes", "gateway": null,\r
                    "patch": {"spec": {"predictor": {"priorityClassName": "high"}}},\r
                    "placements": {"gpu": "NVIDIA", "gpus": 2.0, "cpu": 4, "engine": "HuggingFace",},},}\r
        """;
    Path file = Files.writeString(folder.resolve("config.json"), typed, UTF_16);

    try (Config config = Config.read(file, ENVIRONMENT)) {
      assertThat(render(config, 0).toYaml())
          .contains("storageSecretName: \"keys\"", "priorityClassName: \"high\"")
          .contains("kserve-huggingfaceserver", "nvidia.com/gpu: \"2\"", "cpu: \"4\"");
    }
  }

  @Test
  void aFolderStoreStartsFromTheFilesFolder() throws IOException {
    try (Config config = read("{\"version\": 1, \"store\": {\"folder\": \"weights\"}}")) {
      assertThat(config.store().orElseThrow().localPath("")).contains(folder.resolve("weights"));
      assertThat(config.deployers()).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {}                                                   | "version" is missing
          {'version': 2, 'new': {}}                            | has version 2, and this Modelberth reads version 1
          [1]                                                  | expected an object
          {'version': 1                                        | is not JSON at line 1
          {'version': 1, 'version': 1}                         | Duplicate field 'version'
          {'version': 1, 'kserv': {}}                          | unknown key "kserv". The keys here are version, store,
          {'version': 1, 'store': {'url': 'models'}}           | store: 'models' is not an S3 URL
          {'version': 1, 'kserve': {}}                         | kserve: it needs a cluster
          {'version': 1, 'server': {'url': 'http://a'}}        | server: "model" is missing
          {CLUSTER, 'server': {'url': 'http://a', 'model': 'm'}} | nothing is uploaded or deployed for a "server"
          {CLUSTER}                                            | nothing runs on the cluster
          {CLUSTER, 'upload': {'pods': 2}}                     | upload: "image" is missing
          {CLUSTER, 'upload': {'image': 'w', 'pods': 1.5}}     | upload.pods: '1.5' is not a whole number
          {CLUSTER, 'upload': {'image': 'w', 'memory': '8GB'}} | upload.memory: memory must be a size such as 512Mi
          {CLUSTER, 'kserve': {'deadline': 30}}                | kserve.deadline: '30' is not a duration
          {CLUSTER, 'kserve': {'placements': [{'gpu': 'a'}]}}  | kserve.placements[0]: 'a' is not a GPU
          """)
  void aMistakeIsNamedWithItsPlace(String text, String message) {
    String json =
        text.replace("CLUSTER", "'version': 1, 'cluster': {'kubeconfig': 'kubeconfig'}")
            .replace('\'', '"');

    assertThatIllegalArgumentException()
        .isThrownBy(() -> read(json))
        .withMessageStartingWith(folder.resolve("config.json").toString())
        .withMessageContaining(message);
  }

  @Test
  void aFilePastTheLimitsIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> read(" ".repeat(2 << 20)))
        .withMessageContaining("1 MiB");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> read("[".repeat(5000)))
        .withMessageContaining("nesting depth");
  }

  private Config read(String json) throws IOException {
    return Config.read(Files.writeString(folder.resolve("config.json"), json), ENVIRONMENT);
  }

  private static Manifest render(Config config, int variant) {
    return ((KServe) config.deployers().get(variant))
        .render(
            DeploymentRequest.builder("pony")
                .format(ArtifactFormat.COMPRESSED_TENSORS)
                .plannedArtifact("s3://models/pony/", config.store().orElseThrow())
                .build());
  }
}
