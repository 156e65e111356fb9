package dev.modelberth.inference.internal;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import okhttp3.ConnectionPool;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;

/** OkHttp, set up for model servers. */
public final class HttpClients {
  /** vLLM and llama-server both close a connection after five idle seconds. */
  private static final long KEEP_ALIVE_SECONDS = 2;

  private HttpClients() {}

  /**
   * A client for {@code execute()}: interruptible, with no retries or redirects, and no deadline
   * but ten seconds to connect, so give each call its own. It speaks HTTP/1.1, since a balancer
   * would send all streams of one HTTP/2 connection to one replica.
   */
  public static OkHttpClient.Builder builder() {
    return builder(new ConnectionGuard());
  }

  static OkHttpClient.Builder builder(ConnectionGuard guard) {
    return new OkHttpClient.Builder()
        .socketFactory(new ChannelSockets())
        .protocols(List.of(Protocol.HTTP_1_1))
        .connectionPool(new ConnectionPool(Integer.MAX_VALUE, KEEP_ALIVE_SECONDS, TimeUnit.SECONDS))
        .retryOnConnectionFailure(false)
        .followRedirects(false)
        .fastFallback(false)
        .readTimeout(Duration.ZERO)
        .writeTimeout(Duration.ZERO)
        .addInterceptor(guard::findLiveConnection)
        .addNetworkInterceptor(guard::refuseStaleConnection);
  }

  /** Cancels the client's calls and closes its connections. */
  public static void close(OkHttpClient client) {
    client.dispatcher().cancelAll();
    client.connectionPool().evictAll();
  }
}
