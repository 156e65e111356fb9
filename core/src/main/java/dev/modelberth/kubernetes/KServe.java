package dev.modelberth.kubernetes;

import static dev.modelberth.kubernetes.internal.workload.OwnedObjects.SPEC_HASH;
import static dev.modelberth.kubernetes.internal.workload.OwnedObjects.annotation;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.Deployment;
import dev.modelberth.deploy.DeploymentFailedException;
import dev.modelberth.deploy.DeploymentListener;
import dev.modelberth.deploy.DeploymentOutOfReachException;
import dev.modelberth.deploy.DeploymentPlan;
import dev.modelberth.deploy.DeploymentRef;
import dev.modelberth.deploy.DeploymentRefusedException;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.deploy.SharingDeployer;
import dev.modelberth.deploy.WeightNeeds;
import dev.modelberth.deploy.internal.Readiness;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceException;
import dev.modelberth.inference.internal.Route;
import dev.modelberth.inference.internal.Transport;
import dev.modelberth.internal.Json;
import dev.modelberth.kubernetes.internal.client.ApiClient;
import dev.modelberth.kubernetes.internal.client.ObjectNames;
import dev.modelberth.kubernetes.internal.client.PermissionCheck;
import dev.modelberth.kubernetes.internal.client.ResourceKind;
import dev.modelberth.kubernetes.internal.kserve.NodeCapacity;
import dev.modelberth.kubernetes.internal.kserve.PlacementSpec;
import dev.modelberth.kubernetes.internal.kserve.Rollout;
import dev.modelberth.kubernetes.internal.kserve.ServiceTemplate;
import dev.modelberth.kubernetes.internal.kserve.ServiceWatch;
import dev.modelberth.kubernetes.internal.workload.OwnedObjects;
import dev.modelberth.kubernetes.internal.workload.WorkloadDeadlines;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.store.ArtifactFormat;
import dev.modelberth.store.ArtifactStore;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves models as KServe InferenceServices, in Standard mode, from weights in S3.
 *
 * <pre>{@code
 * KServe nvidia = KServe.builder(cluster)
 *     .placement(model -> Placement.on(Gpu.NVIDIA, model.parameters() > 70e9 ? 8 : 1).build())
 *     .storageSecret("model-store")
 *     .build();
 * }</pre>
 *
 * <p>A plan is a skip where no node has the placement's hardware, so a pipeline can list a deployer
 * for each kind. The cause of a {@link DeploymentFailedException} is a {@link WorkloadException},
 * which names the reason. A failed service stays, to be looked at, until it is torn down.
 */
public final class KServe implements Deployer, SharingDeployer {
  private static final Logger LOG = LoggerFactory.getLogger(KServe.class);
  private static final Duration UNLOAD_TIMEOUT = Duration.ofSeconds(5);
  private static final String CLUSTER = "cluster";
  private static final String NAMESPACE = "namespace";

  private final KServeOptions options;
  private final Cluster cluster;
  private final ApiClient api;

  KServe(KServeOptions options) {
    this.options = options;
    this.cluster = options.cluster();
    this.api = cluster.api();
  }

  public static KServeBuilder builder(Cluster cluster) {
    return new KServeBuilder(cluster);
  }

  @Override
  public String kind() {
    return "kserve";
  }

  @Override
  public Optional<WeightNeeds> needs(ModelInfo model) {
    PlacementSpec placement = options.placement().apply(Optional.of(model)).spec();
    if (NodeCapacity.lacking(api, placement, Optional.of(model)).isPresent()) {
      return Optional.empty();
    }
    return Optional.of(new WeightNeeds(placement.tensorParallel(), placement.recipe()));
  }

