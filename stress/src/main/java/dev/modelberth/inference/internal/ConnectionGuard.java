package dev.modelberth.inference.internal;

import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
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
 * every reuse, and takes another connection only where the server can't have read the request.
 */
final class ConnectionGuard {
  /** How long a reset is given to arrive. One that is later leaves the request a failure. */
  private static final long RESET_MILLIS = 5;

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
    try {
      Response response = chain.proceed(chain.request());
      keptAlive.put(connection, staysOpenAfter(response));
      return response;
    } catch (IOException e) {
      if (reusable != null && metEndOfStream(e) && neverRead(connection.socket())) {
        throw new StaleConnectionException();
      }
      throw e;
    }
  }

  /** OkHttp goes by {@code Connection: close} alone. These two close without it. */
  private static boolean staysOpenAfter(Response response) {
    if (response.protocol() == Protocol.HTTP_1_0) {
      return "keep-alive".equalsIgnoreCase(response.header("Connection"));
    }
    return !"llama.cpp".equals(response.header("Server"))
        || response.header("Content-Length") != null;
  }

  /** If writing failed first, OkHttp throws that, and suppresses what reading then met. */
  private static boolean metEndOfStream(Throwable e) {
    return e.getCause() instanceof EOFException
        || Arrays.stream(e.getSuppressed()).anyMatch(ConnectionGuard::metEndOfStream);
  }

  /**
   * Whether the server's close crossed the request on the wire. TCP tells: a reset follows a close
   * only if bytes were left unread, and after a reset a write fails. A server that read the request
   * and then hung up sends none.
   */
  private static boolean neverRead(Socket socket) {
    SocketChannel channel = socket.getChannel();
    if (channel == null) {
      return false;
    }
    try {
      Thread.sleep(RESET_MILLIS);
      channel.write(ByteBuffer.wrap(new byte[] {'\n'}));
      return false;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    } catch (IOException e) {
      return !(e instanceof ClosedChannelException);
    }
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
