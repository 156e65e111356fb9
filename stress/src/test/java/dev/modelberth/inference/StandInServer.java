package dev.modelberth.inference;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/**
 * A stand-in for a model server, on a bare socket, for faults that need control of each byte and
 * its time. A script answers each request.
 */
public final class StandInServer implements AutoCloseable {
  public static final String COMPLETION =
      """
      {"choices":[{"index":0,"text":"Hi","finish_reason":"stop"}],\
      "usage":{"prompt_tokens":10,"completion_tokens":4}}""";

  private final ServerSocket listener;
  private final Script script;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private final List<Exchange> exchanges = Collections.synchronizedList(new ArrayList<>());
  private final CountDownLatch closed = new CountDownLatch(1);

  /** Answers one request. */
  public interface Script {
    void answer(Exchange exchange) throws Exception;
  }

  public StandInServer(Script script) throws IOException {
    this(new ServerSocket(0, 1024, InetAddress.getLoopbackAddress()), script);
  }

  public StandInServer(ServerSocket listener, Script script) {
    this.listener = listener;
    this.script = script;
    threads.execute(this::accept);
  }

  public static String text(String text) {
    return "{\"choices\":[{\"index\":0,\"text\":\"" + text + "\",\"finish_reason\":null}]}";
  }

  public static String delta(String fields) {
    return "{\"choices\":[{\"index\":0,\"delta\":{" + fields + "}}]}";
  }

  public static String usage(int tokens) {
    return "{\"choices\":[],\"usage\":{\"completion_tokens\":" + tokens + "}}";
  }

  public String url() {
    return "http://127.0.0.1:" + listener.getLocalPort();
  }

  public Endpoint endpoint() {
    return Endpoint.of(url(), "model");
  }

  public Endpoint endpoint(Dialect dialect) {
    return endpoint().toBuilder().dialect(dialect).build();
  }

  public List<Exchange> requests() {
    return List.copyOf(exchanges);
  }

  public int connections() {
    return sockets.size();
  }

  public void closeConnections() throws IOException {
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  @Override
  public void close() throws IOException {
    closed.countDown();
    listener.close();
    closeConnections();
    threads.shutdownNow();
  }

  private void accept() {
    try {
      while (true) {
        Socket socket = listener.accept();
        socket.setTcpNoDelay(true);
        sockets.add(socket);
        threads.execute(() -> serve(socket));
      }
    } catch (IOException | RuntimeException e) {
      // Closed.
    }
  }

  private void serve(Socket socket) {
    try (socket) {
      InputStream in = new BufferedInputStream(socket.getInputStream());
      while (true) {
        script.answer(new Exchange(socket, in));
      }
    } catch (Exception e) {
      // One side hung up.
    }
  }

  private static String line(InputStream in) throws IOException {
    StringBuilder line = new StringBuilder();
    for (int c = in.read(); c != '\n'; c = in.read()) {
      if (c < 0) {
        throw new EOFException();
      }
      line.append((char) c);
    }
    return line.toString().strip();
  }

  /** One request, and the means to answer it. */
  public final class Exchange {
    public final String line;
    public final Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    public final String body;

    /** In order of arrival, from 0. */
    public final int number;

    private final Socket socket;

    private Exchange(Socket socket, InputStream in) throws IOException {
      this.socket = socket;
      line = line(in);
      for (String header = line(in); !header.isEmpty(); header = line(in)) {
        String[] parts = header.split(":", 2);
        headers.put(parts[0], parts[1].strip());
      }
      body =
          new String(
              in.readNBytes(Integer.parseInt(headers.getOrDefault("Content-Length", "0"))), UTF_8);
      synchronized (exchanges) {
        number = exchanges.size();
        exchanges.add(this);
      }
    }

    public JsonNode json() {
      try {
        return new ObjectMapper().readTree(body);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    /** The time that the stand-in's model takes. */
    public Exchange after(long millis) throws InterruptedException {
      closed.await(millis, TimeUnit.MILLISECONDS);
      return this;
    }

    public void hang() throws InterruptedException {
      closed.await();
    }

    public void hangUp() throws IOException {
      socket.close();
    }

    public void complete() throws IOException {
      reply(200, COMPLETION);
    }

    public void reply(int status, String content, String... extraHeaders) throws IOException {
      StringBuilder head = new StringBuilder("HTTP/1.1 " + status + " X\r\n");
      for (String header : extraHeaders) {
        head.append(header).append("\r\n");
      }
      raw(head + "Content-Length: " + content.getBytes(UTF_8).length + "\r\n\r\n" + content);
    }

    public Exchange openStream() throws IOException {
      return raw(
          "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n");
    }

    public Exchange event(String data) throws IOException {
      return chunk("data: " + data + "\n\n");
    }

    public Exchange chunk(String text) throws IOException {
      return raw(Integer.toHexString(text.getBytes(UTF_8).length) + "\r\n" + text + "\r\n");
    }

    public void done() throws IOException {
      event("[DONE]").endStream();
    }

    public void endStream() throws IOException {
      raw("0\r\n\r\n");
    }

    public Exchange raw(String text) throws IOException {
      socket.getOutputStream().write(text.getBytes(UTF_8));
      return this;
    }
  }
}
