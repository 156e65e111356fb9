package dev.modelberth.inference;

import static dev.modelberth.inference.StandInServer.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.modelberth.inference.Completion.Candidate;
import dev.modelberth.inference.InferenceException.Reason;
import dev.modelberth.inference.StandInServer.Exchange;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Against a stand-in that sends vLLM's and KServe's shapes. The real llama-server is tested in
 * core.
 */
class InferenceClientTest {
  private static final CompletionRequest REQUEST =
      CompletionRequest.builder(Input.text("Hi")).build();

  @AutoClose
  private final InferenceClient client = InferenceClient.create(name -> Optional.of("hunter2"));

  @Test
  void leavesNoParameterToVllmAndReadsItsCandidates() throws Exception {
    String reply =
        """
        {"choices":[
          {"index":1,"text":"b","finish_reason":"length","logprobs":{"text_offset":[0],"token_logprobs":[-4.0],"tokens":["b"],"top_logprobs":[{"b":-4.0}]}},
          {"index":0,"text":"a","finish_reason":"stop","stop_reason":2,"logprobs":{"token_logprobs":[null,-1.0,-2.0]}}],
         "usage":{"prompt_tokens":3,"completion_tokens":5,"prompt_tokens_details":null}}""";
    try (var server = new StandInServer(x -> x.reply(200, reply))) {
      Completion completion =
          client.complete(
              server.endpoint(Dialect.VLLM),
              CompletionRequest.builder(Input.tokens(new int[] {1, 2, 3}))
                  .generation(GenerationParams.builder().bestOf(2).build())
                  .stopTokenIds(List.of(2))
                  .logProbabilities(true)
                  .build());

      JsonNode expected =
          new ObjectMapper()
              .readTree(
                  """
              {"model":"model","prompt":[1,2,3],"max_tokens":64,"n":2,"stream":false,"logprobs":1,
               "temperature":1.0,"top_p":1.0,"top_k":40,"min_p":0.0,"presence_penalty":0.0,
               "frequency_penalty":0.0,"repetition_penalty":1.0,"stop":["\\n"],"stop_token_ids":[2],
               "skip_special_tokens":true}""");
      assertThat(server.requests().get(0).json()).isEqualTo(expected);
      assertThat(completion.candidates())
          .containsExactly(
              new Candidate("a", "stop", OptionalDouble.of(-1.5)),
              new Candidate("b", "length", OptionalDouble.of(-4)));
      assertThat(completion.outputTokens()).hasValue(5);
      assertThat(completion.cachedTokens()).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "400 | {\"error\":{\"message\":\"too long\",\"code\":400}}       | REJECTED     | answered 400: too long.",
        "404 | {\"object\":\"error\",\"message\":\"no model\"}           | REJECTED     | answered 404: no model.",
        "500 | {\"error\":{\"code\":\"500\",\"message\":\"a\\u001b\\nb\"}} | SERVER_ERROR | answered 500: a b.",
        "503 | {\"error\":\"not ready\"}                                 | OVERLOADED   | answered 503: not ready.",
        "502 | <html><h1>Bad Gateway</h1></html>                         | SERVER_ERROR | answered 502: Bad Gateway.",
        "401 | {\"detail\":\"hunter2 is wrong\"}                         | UNAUTHORIZED | answered 401: [secret] is wrong.",
        "200 | {\"object\":\"error\",\"message\":\"late\"}               | SERVER_ERROR | with an error: late.",
        "200 | {\"choices\":[{\"finish_reason\":\"abort\"}]}             | SERVER_ERROR | abort",
        "200 | {\"choices\":[]}                                          | MALFORMED    | no completion",
        "200 | {\"choices\":[{}]}                                        | MALFORMED    | no completion",
        "200 | {\"choices\":[{\"text\":\"a                               | MALFORMED    | bad JSON",
        "200 | <html>                                                    | MALFORMED    | bad JSON",
        "200 | ''                                                        | MALFORMED    | no JSON object",
      })
  void namesTheCauseOfEachShapeOfError(int status, String body, Reason reason, String words)
      throws Exception {
    try (var server = new StandInServer(x -> x.reply(status, body))) {
      Endpoint endpoint = server.endpoint().toBuilder().credential("KEY").build();
      InferenceException e =
          catchThrowableOfType(InferenceException.class, () -> client.complete(endpoint, REQUEST));

      assertThat(e.reason()).isEqualTo(reason);
      assertThat(e).hasMessageStartingWith(server.url()).hasMessageContaining(words);
    }
  }

