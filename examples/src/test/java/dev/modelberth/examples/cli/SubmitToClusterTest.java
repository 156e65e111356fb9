package dev.modelberth.examples.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.fixtures.JavaProcess;
import dev.modelberth.fixtures.Minio;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.cluster.Images;
import dev.modelberth.fixtures.cluster.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("integration")
class SubmitToClusterTest {
  @TempDir Path folder;

  @Test
  void aDeploymentOutlivesSubmitAndAnotherProcessTearsItDown() throws Exception {
    try (TestCluster test = new TestCluster();
        Minio minio = Minio.start(folder.resolve("minio"))) {
      test.s3Secret("store", minio.endpoint().getAuthority(), Minio.ACCESS_KEY, Minio.SECRET_KEY);
      Files.writeString(
          folder.resolve("config.json"),
          """
          {"version": 1,
           "store": {"url": "s3://models", "create_bucket": true},
           "cluster": {"kubeconfig": "%s"},
           "kserve": {"storage_secret": "store", "placements": [
             {"gpu": "amd", "runtime": "rocm", "recipe": "fp8"},
             {"gpu": "nvidia", "image": "%s"}]}}
          """
              .formatted(test.kubeconfig(), Images.LLAMA_CPP));
      TinyModels.llama(folder.resolve("pony"));

      Cli submit =
          run(minio, "submit pony --config config.json --max-input-tokens 128 --requests 3");

      assertThat(submit.exit()).as(submit.err()).isZero();
      assertThat(submit.json().path("status").asText()).isEqualTo("deployed");
      assertThat(test.workloads()).anyMatch(name -> name.startsWith("inferenceservices/"));

      Files.delete(folder.resolve("config.json"));
      Cli teardown = run(minio, "teardown " + submit.json().path("submission_id").asText());

      assertThat(teardown.exit()).as(teardown.err()).isZero();
      assertThat(test.workloads()).isEmpty();
    }
  }

  /** In a process of its own, because S3's credentials come from the environment. */
  private Cli run(Minio minio, String line) throws IOException, InterruptedException {
    Path err = folder.resolve("err");
    ProcessBuilder command =
        JavaProcess.of(Main.class, (line + " --json").split(" "))
            .directory(folder.toFile())
            .redirectError(err.toFile());
    command.environment().putAll(minio.environment());
    Process process = command.start();
    String out = new String(process.getInputStream().readAllBytes(), UTF_8);
    return new Cli(process.waitFor(), out, Files.readString(err));
  }
}
