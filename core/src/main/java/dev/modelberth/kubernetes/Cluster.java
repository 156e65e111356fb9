package dev.modelberth.kubernetes;

import dev.modelberth.kubernetes.internal.Checks;
import dev.modelberth.kubernetes.internal.client.ApiClient;
import dev.modelberth.kubernetes.internal.client.DaemonHttpClients;
import dev.modelberth.kubernetes.internal.client.Kubeconfigs;
import dev.modelberth.kubernetes.internal.client.ObjectNames;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One namespace of a Kubernetes cluster, and the connection to it.
 *
 * <pre>{@code
 * try (Cluster cluster = Cluster.builder().namespace("models").build()) {
 *   cluster.jobs("acme").run("hello", ContainerJob.builder("busybox").command("echo", "hi").build());
 * }
 * }</pre>
 *
 * <p>Thread-safe. Building one sends no request. Jobs and deployers share it and never close it.
 */
public final class Cluster implements AutoCloseable {
  private final @Nullable KubernetesClient ownClient;
  private final ApiClient api;
  private final String name;

  private Cluster(Builder builder) {
    KubernetesClient client = builder.client;
    if (client == null) {
      client = connect(Kubeconfigs.load(builder.kubeconfig, builder.context));
      ownClient = client;
    } else {
      ownClient = null;
    }
    String namespace = builder.namespace != null ? builder.namespace : client.getNamespace();
    api = ApiClient.of(client, Objects.requireNonNullElse(namespace, "default"), builder.outage);
    name = Objects.requireNonNullElse(builder.name, api.server());
  }

  public static Builder builder() {
    return new Builder();
  }

  /** What the journal calls this cluster. */
  public String name() {
    return name;
  }

  public String namespace() {
    return api.namespace();
  }

  /**
   * The Jobs of one owner, who sees and changes no others.
   *
   * @param owner names the installation, and stays the same across restarts
   */
  public Jobs jobs(String owner) {
    return new Jobs(api, owner);
  }

  ApiClient api() {
    return api;
  }

  /** Closes the connection, unless the host passed it in. What runs in the cluster runs on. */
  @Override
  public void close() {
    if (ownClient != null) {
      ownClient.close();
    }
  }

  private static KubernetesClient connect(Config config) {
    // On HTTP/2, every retry would share the one connection that went silent.
    config.setHttp2Disable(true);
    config.setMaxConcurrentRequestsPerHost(config.getMaxConcurrentRequests());
    return new KubernetesClientBuilder()
        .withConfig(config)
        .withHttpClientFactory(new DaemonHttpClients())
        .build();
  }

  /** By default, finds the cluster as {@code kubectl} does, or uses the one that it runs in. */
  public static final class Builder {
    private @Nullable String namespace;
    private @Nullable String name;
    private @Nullable Path kubeconfig;
    private @Nullable String context;
    private @Nullable KubernetesClient client;
    private Duration outage = Duration.ofMinutes(5);

    private Builder() {}

    /** By default, the namespace of the context or of the host's pod. */
    public Builder namespace(String namespace) {
      this.namespace = ObjectNames.checkNamespace(namespace);
      return this;
    }

    /**
     * What the journal calls this cluster, by default its API server's URL. A host acts only on
     * what was recorded under its own cluster's name, since a thing that is absent from another
     * cluster is not gone. Set it if hosts that share a journal reach one cluster by different
     * URLs, or different clusters by the same one.
     */
    public Builder name(String name) {
      this.name = Checks.word(name, "name");
      return this;
    }

    public Builder kubeconfig(Path file) {
      this.kubeconfig = Objects.requireNonNull(file);
      return this;
    }

    /** A context of the kubeconfig, in place of its current one. */
    public Builder context(String context) {
      this.context = Objects.requireNonNull(context);
      return this;
    }

    /** The host's own client, which is never closed or reconfigured. */
    public Builder client(KubernetesClient client) {
      this.client = Objects.requireNonNull(client);
      return this;
    }

    /**
     * How long the API server may be away before work in hand fails. Five minutes by default, but
     * at most ten seconds until it has first answered.
     */
    public Builder tolerateOutage(Duration outage) {
      this.outage = Checks.positive(outage, "tolerateOutage");
      return this;
    }

    /**
     * Reads the kubeconfig.
     *
     * @throws ClusterSetupException if it can't be read or names no cluster
     */
    public Cluster build() {
      if (client != null && (kubeconfig != null || context != null)) {
        throw new IllegalArgumentException(
            "client() conflicts with kubeconfig() and context(): a client has its cluster.");
      }
      return new Cluster(this);
    }
  }
}
