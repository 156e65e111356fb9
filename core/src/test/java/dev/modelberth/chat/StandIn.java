package dev.modelberth.chat;

import static com.github.tomakehurst.wiremock.client.WireMock.ok;
import static com.github.tomakehurst.wiremock.client.WireMock.okJson;
import static com.github.tomakehurst.wiremock.client.WireMock.post;
import static com.github.tomakehurst.wiremock.client.WireMock.postRequestedFor;
import static com.github.tomakehurst.wiremock.client.WireMock.urlEqualTo;
import static com.github.tomakehurst.wiremock.core.WireMockConfiguration.options;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.github.tomakehurst.wiremock.WireMockServer;
import com.github.tomakehurst.wiremock.client.ResponseDefinitionBuilder;
import dev.modelberth.fixtures.Checkout;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.internal.Json;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A stand-in for vLLM that serves each model under a prefix of its name, and chats with them. */
final class StandIn implements AfterEachCallback, AfterAllCallback {
  static final Conversation HELLO = Conversation.builder().bot("Welcome!").user("Hello").build();
  static final Tokenizer TOKENIZER = Tokenizer.load(Checkout.model(Checkout.CHAT_MODEL));

  private final WireMockServer server =
      new WireMockServer(
          options()
              .bindAddress("127.0.0.1")
              .dynamicPort()
              .http2PlainDisabled(true)
              .asynchronousResponseEnabled(true));
  private final InferenceClient client = InferenceClient.create();
  private final List<ModelChat> chats = new ArrayList<>();

  StandIn() {
    server.start();
  }

  /** An answer with these candidates. The longer one is, the likelier its tokens are. */
  static ResponseDefinitionBuilder candidates(String... texts) {
    ObjectNode body = Json.object();
    ArrayNode choices = body.putArray("choices");
    for (String text : texts) {
      ObjectNode choice = choices.addObject().put("index", choices.size() - 1);
      ObjectNode tokens =
          choice.put("text", text).put("finish_reason", "stop").putObject("logprobs");
      tokens.putArray("token_logprobs").add(-1.0 / text.length()).add(-3.0 / text.length());
    }
    return okJson(body.toString());
  }

  static ResponseDefinitionBuilder chunks(String... texts) {
    return ok(events(texts) + "data: [DONE]\n\n").withHeader("Content-Type", "text/event-stream");
  }

  static String events(String... texts) {
    StringBuilder events = new StringBuilder();
    for (String text : texts) {
      ObjectNode event = Json.object();
      event.putArray("choices").addObject().put("index", 0).put("text", text);
      events.append("data: ").append(event).append("\n\n");
    }
    return events.toString();
  }

  static ResponseDefinitionBuilder hang() {
    return candidates("too late").withFixedDelay(60_000);
  }

  void answer(String model, ResponseDefinitionBuilder answer) {
    server.stubFor(post("/" + model + "/v1/completions").willReturn(answer));
  }

  /** A chat with a model that answers so. */
  ModelChat chat(String model, ResponseDefinitionBuilder answer, Options options) {
    answer(model, answer);
    Endpoint endpoint =
        Endpoint.builder("http://127.0.0.1:" + server.port(), model)
            .pathPrefix("/" + model)
            .dialect(Dialect.VLLM)
            .build();
    ModelChat chat = options.apply(ModelChat.builder(model, endpoint, client, TOKENIZER)).build();
    chats.add(chat);
    return chat;
  }

  ModelChat chat(String model, ResponseDefinitionBuilder answer) {
    return chat(model, answer, builder -> builder);
  }

  List<JsonNode> requests(String model) {
    return server.findAll(postRequestedFor(urlEqualTo("/" + model + "/v1/completions"))).stream()
        .map(request -> Json.parse(request.getBodyAsString()))
        .toList();
  }

  @Override
  public void afterEach(ExtensionContext context) {
    chats.forEach(ModelChat::close);
    chats.clear();
    server.resetAll();
  }

  @Override
  public void afterAll(ExtensionContext context) {
    client.close();
    server.stop();
  }

  interface Options {
    ModelChat.Builder apply(ModelChat.Builder builder);
  }
}
