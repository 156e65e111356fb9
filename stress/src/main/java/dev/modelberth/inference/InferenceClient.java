package dev.modelberth.inference;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.inference.internal.NextTokens;
import dev.modelberth.inference.internal.Reply;
import dev.modelberth.inference.internal.ReplyReader;
import dev.modelberth.inference.internal.RequestWriter;
import dev.modelberth.inference.internal.Transport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Calls model servers. One client serves any number of endpoints and threads from one pool of
 * connections.
 *
 * <p>A call runs on the caller's thread, and is sent once: nothing is retried or redirected. It
 * throws {@link InferenceException} if it fails, if the thread is interrupted, or if the reply
 * passes 16 MiB. It throws {@link IllegalArgumentException} if the endpoint's credential is not
 * set.
 */
public final class InferenceClient implements AutoCloseable {
  private final Transport transport;

  private InferenceClient(Credentials credentials) {
    transport = new Transport(credentials);
  }

  /** A client that finds credentials in environment variables. */
  public static InferenceClient create() {
    return create(Credentials.environment());
  }

  public static InferenceClient create(Credentials credentials) {
    return new InferenceClient(credentials);
  }

  /** Generates the request's {@code bestOf} candidates. */
  public Completion complete(Endpoint endpoint, CompletionRequest request) {
    return call(endpoint, request, request.generation(), null);
  }

  /**
   * Generates one candidate, whatever {@code bestOf} says, and hands each piece of its text to
   * {@code onText} on this thread. An exception from {@code onText} ends the call and is rethrown.
   *
   * @return the whole reply, whose text is the pieces joined
   */
  public Completion stream(Endpoint endpoint, CompletionRequest request, Consumer<String> onText) {
    GenerationParams single = request.generation().toBuilder().bestOf(1).build();
    return call(
        endpoint,
        request,
        single,
        piece -> {
          if (!piece.text().isEmpty()) {
            onText.accept(piece.text());
          }
        });
  }

  /** As {@link #stream}, but for all of the request's {@code bestOf} candidates at once. */
  public Completion streamAll(
      Endpoint endpoint, CompletionRequest request, Consumer<CompletionPiece> onPiece) {
    return call(endpoint, request, request.generation(), onPiece);
  }

  /**
   * The likeliest tokens after a prompt, likeliest first.
   *
   * @param count how many; vLLM allows 20 unless it was started with a higher {@code
   *     --max-logprobs}
   */
  public List<TokenChance> nextTokens(
      Endpoint endpoint, int[] prompt, int count, Duration timeout) {
    if (prompt.length == 0 || count < 1) {
      throw new IllegalArgumentException("Ask for at least one token, after at least one.");
    }
    JsonNode request = NextTokens.request(endpoint, prompt, count);
    return NextTokens.read(
        endpoint, transport.postJson(endpoint, "/v1/completions", request, timeout), count);
  }

  /** Lists what the server serves. llama-server answers to any name, so only this tells. */
  public List<ServedModel> models(Endpoint endpoint, Duration timeout) {
    JsonNode listing = transport.getJson(endpoint, "/v1/models", timeout).path("data");
    if (!listing.isArray()) {
      throw new InferenceException(
          InferenceException.Reason.MALFORMED,
          endpoint.resolve("/v1/models") + " did not answer with a list of models.");
    }
    List<ServedModel> models = new ArrayList<>();
    for (JsonNode model : listing) {
      Dialect dialect =
          switch (model.path("owned_by").asText()) {
            case "vllm" -> Dialect.VLLM;
            case "llamacpp" -> Dialect.LLAMA_CPP;
            default -> Dialect.OPENAI;
          };
      int context = model.path("max_model_len").asInt(model.path("meta").path("n_ctx").asInt());
      models.add(
          new ServedModel(
              model.path("id").asText(),
              dialect,
              context > 0 ? OptionalInt.of(context) : OptionalInt.empty()));
    }
    return List.copyOf(models);
  }

  /** Cancels the calls in progress and closes the connections. */
  @Override
  public void close() {
    transport.close();
  }

  private Completion call(
      Endpoint endpoint,
      CompletionRequest request,
      GenerationParams generation,
      @Nullable Consumer<CompletionPiece> onPiece) {
    boolean stream = onPiece != null;
    byte[] body =
        new RequestWriter(endpoint, generation)
            .stream(stream)
                .stopTokenIds(request.stopTokenIds())
                .keptTokens(request.keptTokens())
                .logProbabilities(request.logProbabilities())
                .seed(request.seed())
                .write(request.input());
    Reply reply = Reply.keepingText(endpoint.dialect(), generation.bestOf(), onPiece);
    return transport.send(
        transport.route(endpoint, endpoint.resolve(RequestWriter.path(request.input()))),
        body,
        request.timeout(),
        source -> {
          ReplyReader.read(source, stream, reply);
          return reply.toCompletion();
        });
  }
}
