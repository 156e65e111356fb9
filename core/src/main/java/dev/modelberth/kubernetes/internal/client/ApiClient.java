package dev.modelberth.kubernetes.internal.client;

import dev.modelberth.internal.base.Durations;
import dev.modelberth.kubernetes.ClusterSetupException;
import dev.modelberth.kubernetes.ClusterUnavailableException;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.RequestConfig;
import io.fabric8.kubernetes.client.RequestConfigBuilder;
import io.github.resilience4j.core.IntervalFunction;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.io.IOException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Every request to the API server goes through here, to outlast outages and explain refusals. */
public final class ApiClient {
  private static final Logger log = LoggerFactory.getLogger(ApiClient.class);

  /** A server that has never answered us is more likely a wrong address than an outage. */
  private static final Duration FIRST_PATIENCE = Duration.ofSeconds(10);

  private static final IntervalFunction BACKOFF =
      IntervalFunction.ofExponentialRandomBackoff(Duration.ofMillis(100), 2, Duration.ofSeconds(2));

  /** A server that has just started refuses everyone until it has loaded its roles. */
  private static final Duration WARM_UP = Duration.ofSeconds(15);

  private final KubernetesClient client;
  private final String namespace;
  private final Duration patience;
  private volatile boolean hasAnswered;
  private volatile long warmAt = System.nanoTime();

  private ApiClient(KubernetesClient client, String namespace, Duration patience) {
    this.client = client;
    this.namespace = namespace;
    this.patience = patience;
  }

  public static ApiClient of(KubernetesClient client, String namespace, Duration patience) {
    RequestConfig withoutRetries =
        new RequestConfigBuilder(client.getConfiguration().getRequestConfig())
            .withRequestRetryBackoffLimit(0)
            .withRequestTimeout(30_000)
            .build();
    return new ApiClient(
        client.newClient(withoutRetries).adapt(KubernetesClient.class), namespace, patience);
  }

  public String namespace() {
    return namespace;
  }

  public String server() {
    return client.getMasterUrl().toString();
  }

  public KubernetesClient client() {
    return client;
  }

  public List<Pod> pods(String label, String value) {
    return call(
        "list pods",
        c -> c.pods().inNamespace(namespace).withLabel(label, value).list().getItems());
  }

  /**
   * Sends a request that is safe to repeat.
   *
   * @param action completes "could not ...", such as "list pods"
   */
  public <T extends @Nullable Object> T call(String action, Function<KubernetesClient, T> request) {
    Duration allowed =
        hasAnswered || patience.compareTo(FIRST_PATIENCE) < 0 ? patience : FIRST_PATIENCE;
    long giveUpAt = System.nanoTime() + allowed.toNanos();
    RetryConfig config =
        RetryConfig.custom()
            .maxAttempts(Integer.MAX_VALUE)
            .intervalFunction(BACKOFF)
            .retryOnException(e -> worthRetrying(action, e) && System.nanoTime() - giveUpAt < 0)
            .build();
    try {
      T answer = Retry.of("kubernetes", config).executeSupplier(() -> request.apply(client));
      hasAnswered = true;
      return answer;
    } catch (KubernetesClientException e) {
      throw explain(action, allowed, e);
    }
  }

  /** Sends a request, and returns {@code otherwise} if it is answered with one of the statuses. */
  public <T extends @Nullable Object> T callUnless(
      Set<Integer> statuses, T otherwise, String action, Function<KubernetesClient, T> request) {
    return call(
        action,
        c -> {
          try {
            return request.apply(c);
          } catch (KubernetesClientException e) {
            if (statuses.contains(e.getCode())) {
              return otherwise;
            }
            throw e;
          }
        });
  }

  public static CancellationException interrupted() {
    Thread.currentThread().interrupt();
    return new CancellationException("Interrupted while waiting for the cluster.");
  }

  private boolean worthRetrying(String action, Throwable failure) {
    if (Thread.currentThread().isInterrupted()
        || !(failure instanceof KubernetesClientException e)) {
      return false;
    }
    if (isOutage(e)) {
      if (System.nanoTime() - warmAt >= 0) {
        log.warn("Could not {} at {}; trying again: {}", action, server(), rootMessage(e));
      }
      warmAt = System.nanoTime() + WARM_UP.toNanos();
      return true;
    }
    return (e.getCode() == 401 || e.getCode() == 403) && System.nanoTime() - warmAt < 0;
  }

  private static boolean isOutage(KubernetesClientException e) {
    if (e.getCode() > 0) {
      return e.getCode() == 429 || e.getCode() >= 500;
    }
    return !causedBy(e, CertificateException.class)
        && (causedBy(e, IOException.class) || causedBy(e, TimeoutException.class));
  }

  private RuntimeException explain(String action, Duration tried, KubernetesClientException e) {
    if (Thread.currentThread().isInterrupted()) {
      return interrupted();
    }
    String said = e.getStatus() == null ? rootMessage(e) : e.getStatus().getMessage();
    String failed = "Could not %s in namespace %s of %s".formatted(action, namespace, server());
    if (isOutage(e)) {
      return new ClusterUnavailableException(
          "%s, after trying for %s: %s".formatted(failed, Durations.format(tried), said), e);
    }
    if (e.getCode() == 401) {
      said = "the credentials were refused. Renew the token or certificate in the kubeconfig.";
    } else if (causedBy(e, CertificateException.class)) {
      said = "its certificate is not trusted. Check certificate-authority in the kubeconfig.";
    }
    return new ClusterSetupException(failed + ": " + said, e);
  }

  private static boolean causedBy(Throwable e, Class<? extends Throwable> type) {
    return causes(e).anyMatch(type::isInstance);
  }

  private static String rootMessage(Throwable e) {
    Throwable root = causes(e).reduce(e, (outer, inner) -> inner);
    return Objects.requireNonNullElse(root.getMessage(), root.toString());
  }

  private static Stream<Throwable> causes(Throwable e) {
    return Stream.iterate(e, Objects::nonNull, Throwable::getCause);
  }
}
