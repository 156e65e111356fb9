package dev.modelberth.stress.internal.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.internal.ChannelSockets;
import dev.modelberth.inference.internal.Transport;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.concurrent.CancellationException;

/**
 * Plays a few requests against replies in memory, once in a JVM. Loading the client's classes takes
 * some 100 ms, which would otherwise be charged to the server's first reply. Nothing is connected.
 */
final class ClientWarmUp {
  private static final int ROUNDS = 10;
  private static final String HEAD =
      "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nConnection: close\r\n";
  private static final String REPLY =
      """
      {"choices":[{"index":0,"text":"a","finish_reason":"stop"}],"usage":{"completion_tokens":1}}""";
  private static final String EVENTS = "data: " + REPLY + "\n\ndata: [DONE]\n\n";

  private static volatile boolean done;

  private ClientWarmUp() {}

  static void once() {
    if (done) {
      return;
    }
    try {
      new ChannelSockets().createSocket().close();
      play(false, HEAD + "Content-Length: " + REPLY.length() + "\r\n\r\n" + REPLY);
      String chunk = Integer.toHexString(EVENTS.length()) + "\r\n" + EVENTS + "\r\n";
      play(true, HEAD + "Transfer-Encoding: chunked\r\n\r\n" + chunk + "0\r\n\r\n");
      done = true;
    } catch (IOException | CancellationException e) {
      // The run itself meets the same trouble or interrupt, and reports it.
    }
  }

  private static void play(boolean stream, String response) {
    CheckSettings settings = new CheckSettings();
    settings.stream = stream;
    ChannelSockets sockets =
        new ChannelSockets() {
          @Override
          public Socket createSocket() {
            return new CannedSocket(response);
          }
        };
    Transport transport =
        new Transport(
            Credentials.environment(),
            settings.maxReplyBytes,
            client -> client.proxy(Proxy.NO_PROXY).socketFactory(sockets));
    try (RequestSender sender =
        new RequestSender(settings, Endpoint.of("http://127.0.0.1", "none"), transport)) {
      for (int i = 0; i < ROUNDS; i++) {
        sender.send(sender.prepare(), 0, false);
      }
    }
  }

  private static final class CannedSocket extends Socket {
    private final InputStream response;

    CannedSocket(String response) {
      this.response = new ByteArrayInputStream(response.getBytes(UTF_8));
    }

    @Override
    public void connect(SocketAddress address, int timeout) {}

    @Override
    public InputStream getInputStream() {
      return response;
    }

    @Override
    public OutputStream getOutputStream() {
      return OutputStream.nullOutputStream();
    }
  }
}
