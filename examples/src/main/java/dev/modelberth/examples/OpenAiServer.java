package dev.modelberth.examples;

import dev.modelberth.openai.Exchange;
import dev.modelberth.openai.OpenAiHandler;
import java.io.BufferedOutputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.io.EofException;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.handler.GracefulHandler;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/**
 * An {@link OpenAiHandler} on Jetty. A client that leaves is noticed even while nothing is sent to
 * it.
 */
public final class OpenAiServer implements AutoCloseable {
  private static final int THREADS = 512;
  private static final int BACKLOG = 1024;
  private static final long LOOK_EVERY_MILLIS = 100;

  private final Server server = new Server(new QueuedThreadPool(THREADS));
  private final ServerConnector connector;
  private final OpenAiHandler handler;
  private final Set<Call> calls = ConcurrentHashMap.newKeySet();
  private final ScheduledExecutorService watcher = Executors.newSingleThreadScheduledExecutor();

  private OpenAiServer(OpenAiHandler handler) {
    HttpConfiguration http = new HttpConfiguration();
    http.setSendServerVersion(false);
    this.connector = new ServerConnector(server, new HttpConnectionFactory(http));
    this.handler = handler;
  }

  /** Starts to serve. Closing gives the replies in progress {@code grace} to finish. */
  public static OpenAiServer start(OpenAiHandler handler, InetSocketAddress address, Duration grace)
      throws IOException {
    OpenAiServer started = new OpenAiServer(handler);
    try {
      started.listen(address, grace);
      return started;
    } catch (Exception e) {
      started.close();
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      throw new IOException(
          "Can't listen on %s:%d: %s"
              .formatted(address.getHostString(), address.getPort(), cause.getMessage()),
          e);
    }
  }

  /** What OpenAI's clients call the base URL. */
  public URI url() {
    return server.getURI().resolve("/v1");
  }

  private void listen(InetSocketAddress address, Duration grace) throws Exception {
    connector.setHost(address.getAddress().getHostAddress());
    connector.setPort(address.getPort());
    connector.setAcceptQueueSize(BACKLOG);
    server.addConnector(connector);
    server.setStopTimeout(grace.toMillis());
    server.setHandler(
        new GracefulHandler(
            new Handler.Abstract() {
              @Override
              public boolean handle(Request request, Response response, Callback done) {
                answer(new Call(request, response), done);
                return true;
              }
            }));
    server.start();
    Future<?> unused =
        watcher.scheduleWithFixedDelay(
            () -> calls.forEach(Call::interruptIfLeft),
            LOOK_EVERY_MILLIS,
            LOOK_EVERY_MILLIS,
            TimeUnit.MILLISECONDS);
  }

  private void answer(Call call, Callback done) {
    calls.add(call);
    try (call) {
      handler.handle(call);
    } catch (IOException e) {
      done.failed(new EofException(e));
      return;
    } finally {
      calls.remove(call);
    }
    done.succeeded();
  }

  @Override
  public void close() {
    try {
      server.stop();
    } catch (Exception e) {
      throw new IllegalStateException("The server did not stop cleanly: " + e, e);
    } finally {
      watcher.shutdownNow();
    }
  }

  /** One request, and the thread that answers it. */
  private static final class Call implements Exchange, AutoCloseable {
    private final Request request;
    private final Response response;
    private final Thread thread = Thread.currentThread();

    private boolean watched;

    Call(Request request, Response response) {
      this.request = request;
      this.response = response;
      // A slow reply is bounded by its deadline, and is no idle connection.
      request.addIdleTimeoutListener(timeout -> false);
    }

    @Override
    public String method() {
      return request.getMethod();
    }

    @Override
    public String path() {
      return Request.getPathInContext(request);
    }

    @Override
    public Optional<String> header(String name) {
      return Optional.ofNullable(request.getHeaders().get(name));
    }

    @Override
    public InputStream body() {
      return new FilterInputStream(Content.Source.asInputStream(request)) {
        @Override
        public int read() throws IOException {
          int next = super.read();
          watch(next < 0);
          return next;
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
          int count = super.read(into, offset, length);
          watch(count < 0);
          return count;
        }
      };
    }

    @Override
    public OutputStream respond(int status, Map<String, String> headers) {
      response.setStatus(status);
      headers.forEach(response.getHeaders()::put);
      return new BufferedOutputStream(Content.Sink.asOutputStream(response));
    }

    private synchronized void watch(boolean watch) {
      watched = watch;
    }

    /** After the body, a connection that can be read from and has no bytes has been closed. */
    synchronized void interruptIfLeft() {
      if (watched
          && hasLeft(
              (SocketChannel)
                  request.getConnectionMetaData().getConnection().getEndPoint().getTransport())) {
        watched = false;
        thread.interrupt();
      }
    }

    /** It reads nothing, since that could take the start of the client's next request. */
    private static boolean hasLeft(SocketChannel client) {
      try (Selector selector = Selector.open()) {
        client.register(selector, SelectionKey.OP_READ);
        return selector.selectNow() > 0 && client.socket().getInputStream().available() == 0;
      } catch (IOException | CancelledKeyException e) {
        return !client.isOpen();
      }
    }

    @Override
    public synchronized void close() {
      watched = false;
      Thread.interrupted();
    }
  }
}
