package dev.modelberth.examples.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.fixtures.JavaProcess;
import dev.modelberth.fixtures.LoopbackHub;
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
class ClusterReleaseTest {
  @Test
  void fallsBackOnCpusAndCleansUp(@TempDir Path folder) throws IOException, InterruptedException {
    try (TestCluster test = new TestCluster();
        Minio minio = Minio.start(folder.resolve("minio"));
        LoopbackHub hub =
            LoopbackHub.start().serve("acme/pony", TinyModels.llama(folder.resolve("pony")))) {
      test.s3Secret(
          "model-store", minio.endpoint().getAuthority(), Minio.ACCESS_KEY, Minio.SECRET_KEY);
      Path output = folder.resolve("output");
      ProcessBuilder example =
          JavaProcess.of(
                  ClusterRelease.class,
                  "acme/pony",
                  "s3://" + minio.newBucket(),
                  Images.WORKER,
                  Images.LLAMA_CPP)
              .directory(folder.toFile())
              .redirectErrorStream(true)
              .redirectOutput(output.toFile());
      example.environment().putAll(minio.environment());
      example.environment().put("KUBECONFIG", test.kubeconfig().toString());
      example.environment().put("HF_ENDPOINT", hub.url());

      int exit = example.start().waitFor();

      assertThat(Files.readString(output))
          .contains("no node with amd.com/gpu", "on CPUs", "answers with a p90 of");
      assertThat(exit).isZero();
      assertThat(test.workloads()).isEmpty();
    }
  }
}
