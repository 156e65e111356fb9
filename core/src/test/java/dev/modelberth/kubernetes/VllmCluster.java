package dev.modelberth.kubernetes;

import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.fixtures.Minio;
import dev.modelberth.fixtures.cluster.TestCluster;
import dev.modelberth.fixtures.vllm.RecordingIngress;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.score.RewardModel;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.s3.S3Store;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;

/**
 * A host that releases through MinIO to KServe's default placement, with no hook on the manifest.
 * Under {@code scripts/conformance} the downloader and vLLM are real, and their answers are
 * recorded. Otherwise those are replayed.
 */
final class VllmCluster implements AutoCloseable {
  /** Two cores take this long, and more while the server is cold. */
  static final Duration PATIENCE = Duration.ofMinutes(3);

  final TestCluster test = new TestCluster();
  final RecordingIngress ingress = new RecordingIngress();
  final LoopbackHub hub = LoopbackHub.start();

  final Minio minio;
  final S3Store store;
  final Modelberth berth;
  private final ModelSource source;

  VllmCluster(Path folder, boolean fromTheRealHub) {
    minio = Minio.start(folder.resolve("minio"));
    store = minio.store("s3://" + minio.newBucket() + "/models").build();
    test.s3Secret("store", minio.endpoint().getAuthority(), Minio.ACCESS_KEY, Minio.SECRET_KEY);
    source = fromTheRealHub ? ModelSource.hub() : hub.source();
    berth =
        Modelberth.builder()
            .home(folder.resolve("home"))
            .source(source)
            .rewardModel("likeliest", RewardModel.meanLogProbability())
            .chats(chat -> chat.deadline(PATIENCE))
            .open();
  }

  Pipeline.Builder pipeline(Recipe recipe) {
    KServe kserve =
        KServe.builder(test.cluster()).storageSecret("store").gateway(ingress.url()).build();
    return Pipeline.builder(recipe.name()).upload(recipe, store).deploy(kserve);
  }

  @Override
  public void close() throws IOException {
    try (test;
        ingress;
        hub;
        minio;
        store;
        source) {
      berth.close();
    }
  }
}
