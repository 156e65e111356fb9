package dev.modelberth.kubernetes;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.okhttp.OkHttpClientFactory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import okhttp3.Interceptor;
import okhttp3.OkHttpClient;
import okhttp3.Response;

/** A host's own client, whose writes to the real API server can lose a reply or lose a race. */
final class FaultyNetwork implements AutoCloseable {
  private final Set<String> repliesToLose = ConcurrentHashMap.newKeySet();
  private final Map<String, Runnable> rivals = new ConcurrentHashMap<>();
  private final KubernetesClient client;
  private volatile UnaryOperator<String> rewrite = url -> url;

  FaultyNetwork(Path kubeconfig) {
    OkHttpClientFactory factory =
        new OkHttpClientFactory() {
          @Override
          protected void additionalConfig(OkHttpClient.Builder builder) {
            builder.addInterceptor(FaultyNetwork.this::send);
          }
        };
    client =
        new KubernetesClientBuilder()
            .withConfig(Config.fromKubeconfig(kubeconfig.toFile()))
            .withHttpClientFactory(factory)
            .build();
  }

  KubernetesClient client() {
    return client;
  }

  Cluster cluster() {
    return Cluster.builder().client(client).build();
  }

  /** The next write with this method takes effect, and then the connection breaks. */
  void loseNextReply(String method) {
    repliesToLose.add(method);
  }

  /** Runs just before the next write with this method is sent. */
  void beforeNext(String method, Runnable rival) {
    rivals.put(method, rival);
  }

  void rewriteUrls(UnaryOperator<String> rewrite) {
    this.rewrite = rewrite;
  }

  boolean allFaultsHappened() {
    return repliesToLose.isEmpty() && rivals.isEmpty();
  }

  @Override
  public void close() {
    client.close();
  }

  private Response send(Interceptor.Chain chain) throws IOException {
    String url = rewrite.apply(chain.request().url().toString());
    if (url.contains("dryRun") || url.contains("accessreviews")) {
      return chain.proceed(chain.request());
    }
    Runnable rival = rivals.remove(chain.request().method());
    if (rival != null) {
      rival.run();
    }
    Response response = chain.proceed(chain.request().newBuilder().url(url).build());
    if (response.isSuccessful() && repliesToLose.remove(chain.request().method())) {
      response.close();
      throw new IOException("Connection reset");
    }
    return response;
  }
}