  /** A is a piece of text, and Z one with a finish reason. KServe gives every piece one. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "data: A\\n\\ndata: Z\\n\\n                           | az",
        "data:A\\r\\rdata:Z\\r\\rdata:[DONE]                  | az",
        "data: Z\\n\\ndata: Z\\n\\ndata: [DONE]\\n\\n         | zz",
        "id: 1\\nevent: message\\ndata:\\ndata: Z\\n\\n       | z",
        "data: A\\ndata: Z\\ndata: [DONE]\\n                  | MALFORMED",
        "data: A\\n\\n                                        | DISCONNECTED",
        "data: Z\\n\\ndata: Z\\n\\n                           | DISCONNECTED",
        "data: A\\n\\ndata: {\"cho                            | DISCONNECTED",
        "data: A\\n\\ndata: {\"cho\\n\\n                      | MALFORMED",
        "data: [DONE]\\n\\n                                   | MALFORMED",
        "data: A\\n\\nevent: error\\ndata: gone\\n\\n         | SERVER_ERROR",
        "data: A\\n\\nerror: {\"message\":\"gone\"}\\n\\n     | SERVER_ERROR",
      })
  void tellsAWholeStreamFromOneThatJustStops(String events, String outcome) throws Exception {
    String body =
        events
            .translateEscapes()
            .replace("A", text("a"))
            .replace("Z", text("z").replace("null", "\"stop\""));
    try (var server = new StandInServer(x -> x.openStream().chunk(body).endStream())) {
      List<String> pieces = new ArrayList<>();
      InferenceException e =
          catchThrowableOfType(
              InferenceException.class,
              () -> client.stream(server.endpoint(), REQUEST, pieces::add));

      assertThat(e == null ? String.join("", pieces) : e.reason().name()).isEqualTo(outcome);
    }
  }

  @Test
  void aConsumerThatThrowsEndsItsStream() throws Exception {
    try (var server = new StandInServer(x -> x.openStream().event(text("a")).hang())) {
      assertThatIllegalStateException()
          .isThrownBy(
              () ->
                  client.stream(
                      server.endpoint(),
                      REQUEST,
                      piece -> {
                        throw new IllegalStateException(piece);
                      }))
          .withMessage("a");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anInterruptOrCloseEndsACallThatIsWaiting(boolean interrupt) throws Exception {
    try (var server = new StandInServer(Exchange::hang)) {
      FutureTask<InferenceException> call =
          new FutureTask<>(
              () ->
                  catchThrowableOfType(
                      InferenceException.class, () -> client.complete(server.endpoint(), REQUEST)));
      Thread caller = new Thread(call);
      caller.start();
      await().until(() -> server.requests().size() == 1);
      (interrupt ? (Runnable) caller::interrupt : (Runnable) client::close).run();
      await().until(call::isDone);

      assertThat(call.get().reason()).isEqualTo(Reason.CANCELLED);
    }
  }

  @Test
  void closeEndsAStreamThatHasBegun() throws Exception {
    try (var server = new StandInServer(x -> x.openStream().event(text("a")).hang())) {
      CompletionRequest patient =
          CompletionRequest.builder(Input.text("Hi")).timeout(Duration.ofHours(1)).build();
      FutureTask<InferenceException> call =
          new FutureTask<>(
              () ->
                  catchThrowableOfType(
                      InferenceException.class,
                      () -> client.stream(server.endpoint(), patient, unused -> client.close())));
      new Thread(call).start();
      await().until(call::isDone);

      assertThat(call.get().reason()).isEqualTo(Reason.CANCELLED);
    }
  }

  @Test
  void listsModelsWithTheirDialectAndContext() throws Exception {
    String listing = "{\"data\":[{\"id\":\"m\",\"owned_by\":\"vllm\",\"max_model_len\":4096}]}";
    try (var server = new StandInServer(x -> x.reply(200, listing))) {
      assertThat(client.models(server.endpoint(), Duration.ofSeconds(30)))
          .containsExactly(new ServedModel("m", Dialect.VLLM, OptionalInt.of(4096)));
    }
  }
}