  @Override
  public DeploymentPlan plan(DeploymentRequest request) {

    PlacementSpec placement = placement(request);
    try {
      PermissionCheck.forKServe(api);
      Optional<String> lacking = NodeCapacity.lacking(api, placement, request.model());
      if (lacking.isPresent()) {
        return DeploymentPlan.skip(lacking.get());
      }
      Manifest manifest = render(request);
      OwnedObjects services = services(request.owner());
      services.validate(request.name(), manifest.tree());
      List<String> notes = new ArrayList<>();
      notes.add(services.describe(request.name()) + " on " + placement);
      if (options.template().storageSecret() == null
          && options.template().serviceAccount() == null) {
        notes.add(
            "No storage Secret is named, so the default ServiceAccount must be able to fetch.");
      }
      return DeploymentPlan.of(notes, List.of(manifest.toYaml()));
    } catch (ClusterSetupException e) {
      throw refused(e);
    }
  }

  /**
   * The InferenceService that {@link #deploy} would apply. Sends nothing to the cluster.
   *
   * @throws DeploymentRefusedException if it could never come up
   */
  public Manifest render(DeploymentRequest request) {
    ObjectNode tree = options.template().render(request, placement(request));
    Manifest manifest = new Manifest(tree);
    services(request.owner())
        .finish(
            request.name(),
            tree,
            () -> options.hook().accept(manifest, request),
            "/spec/predictor");
    ServiceTemplate.check(tree);
    return manifest;
  }

  @Override
  public DeploymentRef locate(DeploymentRequest request) {
    return ref(request.name(), request.owner());
  }

  @Override
  public Deployment deploy(DeploymentRequest request, DeploymentListener listener)
      throws InterruptedException {
    OwnedObjects services = services(request.owner());
    try (Readiness readiness = new Readiness(options.credentials());
        ServiceWatch watch =
            new ServiceWatch(api, services, options.route(), readiness, request, listener)) {
      PlacementSpec placement = placement(request);
      Manifest manifest = render(request);
      JsonNode wanted = manifest.tree();
      JsonNode found = services.createOrAdopt(request.name(), manifest.tree());
      String hash = annotation(wanted, SPEC_HASH);
      boolean unchanged = annotation(found, SPEC_HASH).equals(hash);
      services.update(request.name(), service -> bringUpToDate(service, wanted));
      Endpoint endpoint =
          watch.await(
              hash, unchanged, new WorkloadDeadlines(options.deadline(), options.queueDeadline()));
      String gpu = placement.gpu().map(Gpu::resource).orElse("");
      return new Deployment(
          locate(request), endpoint, gpu, placement.gpuCount() * placement.replicas());
    } catch (WorkloadException e) {
      throw new DeploymentFailedException(e.summary(), e.logTail(), e);
    } catch (ClusterSetupException e) {
      throw refused(e);
    } catch (CancellationException e) {
      throw interrupted(e);
    }
  }

  @Override
  public boolean isServing(DeploymentRef ref) throws InterruptedException {
    try (Readiness readiness = new Readiness(options.credentials())) {
      Optional<JsonNode> service =
          services(ref)
              .find(ref.name())
              .filter(found -> !OwnedObjects.isLeaving(found))
              .filter(found -> !annotation(found, ServiceTemplate.STOP).equals("true"));
      Optional<Endpoint> endpoint = service.flatMap(options.route()::endpoint);
      return endpoint.isPresent()
          && readiness.isServing(
              endpoint.get(),
              annotation(service.orElseThrow(), ServiceTemplate.CLASSIFIER).equals("true"),
              ServiceWatch.ANSWER_TIMEOUT);
    } catch (CancellationException e) {
      throw interrupted(e);
    }
  }

  /** Returns once the pods are gone and their GPUs are free. */
  @Override
  public void stop(DeploymentRef ref) throws InterruptedException {
    OwnedObjects services = services(ref);
    try {
      if (services.update(
          ref.name(),
          s -> s.withObject("/metadata/annotations").put(ServiceTemplate.STOP, "true"))) {
        awaitNoPods(ref);
      }
    } catch (CancellationException e) {
      throw interrupted(e);
    }
  }

  @Override
  public void teardown(DeploymentRef ref) throws InterruptedException {
    try {
      services(ref).delete(ref.name());
    } catch (CancellationException e) {
      throw interrupted(e);
    }
  }

  @Override
  public boolean reaches(DeploymentRef ref) {
    return ref.equals(ref(ref.name(), ref.owner()));
  }

