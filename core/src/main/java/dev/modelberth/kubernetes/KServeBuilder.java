package dev.modelberth.kubernetes;

import static java.util.Objects.requireNonNull;

import dev.modelberth.deploy.DeploymentRefusedException;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.kubernetes.internal.Checks;
import dev.modelberth.kubernetes.internal.client.Kubeconfigs;
import dev.modelberth.kubernetes.internal.kserve.ServiceAddress;
import dev.modelberth.kubernetes.internal.kserve.ServiceTemplate;
import dev.modelberth.source.ModelInfo;
import java.net.URI;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The options of a {@link KServe} deployer. Not thread-safe. */
public final class KServeBuilder {
  private final Cluster cluster;
  private Function<Optional<ModelInfo>, Placement> placement =
      model -> Placement.on(Gpu.NVIDIA, 1).build();
  private BiConsumer<Manifest, DeploymentRequest> hook = (manifest, request) -> {};
  private @Nullable String storageSecret;
  private @Nullable String serviceAccount;
  private @Nullable String imagePullSecret;
  private boolean inCluster = Kubeconfigs.insidePod();
  private @Nullable URI storeEndpoint;
  private @Nullable URI gateway;
  private @Nullable String credential;
  private Credentials credentials = Credentials.environment();
  private Duration deadline = Duration.ofMinutes(45);
  private Duration queueDeadline = Duration.ofMinutes(30);

  KServeBuilder(Cluster cluster) {
    this.cluster = requireNonNull(cluster);
  }

  /** One placement for every model. By default, vLLM on one NVIDIA GPU. */
  public KServeBuilder placement(Placement placement) {
    requireNonNull(placement);
    this.placement = model -> placement;
    return this;
  }

  /**
   * A rule that places each model. It is asked more than once, before the upload too, and must give
   * the same answer each time. It refuses a model by throwing an {@link IllegalArgumentException}.
   */
  public KServeBuilder placement(Function<ModelInfo, Placement> rule) {
    requireNonNull(rule);
    this.placement =
        model ->
            rule.apply(
                model.orElseThrow(
                    () ->
                        new DeploymentRefusedException(
                            "The placement rule needs the model, and the request has none.")));
    return this;
  }

  /** Edits each InferenceService, after earlier hooks. It must make the same edit every time. */
  public KServeBuilder edit(BiConsumer<Manifest, DeploymentRequest> hook) {
    this.hook = this.hook.andThen(hook);
    return this;
  }

  /**
   * The Secret that KServe fetches the weights with. It holds {@code AWS_ACCESS_KEY_ID} and {@code
   * AWS_SECRET_ACCESS_KEY}, and its annotations give the endpoint as pods see it.
   */
  public KServeBuilder storageSecret(String name) {
    this.storageSecret = Checks.word(name, "storageSecret");
    return this;
  }

  /** The store's address as a shared base's pods see it, where that is not the host's. */
  public KServeBuilder storeEndpoint(URI endpoint) {
    this.storeEndpoint = requireNonNull(endpoint);
    return this;
  }

  /** The pods' ServiceAccount, which can carry the S3 Secret or a cloud role. */
  public KServeBuilder serviceAccount(String name) {
    this.serviceAccount = Checks.word(name, "serviceAccount");
    return this;
  }

  public KServeBuilder imagePullSecret(String name) {
    this.imagePullSecret = Checks.word(name, "imagePullSecret");
    return this;
  }

  /**
   * Whether to use a service's address inside the cluster, or else its external URL. By default,
   * whether this process runs in a pod.
   */
  public KServeBuilder inCluster(boolean inCluster) {
    this.inCluster = inCluster;
    return this;
  }

  /** Sends requests to an ingress with each service's {@code Host} header, where DNS lacks them. */
  public KServeBuilder gateway(URI ingress) {
    this.gateway = Endpoint.of(ingress.toString(), "any").url();
    return this;
  }

  /** Names the bearer token that the services want: by default, an environment variable. */
  public KServeBuilder credential(String name) {
    this.credential = Checks.word(name, "credential");
    return this;
  }

  /** Where the deployer looks the {@link #credential} up. */
  public KServeBuilder credentials(Credentials credentials) {
    this.credentials = requireNonNull(credentials);
    return this;
  }

  /** How long a model may take to answer, time in the queue aside. 45 minutes by default. */
  public KServeBuilder deadline(Duration deadline) {
    this.deadline = Checks.positive(deadline, "deadline");
    return this;
  }

  /** How long it may wait for GPUs or for quota. Thirty minutes by default. */
  public KServeBuilder queueDeadline(Duration deadline) {
    this.queueDeadline = Checks.positive(deadline, "queueDeadline");
    return this;
  }

  public KServe build() {
    return new KServe(
        new KServeOptions(
            cluster,
            placement,
            new ServiceTemplate(
                cluster.namespace(), storageSecret, serviceAccount, imagePullSecret, storeEndpoint),
            hook,
            new ServiceAddress(inCluster, gateway, credential),
            credentials,
            deadline,
            queueDeadline));
  }
}
