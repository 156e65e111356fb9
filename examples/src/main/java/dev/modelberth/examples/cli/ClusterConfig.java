package dev.modelberth.examples.cli;

import dev.modelberth.deploy.Deployer;
import dev.modelberth.kubernetes.Cluster;
import dev.modelberth.kubernetes.ContainerJob;
import dev.modelberth.kubernetes.Engine;
import dev.modelberth.kubernetes.Gpu;
import dev.modelberth.kubernetes.KServe;
import dev.modelberth.kubernetes.KServeBuilder;
import dev.modelberth.kubernetes.Placement;
import dev.modelberth.kubernetes.UploadJob;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.upload.Uploader;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Reads the sections of a config file that concern Kubernetes. Each key is a builder's option. */
final class ClusterConfig {
  private ClusterConfig() {}

  static Cluster.Builder cluster(ConfigSection section, Path base) {
    Cluster.Builder cluster = Cluster.builder();
    section.path("kubeconfig", base).ifPresent(cluster::kubeconfig);
    section.text("context", cluster::context);
    section.text("namespace", cluster::namespace);
    section.text("name", cluster::name);
    section.duration("tolerate_outage", cluster::tolerateOutage);
    return cluster;
  }

  static Uploader upload(ConfigSection section, Cluster cluster) {
    ContainerJob.Builder job = ContainerJob.builder(section.required("image"));
    section.count("pods", job::pods);
    section.text("cpu", job::cpu);
    section.text("memory", job::memory);
    section.texts("secrets", names -> names.forEach(job::secret));
    section.pairs("env", job::env);
    section.pairs("node_selector", job::nodeSelector);
    section.count("retries", job::retries);
    section.duration("deadline", job::deadline);
    section.duration("queue_deadline", job::queueDeadline);
    section.text("service_account", job::serviceAccount);
    section.text("image_pull_secret", job::imagePullSecret);
    section.object("patch").ifPresent(patch -> job.edit(m -> m.merge(patch.toString())));
    UploadJob upload = UploadJob.of(cluster, job.build());
    return section
        .value("store_endpoint", URI::create)
        .map(upload::withStoreEndpoint)
        .orElse(upload);
  }

  /** A deployer for each placement, in the order in which they are tried. */
  static List<Deployer> kserve(ConfigSection section, Cluster cluster) {
    KServeBuilder kserve = KServe.builder(cluster);
    section.text("storage_secret", kserve::storageSecret);
    section.text("service_account", kserve::serviceAccount);
    section.text("image_pull_secret", kserve::imagePullSecret);
    section.flag("in_cluster", kserve::inCluster);
    section.text("store_endpoint", url -> kserve.storeEndpoint(URI.create(url)));
    section.text("gateway", url -> kserve.gateway(URI.create(url)));
    section.text("credential", kserve::credential);
    section.duration("deadline", kserve::deadline);
    section.duration("queue_deadline", kserve::queueDeadline);
    section
        .object("patch")
        .ifPresent(patch -> kserve.edit((m, request) -> m.merge(patch.toString())));
    List<Deployer> variants =
        section.sections("placements", one -> kserve.placement(placement(one)).build());
    return variants.isEmpty() ? List.of(kserve.build()) : variants;
  }

  private static Placement placement(ConfigSection section) {
    Optional<Gpu> gpu = gpu(section.required("gpu"));
    Optional<Integer> count = section.value("gpus", ConfigSection::count);
    if (gpu.isEmpty() && count.orElse(0) != 0) {
      throw new IllegalArgumentException("\"gpus\" conflicts with \"gpu\": \"none\".");
    }
    Placement.Builder placement =
        gpu.map(kind -> Placement.on(kind, count.orElse(1))).orElseGet(Placement::onCpu);
    section.text(
        "max_parameters", text -> placement.maxParameters(ConfigSection.wholeNumber(text)));
    section.text("recipe", name -> placement.recipe(Recipe.named(name)));
    section.text("engine", name -> placement.engine(engine(name)));
    section.text("image", placement::image);
    section.text("runtime", placement::runtime);
    section.count("tensor_parallel", placement::tensorParallel);
    section.count("context_length", placement::contextLength);
    section.texts("arguments", words -> placement.arguments(words.toArray(String[]::new)));
    section.pairs("env", placement::env);
    section.text("cpu", placement::cpu);
    section.text("memory", placement::memory);
    section.count("replicas", placement::replicas);
    section.pairs("node_selector", placement::nodeSelector);
    section.flag("scales_from_zero", placement::scalesFromZero);
    return placement.build();
  }

  private static Optional<Gpu> gpu(String name) {
    if (name.contains("/")) {
      return Optional.of(new Gpu(name));
    }
    return switch (ConfigSection.plain(name)) {
      case "nvidia" -> Optional.of(Gpu.NVIDIA);
      case "amd" -> Optional.of(Gpu.AMD);
      case "none" -> Optional.empty();
      default ->
          throw new IllegalArgumentException(
              "'%s' is not a GPU. Use nvidia, amd, none, or a resource such as nvidia.com/mig-3g.40gb."
                  .formatted(name));
    };
  }

  private static Engine engine(String name) {
    for (Engine engine : Engine.values()) {
      if (ConfigSection.plain(engine.name()).equals(ConfigSection.plain(name))) {
        return engine;
      }
    }
    throw new IllegalArgumentException(
        "'" + name + "' is not an engine. Use vllm, huggingface or llama.cpp.");
  }
}
