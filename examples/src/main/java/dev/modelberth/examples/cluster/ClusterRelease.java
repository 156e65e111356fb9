package dev.modelberth.examples.cluster;

import static dev.modelberth.stress.Percentile.P90;

import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.Stages;
import dev.modelberth.kubernetes.Cluster;
import dev.modelberth.kubernetes.ContainerJob;
import dev.modelberth.kubernetes.Gpu;
import dev.modelberth.kubernetes.KServe;
import dev.modelberth.kubernetes.Placement;
import dev.modelberth.kubernetes.UploadJob;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.store.s3.S3Store;
import dev.modelberth.submission.Submission;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/**
 * Takes a model from the Hub through an upload Job to KServe, checks it, and tears it down. It uses
 * NVIDIA or AMD GPUs if the cluster has them, and llama.cpp on CPUs if not.
 *
 * <p>It works in the namespace of the current kubectl context, which needs the Secret {@code
 * model-store}. docs/kubernetes.md has the set-up.
 */
public final class ClusterRelease {
  private static final String SECRET = "model-store";

  private ClusterRelease() {}

  public static void main(String[] args) {
    if (args.length != 4) {
      System.err.println("Usage: ClusterRelease REPOSITORY S3_URL WORKER_IMAGE LLAMA_SERVER_IMAGE");
      System.exit(2);
    }
    Submission submission =
        Submission.of(args[0]).generation(g -> g.maxInputTokens(256).maxOutputTokens(16)).build();
    RunResult result;
    try (Cluster cluster = Cluster.builder().build();
        S3Store store = S3Store.fromEnvironment(args[1]);
        Modelberth berth =
            Modelberth.builder()
                .home(Path.of(".modelberth"))
                .listener(ClusterRelease::show)
                .open()) {
      Pipeline release =
          Pipeline.builder("cluster-release")
              .upload(Recipe.w4a16(), store, upload(cluster, args[2]))
              .deploy(nvidia(cluster), amd(cluster), cpus(cluster, args[3]))
              .stress(check -> check.requests(10).require(P90, Duration.ofSeconds(20)))
              .build();
      System.out.println(berth.plan(submission, release));

      result = berth.submit(submission, release).await();
      if (result.succeeded()) {
        Duration p90 = result.get(Stages.STRESS).latency().p90();
        System.out.printf(
            "%s answers with a p90 of %d ms%n", result.get(Stages.ENDPOINT).url(), p90.toMillis());
        berth.submissions().teardown(result.submissionId(), "the example is over");
      }
    }
    System.exit(result.succeeded() ? 0 : 1);
  }

  private static UploadJob upload(Cluster cluster, String image) {
    ContainerJob.Builder pods =
        ContainerJob.builder(image).pods(2).cpu("2").retries(2).secret(SECRET);
    Optional.ofNullable(System.getenv("HF_ENDPOINT"))
        .ifPresent(url -> pods.env("HF_ENDPOINT", url));
    return UploadJob.of(cluster, pods.build());
  }

  private static KServe nvidia(Cluster cluster) {
    return KServe.builder(cluster)
        .storageSecret(SECRET)
        .placement(ClusterRelease::onNvidia)
        .build();
  }

  /** One 80 GB card holds about 100B parameters at four bits, with room for the cache. */
  private static Placement onNvidia(ModelInfo model) {
    int gpus = model.parameters() < 100e9 ? 1 : model.parameters() < 400e9 ? 4 : 8;
    // The label is the one that NVIDIA's GPU operator gives its nodes.
    return Placement.on(Gpu.NVIDIA, gpus).nodeSelector("nvidia.com/gpu.present", "true").build();
  }

  private static KServe amd(Cluster cluster) {
    Placement rocm = Placement.on(Gpu.AMD, 1).runtime("vllm-rocm").recipe(Recipe.fp8()).build();
    return KServe.builder(cluster).storageSecret(SECRET).placement(rocm).build();
  }

  private static KServe cpus(Cluster cluster, String image) {
    Placement small =
        Placement.onCpu().image(image).recipe(Recipe.q8()).cpu("2").memory("4Gi").build();
    return KServe.builder(cluster).storageSecret(SECRET).placement(small).build();
  }

  private static void show(RunEvent event) {
    if (event.progress().isEmpty()) {
      System.out.println(event);
    }
  }
}