  @Override
  public List<DeploymentRef> list(String owner, Path workFolder) {
    return services(owner).names().stream().map(name -> ref(name, owner)).toList();
  }

  @Override
  public Optional<String> whyNotShared(
      ModelInfo model, ArtifactFormat format, ArtifactStore store) {
    PlacementSpec placement = options.placement().apply(Optional.of(model)).spec();
    boolean stock =
        format != ArtifactFormat.GGUF
            && placement.engine().orElse(Engine.VLLM) == Engine.VLLM
            && placement.runtime().isEmpty();
    return stock
        ? Optional.empty()
        : Optional.of("On KServe, only the stock vLLM runtime takes adapters.");
  }

  @Override
  public boolean loadsWhileServing() {
    return true;
  }

  /** The name is a hash of the adapter's bytes, so vLLM's cached prompts can never be another's. */
  @Override
  public Endpoint adapterEndpoint(Endpoint server, List<String> started, String adapter) {
    return server.toBuilder().model(adapter).build();
  }

  /**
   * An adapter of zeros. On a CPU, vLLM applies the adapter in its last slot to a request that
   * names none, if that is batched with others.
   */
  @Override
  public Endpoint baseEndpoint(Endpoint server) {
    return server.toBuilder().model("lora-0").build();
  }

  /** Reaches one replica. The others drop the adapter as newer ones come. */
  @Override
  public void unload(Endpoint server, String adapter) {
    byte[] body = Json.object(Map.of("lora_name", adapter)).toString().getBytes(UTF_8);
    try (Transport transport = new Transport(options.credentials())) {
      Route route = transport.route(server, server.resolve("/v1/unload_lora_adapter"));
      transport.send(route, body, UNLOAD_TIMEOUT, reply -> true);
    } catch (InferenceException e) {
      LOG.debug("{} did not unload {}", server, adapter, e);
    }
  }

  @Override
  public String toString() {
    return "KServe in namespace " + cluster.namespace();
  }

  /** Keeps the labels and annotations that others have added. */
  private static void bringUpToDate(ObjectNode service, JsonNode wanted) {
    service.withObject("/metadata/annotations").remove(ServiceTemplate.STOP);
    if (!annotation(service, SPEC_HASH).equals(annotation(wanted, SPEC_HASH))) {
      service.set("spec", wanted.get("spec"));
      for (String map : List.of("/metadata/labels", "/metadata/annotations")) {
        service.withObject(map).setAll((ObjectNode) wanted.at(map));
      }
    }
  }

  private void awaitNoPods(DeploymentRef ref) {
    String name = ObjectNames.object(ref.name());
    WorkloadDeadlines.untilGone(
        "The pods of " + services(ref).describe(ref.name()),
        () ->
            services(ref)
                .find(ref.name())
                .map(
                    s ->
                        OwnedObjects.holds(s, "Stopped")
                            && api.pods(ServiceTemplate.POD_LABEL, name).stream()
                                .allMatch(Rollout::hasEnded))
                .orElse(true));
  }

  private PlacementSpec placement(DeploymentRequest request) {
    return options.placement().apply(request.model()).spec();
  }

  private DeploymentRef ref(String name, String owner) {
    return new DeploymentRef(
        kind(), name, owner, Map.of(CLUSTER, cluster.name(), NAMESPACE, cluster.namespace()));
  }

  private OwnedObjects services(String owner) {
    return new OwnedObjects(api, ResourceKind.INFERENCE_SERVICE, owner);
  }

  private OwnedObjects services(DeploymentRef ref) {
    if (!reaches(ref)) {
      throw new DeploymentOutOfReachException(
          "The %s deployment %s is at %s, and this deployer works in namespace %s of %s."
              .formatted(
                  ref.kind(), ref.name(), ref.attributes(), cluster.namespace(), cluster.name()));
    }
    return services(ref.owner());
  }

  private static DeploymentRefusedException refused(ClusterSetupException e) {
    return new DeploymentRefusedException(String.valueOf(e.getMessage()), e);
  }

  private static InterruptedException interrupted(CancellationException e) {
    var unused = Thread.interrupted();
    return new InterruptedException(e.getMessage());
  }
}
