package dev.modelberth.stress.internal.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceException;
import dev.modelberth.inference.Input;
import dev.modelberth.inference.internal.BadReplyException;
import dev.modelberth.inference.internal.Reply;
import dev.modelberth.inference.internal.ReplyReader;
import dev.modelberth.inference.internal.RequestWriter;
import dev.modelberth.inference.internal.Route;
import dev.modelberth.inference.internal.Transport;
import dev.modelberth.stress.Failure;
import dev.modelberth.stress.internal.Units;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import okhttp3.HttpUrl;
import okio.BufferedSource;

/**
 * Makes and times the requests of a check, from any thread. Its prompts go on from warm-up to
 * measurement and from step to step, so that none is sent twice.
 */
public final class RequestSender implements AutoCloseable {
  public final Endpoint endpoint;
  public final long seed;

  private final CheckSettings settings;
  private final Transport transport;
  private final Route route;
  private final RequestWriter writer;
  private final IntFunction<Input> prompts;
  private final AtomicInteger nextPrompt = new AtomicInteger();

  RequestSender(CheckSettings settings, Endpoint endpoint, Transport transport) {
    this.settings = settings;
    this.endpoint = endpoint;
    this.transport = transport;
    // Small enough for any JSON reader. A fixed default would hit the cache of the previous run.
    seed =
        settings.seed != null
            ? settings.seed
            : ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE);
    // One token is left for a BOS.
    int words = Math.max(1, settings.generation.maxInputTokens() - 1);
    prompts = settings.prompts != null ? settings.prompts : new GeneratedPrompts(seed, words);
    route = transport.route(endpoint, address());
    writer =
        new RequestWriter(endpoint, settings.generation)
            .sampling(settings.sampling).stream(settings.stream)
                .logProbabilities(settings.logProbabilities)
                .ignoreEos(settings.ignoreEos)
                .stopTokenIds(settings.stopTokenIds);
  }

  public static RequestSender open(CheckSettings settings, Endpoint endpoint) {
    ClientWarmUp.once();
    return new RequestSender(
        settings,
        endpoint,
        new Transport(settings.credentials, settings.maxReplyBytes, client -> client));
  }

  /** The body of the next request. Making it is not timed. */
  byte[] prepare() {
    Input input = prompts.apply(nextPrompt.getAndIncrement());
    ProtocolKind protocol = settings.protocol;
    if (input instanceof Input.Text text && protocol == ProtocolKind.PREDICT) {
      return settings.predictBody.apply(text.text()).getBytes(UTF_8);
    } else if (input instanceof Input.Text text && protocol == ProtocolKind.CHAT) {
      return writer.write(Input.messages(List.of(new Input.Message("user", text.text()))));
    } else if (protocol
        != (input instanceof Input.Messages ? ProtocolKind.CHAT : ProtocolKind.COMPLETIONS)) {
      throw new IllegalArgumentException(
          "The prompts do not suit the protocol: token ids need completions, and messages need chat.");
    }
    return writer.write(input);
  }

  /**
   * Sends a request that could have gone at {@code readyAt}. If it was {@code due} then, its clock
   * starts then.
   *
   * @throws CancellationException if the run is being stopped
   */
  Sample send(byte[] body, long readyAt, boolean due) {
    Reply reply = newReply();
    long sentAt = System.nanoTime();
    long endAt;
    Failure failure = null;
    try {
      endAt = transport.send(route, body, settings.timeout, source -> read(source, reply));
    } catch (InferenceException e) {
      endAt = System.nanoTime();
      failure = new Failure(cause(e), 1, String.valueOf(e.getMessage()));
    }
    return new Sample(
        due ? readyAt : sentAt,
        sentAt,
        endAt,
        sentAt - readyAt,
        reply,
        settings.generation.bestOf(),
        failure);
  }

  Sample unsent(long dueAt) {
    String why =
        Units.count(settings.maxInFlight, "request")
            + " in flight left no room for one that was due.";
    return new Sample(
        dueAt, dueAt, dueAt, 0, newReply(), 1, new Failure(Failure.Cause.UNSENT, 1, why));
  }

  public long connectionsOpened() {
    return transport.connectionsOpened();
  }

  @Override
  public void close() {
    transport.close();
  }

  private Reply newReply() {
    return Reply.timed(
        endpoint.dialect(), settings.generation.bestOf(), settings.stallTimeout.toNanos());
  }

  /** Returns when the reply ended, which is before its connection is put away. */
  private long read(BufferedSource source, Reply reply) throws IOException {
    if (settings.protocol != ProtocolKind.PREDICT) {
      ReplyReader.read(source, settings.stream, reply);
    } else if (!Transport.readJson(source).hasNonNull("predictions")) {
      throw new BadReplyException(
          InferenceException.Reason.MALFORMED, "answered 200 with no predictions");
    }
    return System.nanoTime();
  }

  private URI address() {
    return switch (settings.protocol) {
      case COMPLETIONS -> endpoint.resolve("/v1/completions");
      case CHAT -> endpoint.resolve("/v1/chat/completions");
      case PREDICT ->
          HttpUrl.get(endpoint.url() + "/v1/models")
              .newBuilder()
              .addPathSegment(endpoint.model() + ":predict")
              .build()
              .uri();
    };
  }

  private static Failure.Cause cause(InferenceException e) {
    return switch (e.reason()) {
      case UNREACHABLE -> Failure.Cause.UNREACHABLE;
      case TIMEOUT -> Failure.Cause.TIMEOUT;
      case DISCONNECTED -> Failure.Cause.DISCONNECTED;
      case UNAUTHORIZED -> Failure.Cause.UNAUTHORIZED;
      case OVERLOADED -> Failure.Cause.OVERLOADED;
      case REJECTED -> Failure.Cause.REJECTED;
      case SERVER_ERROR -> Failure.Cause.SERVER_ERROR;
      case MALFORMED -> Failure.Cause.MALFORMED;
      case TOO_LARGE -> Failure.Cause.TOO_LARGE;
      case CANCELLED -> throw new CancellationException();
    };
  }
}
