package dev.modelberth.inference.internal;

import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.LongAdder;
import okhttp3.Connection;
import okhttp3.Interceptor;
import okhttp3.Protocol;
import okhttp3.Response;

/**
 * Keeps a request off a pooled connection that the server has closed.
 *
 * <p>OkHttp hides such connections by sending the request again, which would also hide real
 * failures. With that off, it looks at a connection only after ten idle seconds. This looks before
 * every reuse, and takes another connection while no byte has been sent.
 */
final class ConnectionGuard {
  private final Map<Connection, Boolean> keptAlive =
      Collections.synchronizedMap(new WeakHashMap<>());
  private final LongAdder opened = new LongAdder();

  /** How many connections have carried a request. */
  long opened() {
    return opened.sum();
  }

  /** The application interceptor. Each turn removes a connection from the pool, so it ends. */
  Response findLiveConnection(Interceptor.Chain chain) throws IOException {
    while (true) {
      try {
        return chain.proceed(chain.request());
      } catch (StaleConnectionException e) {
        if (chain.call().isCanceled() || Thread.currentThread().isInterrupted()) {
          throw e;
        }
      }
    }
  }

  /** The network interceptor. */
  Response refuseStaleConnection(Interceptor.Chain chain) throws IOException {
    Connection connection = Objects.requireNonNull(chain.connection());
    Boolean reusable = keptAlive.get(connection);
    if (reusable == null) {
      opened.increment();
    } else if (!reusable || closedByServer(connection.socket())) {
      connection.socket().close();
      throw new StaleConnectionException();
    }
    Response response = chain.proceed(chain.request());
    // OkHttp pools HTTP/1.0 connections too, though those close unless they say otherwise.
    keptAlive.put(
        connection,
        response.protocol() != Protocol.HTTP_1_0
            || "keep-alive".equalsIgnoreCase(response.header("Connection")));
    return response;
  }

  /** An idle connection has nothing to read. A byte is a farewell, such as TLS's, or a fault. */
  private static boolean closedByServer(Socket socket) {
    SocketChannel channel = socket.getChannel();
    if (channel == null) {
      return false;
    }
    try {
      channel.configureBlocking(false);
      int read = channel.read(ByteBuffer.allocate(1));
      channel.configureBlocking(true);
      return read != 0;
    } catch (IOException e) {
      return true;
    }
  }

  private static final class StaleConnectionException extends IOException {}
}
