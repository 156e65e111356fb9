package dev.modelberth.kubernetes;

import dev.modelberth.deploy.Deployment;
import dev.modelberth.deploy.DeploymentListener;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.fixtures.Minio;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.cluster.Images;
import dev.modelberth.fixtures.cluster.TestCluster;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.s3.S3Store;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** A tiny model in a real MinIO, for the stand-in KServe to serve with a real llama-server. */
@Tag("integration")
abstract class KServeTestBase {
  static final Placement ONE_GPU =
      Placement.on(Gpu.NVIDIA, 1).image(Images.LLAMA_CPP).arguments("--threads", "1").build();

  static Minio minio;
  static S3Store store;
  static DeploymentRequest request;

  @AutoClose final TestCluster test = new TestCluster();
  final List<String> phases = new CopyOnWriteArrayList<>();
  final List<String> log = new CopyOnWriteArrayList<>();
  final DeploymentListener listener =
      new DeploymentListener() {
        @Override
        public void onPhase(Phase phase, String detail) {
          phases.add(phase + " " + detail);
        }

        @Override
        public void onLog(String line) {
          log.add(line);
        }
      };

  @BeforeAll
  static void uploadATinyModel(@TempDir Path folder) {
    minio = Minio.start(folder.resolve("minio"));
    store = minio.store("s3://" + minio.newBucket() + "/models").build();
    request = upload("pony_v1", TinyModels.llama(folder.resolve("pony")));
  }

  @AfterAll
  static void stopMinio() {
    store.close();
    minio.close();
  }

  @BeforeEach
  void giveKServeTheKeys() {
    test.s3Secret("store", minio.endpoint().getAuthority(), Minio.ACCESS_KEY, Minio.SECRET_KEY);
  }

  static DeploymentRequest upload(String name, Path model) {
    Quantizer quantizer = Quantizer.create();
    QuantizationPlan plan =
        quantizer.plan(ModelSource.local().resolve(model.toString()), Recipe.q8());
    return DeploymentRequest.builder(name)
        .owner("acme")
        .model(plan.model())
        .artifact(quantizer.run(plan, store).artifact(), store)
        .generation(
            GenerationParams.builder().maxInputTokens(64).maxOutputTokens(8).bestOf(2).build())
        .build();
  }

  KServeBuilder kserve() {
    return kserve(test.cluster());
  }

  static KServeBuilder kserve(Cluster cluster) {
    return KServe.builder(cluster).placement(ONE_GPU).storageSecret("store");
  }

  Background<Deployment> start(KServe kserve, DeploymentRequest request) {
    return new Background<>(() -> kserve.deploy(request, listener));
  }
}
