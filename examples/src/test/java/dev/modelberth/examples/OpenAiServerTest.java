package dev.modelberth.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatCatalog;
import dev.modelberth.chat.ModelChat;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.format.Turn;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.openai.OpenAiHandler;
import dev.modelberth.testing.StandInChat;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The endpoint over HTTP, in front of a real chat whose server is a stand-in. */
class OpenAiServerTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private static final String HELLO =
      "'model':'pony','messages':[{'role':'user','content':'Hello'}]";

  @AutoClose private static InferenceClient inference;
  @AutoClose private static Tokenizer tokenizer;
  @AutoClose private static ModelChat pony;
  @AutoClose private static OpenAiServer server;
  private static HttpServer model;
  private static ExecutorService threads;
  private static volatile HttpHandler script;
  private static volatile JsonNode sent;

  @BeforeAll
  static void start(@TempDir Path folder) throws IOException {
    InetSocketAddress loopback = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    model = HttpServer.create(loopback, 0);
    threads = Executors.newCachedThreadPool();
    model.setExecutor(threads);
    model.createContext(
        "/",
        exchange -> {
          try (exchange) {
            sent = JSON.readTree(exchange.getRequestBody());
            exchange.getResponseHeaders().add("Content-Type", "text/event-stream");
            script.handle(exchange);
          }
        });
    model.start();
    inference = InferenceClient.create();
    tokenizer = Tokenizer.load(TinyModels.llama(folder));
    pony =
        ModelChat.builder(
                "pony",
                Endpoint.of("http://127.0.0.1:" + model.getAddress().getPort(), "m"),
                inference,
                tokenizer)
            .generation(GenerationParams.builder().maxOutputTokens(20).temperature(0.7).build())
            .breaker(100, Duration.ofSeconds(1))
            .build();
    Chat echo =
        StandInChat.of(
            said ->
                said.memory()
                    + "|"
                    + said.userName()
                    + "|"
                    + said.turns().stream().map(Turn::message).toList());
    server =
        OpenAiServer.start(
            OpenAiHandler.builder(ChatCatalog.of(pony, echo))
                .apiKey("sesame")
                .maxBodyBytes(2000)
                .build(),
            loopback,
            Duration.ZERO);
  }

  @AfterAll
  static void stop() {
    model.stop(0);
    threads.shutdownNow();
  }

  @BeforeEach
  void answerInTwoPieces() {
    script =
        exchange -> {
          exchange.sendResponseHeaders(200, 0);
          event(exchange, "{'choices':[{'text':'Hi,'}]}");
          event(
              exchange,
              "{'choices':[{'text':' friend','finish_reason':'length'}],'usage':{'prompt_tokens':1,'completion_tokens':2}}");
          event(exchange, "[DONE]");
        };
  }

  @Test
  void aWholeReplyHasItsTextFinishReasonAndUsage() throws Exception {
    JsonNode reply = JSON.readTree(post("{" + HELLO + "}").body());

    assertThat(reply.get("object").asText()).isEqualTo("chat.completion");
    assertThat(reply.at("/choices/0"))
        .isEqualTo(
            json(
                "{'index':0,'message':{'role':'assistant','content':'Hi, friend','refusal':null},'logprobs':null,'finish_reason':'length'}"));
    int prompt = sent.get("prompt").size();
    assertThat(reply.get("usage"))
        .isEqualTo(
            json(
                "{'prompt_tokens':%d,'completion_tokens':2,'total_tokens':%d}"
                    .formatted(prompt, prompt + 2)));
  }

  @Test
  void aStreamKeepsOneIdAndEndsWithItsUsage() throws Exception {
    List<String> events =
        events(post("{" + HELLO + ",'stream':true,'stream_options':{'include_usage':true}}"));
    JsonNode chunks = JSON.readTree(events.subList(0, events.size() - 1).toString());

    assertThat(events).last().isEqualTo("[DONE]");
    assertThat(Set.copyOf(chunks.findValuesAsText("id"))).hasSize(1);
    assertThat(chunks.at("/0/choices/0/delta/role").asText()).isEqualTo("assistant");
    assertThat(String.join("", chunks.findValuesAsText("content"))).isEqualTo("Hi, friend");
    assertThat(chunks.findValuesAsText("finish_reason")).containsOnlyOnce("length");
    assertThat(chunks.get(chunks.size() - 1).at("/usage/completion_tokens").asInt()).isEqualTo(2);
    assertThat(chunks.get(chunks.size() - 1).get("choices")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "'max_tokens':5 | max_tokens | 5",
        "'max_completion_tokens':6 | max_tokens | 6",
        "'max_completion_tokens':6,'max_tokens':9 | max_tokens | 6",
        "'max_tokens':99999999999 | max_tokens | 20",
        "'temperature':0 | temperature | 0.0",
        "'top_p':0.5 | temperature | 0.7",
        "'top_p':0.5 | top_p | 0.5",
        "'frequency_penalty':1 | frequency_penalty | 1.0",
        "'seed':42 | seed | 42",
        "'n':1,'tools':[],'logprobs':false,'stop':null,'response_format':{'type':'text'} | max_tokens | 20"
      })
  void settingsReachTheServerWithinTheModelsLimits(String settings, String field, String value)
      throws Exception {
    assertThat(post("{" + HELLO + "," + settings + "}").statusCode()).isEqualTo(200);
    assertThat(sent.get(field).asText()).isEqualTo(value);
  }

  @Test
  void aStopWordCutsOneReplyAndNotTheNext() throws Exception {
    assertThat(post("{" + HELLO + ",'stop':', fr'}").body())
        .contains("\"content\":\"Hi\"", "\"finish_reason\":\"stop\"");
    assertThat(post("{" + HELLO + "}").body()).contains("Hi, friend");
  }

  @Test
  void acceptsPartsDeveloperMessagesAndEmptyContent() throws Exception {
    String body =
        post("""
        {'model':'stand-in','messages':[{'role':'developer','content':'Be kind.'},{'role':'system','content':[{'type':'text','text':'Be brief.'}]},
        {'role':'assistant','content':null,'tool_calls':[]},{'role':'user','name':'Zoë','content':[{'type':'text','text':'a'},{'type':'text','text':'b'}]}]}
        """)
            .body();

    assertThat(JSON.readTree(body).at("/choices/0/message/content").asText())
        .isEqualTo("Be kind.\n\nBe brief.|Zoë|[, a\nb]");
    assertThat(body).doesNotContain("usage");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "{@,'tools':[{'type':'function'}]} | 400 | does not support tools",
        "{@,'n':2} | 400 | does not support n, except as 1",
        "{@,'response_format':{'type':'json_object'}} | 400 | response_format",
        "{@,'temprature':1} | 400 | does not support temprature",
        "{@,'temperature':2.5} | 400 | at most 2",
        "{@,'temperature':'1'} | 400 | temperature must be a number",
        "{@,'top_p':0} | 400 | top_p is 0.0",
        "{@,'max_tokens':0} | 400 | max_tokens must be at least 1",
        "{@,'max_tokens':1.5} | 400 | a whole number",
        "{@,'stop':['']} | 400 | stop must be",
        "{@,'stream':'yes'} | 400 | true or false",
        "{@,'deadline':0} | 400 | deadline must be",
        "{@,'model':'pony'} | 400 | Duplicate field",
        "{@} {} | 400 | not JSON",
        "[] | 400 | a JSON object",
        "`` | 400 | a JSON object",
        "{'model':'pony','messages':[]} | 400 | at least one message",
        "{'model':'pony','messages':[{'role':'user','content':[{'type':'image_url'}]}]} | 400 | image_url",
        "{'model':'pony','messages':[{'role':'tool','content':''}]} | 400 | does not support tools",
        "{'model':'stand-in','messages':[{'role':'user'}],'temperature':1} | 400 | takes no settings",
        "{'model':'horse','messages':[{'role':'user'}]} | 404 | named horse"
      })
  void refusesWhatItCannotDoAndSaysWhat(String body, int status, String cause) throws Exception {
    HttpResponse<String> response = post(body.replace("@", HELLO));

    assertThat(response.statusCode()).isEqualTo(status);
    assertThat(JSON.readTree(response.body()).at("/error/message").asText()).contains(cause);
  }

  @Test
  void limitsSizeAndDepthAndNeedsItsKey() throws Exception {
    assertThat(post("{" + HELLO + " ".repeat(2000) + "}").statusCode()).isEqualTo(413);
    assertThat(post("[".repeat(1000)).statusCode()).isEqualTo(400);
    assertThat(send(request("/models").setHeader("Authorization", "Bearer sesam")).statusCode())
        .isEqualTo(401);
    assertThat(JSON.readTree(send(request("/models")).body()).findValuesAsText("id"))
        .containsExactly("pony", "stand-in");
    assertThat(send(request("/chat/completions")).statusCode()).isEqualTo(405);
    assertThat(send(request("/embeddings")).statusCode()).isEqualTo(404);
  }

  @Test
  void aFailureBeforeTheFirstPieceHasAStatusAndOneAfterItIsAnErrorEvent() throws Exception {
    script = exchange -> exchange.sendResponseHeaders(500, -1);
    HttpResponse<String> early = post("{" + HELLO + ",'stream':true}");
    assertThat(early.statusCode()).isEqualTo(502);
    assertThat(early.body()).doesNotContain("127.0.0.1");

    script =
        exchange -> {
          exchange.sendResponseHeaders(200, 0);
          event(exchange, "{'choices':[{'text':'Hi,'}]}");
        };
    assertThat(events(post("{" + HELLO + ",'stream':true}")))
        .hasSize(2)
        .last()
        .asString()
        .startsWith("{\"error\"");
  }

  @Test
  void aMissedDeadlineIsNotToBeRetried() throws Exception {
    generateUntilCancelled();

    HttpResponse<String> response = post("{" + HELLO + ",'deadline':0.05}");

    assertThat(response.statusCode()).isEqualTo(504);
    assertThat(response.headers().firstValue("x-should-retry")).contains("false");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aClientThatLeavesCancelsItsGenerationEvenWhileNothingIsSentToIt(boolean stream)
      throws Exception {
    CountDownLatch cancelled = generateUntilCancelled();
    String body = json("{" + HELLO + ",'stream':" + stream + "}").toString();
    sent = null;
    try (Socket client = new Socket(InetAddress.getLoopbackAddress(), server.url().getPort())) {
      client
          .getOutputStream()
          .write(
              ("POST /v1/chat/completions HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer sesame\r\nContent-Length: "
                      + body.length()
                      + "\r\n\r\n"
                      + body)
                  .getBytes(UTF_8));
      Awaitility.await().until(() -> sent != null);
      assertThat(cancelled.await(300, TimeUnit.MILLISECONDS))
          .as("cancelled while its client waits")
          .isFalse();
    }

    assertThat(cancelled.await(8, TimeUnit.SECONDS))
        .as("cancelled before the deadline of 12 s")
        .isTrue();
  }

  /** The model sends only comments, until its connection is closed. */
  private static CountDownLatch generateUntilCancelled() {
    CountDownLatch cancelled = new CountDownLatch(1);
    script =
        exchange -> {
          try {
            exchange.sendResponseHeaders(200, 0);
            while (!Thread.currentThread().isInterrupted()) {
              exchange.getResponseBody().write(":\n\n".getBytes(UTF_8));
              exchange.getResponseBody().flush();
              LockSupport.parkNanos(10_000_000);
            }
          } finally {
            cancelled.countDown();
          }
        };
    return cancelled;
  }

  private static void event(HttpExchange exchange, String data) throws IOException {
    exchange.getResponseBody().write(("data: " + data.replace('\'', '"') + "\n\n").getBytes(UTF_8));
    exchange.getResponseBody().flush();
  }

  private static List<String> events(HttpResponse<String> response) {
    assertThat(response.headers().firstValue("Content-Type")).contains("text/event-stream");
    return Stream.of(response.body().split("\n\n"))
        .map(event -> event.substring("data: ".length()))
        .toList();
  }

  private static JsonNode json(String text) throws IOException {
    return JSON.readTree(text.replace('\'', '"'));
  }

  private static HttpResponse<String> post(String body) throws Exception {
    return send(
        request("/chat/completions")
            .POST(HttpRequest.BodyPublishers.ofString(body.replace('\'', '"'))));
  }

  private static HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create(server.url() + path))
        .header("Authorization", "Bearer sesame");
  }

  private static HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
    return CLIENT.send(request.build(), HttpResponse.BodyHandlers.ofString());
  }
}
