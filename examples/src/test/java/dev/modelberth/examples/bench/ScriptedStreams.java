package dev.modelberth.examples.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.DelayQueue;
import java.util.concurrent.Delayed;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A stand-in for a model server, whose time to first token is known. It answers any request with
 * headers at once, then a stream of tokens on a fixed schedule from when the request arrived. It
 * prints its loopback port and serves until it is ended.
 *
 * <p>Arguments: milliseconds to the first token, milliseconds between tokens, number of tokens.
 */
public final class ScriptedStreams {
  private static final Pattern LENGTH = Pattern.compile("(?i)\r\ncontent-length: *(\\d+)");
  private static final byte[] HEAD =
      "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
          .getBytes(ISO_8859_1);
  private static final String EVENT =
      """
      data: {"id":"c","object":"text_completion","created":1,"model":"m",\
      "choices":[%s]%s}

      """;

  private final DelayQueue<Token> schedule = new DelayQueue<>();
  private final long firstNanos;
  private final long gapNanos;
  private final int tokens;
  private final byte[] token = chunk(event("null")).getBytes(ISO_8859_1);
  private final byte[] lastToken;

  private record Token(SocketChannel channel, int number, long dueAt) implements Delayed {
    @Override
    public long getDelay(TimeUnit unit) {
      return unit.convert(dueAt - System.nanoTime(), TimeUnit.NANOSECONDS);
    }

    @Override
    public int compareTo(Delayed other) {
      return Long.signum(dueAt - ((Token) other).dueAt);
    }
  }

  private ScriptedStreams(long firstMillis, long gapMillis, int tokens) {
    this.firstNanos = TimeUnit.MILLISECONDS.toNanos(firstMillis);
    this.gapNanos = TimeUnit.MILLISECONDS.toNanos(gapMillis);
    this.tokens = tokens;
    String usage =
        ",\"usage\":{\"prompt_tokens\":128,\"completion_tokens\":%d,\"total_tokens\":%d}"
            .formatted(tokens, 128 + tokens);
    lastToken =
        (chunk(event("\"length\"") + EVENT.formatted("", usage) + "data: [DONE]\n\n") + chunk(""))
            .getBytes(ISO_8859_1);
  }

  public static void main(String[] args) throws IOException {
    ScriptedStreams server =
        new ScriptedStreams(
            Long.parseLong(args[0]), Long.parseLong(args[1]), Integer.parseInt(args[2]));
    Thread clock = new Thread(server::sendTokens);
    clock.setDaemon(true);
    clock.start();
    server.readRequests();
  }

  private void readRequests() throws IOException {
    try (Selector selector = Selector.open();
        ServerSocketChannel listener = ServerSocketChannel.open()) {
      listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 4096);
      listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
      System.out.println(listener.socket().getLocalPort());
      while (listener.isOpen()) {
        selector.select();
        for (SelectionKey key : selector.selectedKeys()) {
          if (key.isAcceptable()) {
            for (SocketChannel channel = listener.accept();
                channel != null;
                channel = listener.accept()) {
              channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
              channel.register(selector, SelectionKey.OP_READ, ByteBuffer.allocate(16 * 1024));
            }
          } else {
            read((SocketChannel) key.channel(), (ByteBuffer) key.attachment());
          }
        }
        selector.selectedKeys().clear();
      }
    }
  }

  private void read(SocketChannel channel, ByteBuffer request) throws IOException {
    try {
      long arrivedAt = System.nanoTime();
      if (channel.read(request) < 0) {
        channel.close();
      } else if (isWhole(
          new String(request.array(), request.arrayOffset(), request.position(), ISO_8859_1))) {
        request.clear();
        channel.write(ByteBuffer.wrap(HEAD));
        schedule.add(new Token(channel, 1, arrivedAt + firstNanos));
      }
    } catch (IOException hungUp) {
      channel.close();
    }
  }

  private void sendTokens() {
    while (true) {
      try {
        Token next = schedule.take();
        next.channel.write(ByteBuffer.wrap(next.number < tokens ? token : lastToken));
        if (next.number < tokens) {
          schedule.add(new Token(next.channel, next.number + 1, next.dueAt + gapNanos));
        }
      } catch (IOException hungUp) {
        // The reading thread closes the channel.
      } catch (InterruptedException e) {
        return;
      }
    }
  }

  private static boolean isWhole(String request) {
    int headEnd = request.indexOf("\r\n\r\n");
    Matcher length = LENGTH.matcher(request);
    return headEnd >= 0
        && request.length()
            >= headEnd + 4 + (length.find() ? Integer.parseInt(length.group(1)) : 0);
  }

  private static String event(String finishReason) {
    return EVENT.formatted(
        "{\"index\":0,\"text\":\" word\",\"finish_reason\":" + finishReason + "}", "");
  }

  private static String chunk(String text) {
    return Integer.toHexString(text.length()) + "\r\n" + text + "\r\n";
  }
}
