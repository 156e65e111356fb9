package dev.modelberth.stress;

import static dev.modelberth.inference.StandInServer.delta;
import static dev.modelberth.inference.StandInServer.text;
import static dev.modelberth.inference.StandInServer.usage;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import dev.modelberth.inference.CompletionRequest;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.inference.Input;
import dev.modelberth.inference.StandInServer;
import dev.modelberth.inference.StandInServer.Exchange;
import dev.modelberth.inference.StandInServer.Script;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bugs that users reported against other load generators. Each comment names the report. */
class ReportedBugsTest {
  // vllm-project/vllm#51172
  @Test
  void aStreamMayBeCutBetweenAnyTwoBytes() throws Exception {
    String events =
        "data: " + text("a b") + "\n\ndata: " + text("  c") + "\r\n\r\ndata: [DONE]\n\n";
    Script byteByByte =
        x -> {
          x.openStream();
          for (String character : events.split("", -1)) {
            x.chunk(character);
          }
        };
    try (var server = new StandInServer(byteByByte);
        var client = InferenceClient.create()) {
      CompletionRequest request = CompletionRequest.builder(Input.text("x")).build();
      assertThat(client.stream(server.endpoint(), request, unused -> {}).text())
          .isEqualTo("a b  c");
    }
  }

  // modelscope/evalscope#1638
  @Test
  void halfAnEventIsNeverParsedAmong256Streams() throws Exception {
    CountDownLatch allHalfSent = new CountDownLatch(256);
    String event = "data: " + text("word") + "\n\n";
    StressResult result =
        run(
            streams().concurrency(256).requests(1024),
            x -> {
              x.openStream().chunk(event.substring(0, 20));
              allHalfSent.countDown();
              allHalfSent.await();
              x.chunk(event.substring(20)).done();
            });

    assertThat(result.failures()).isEmpty();
    assertThat(result.ttft().count()).isEqualTo(1024);
  }

  // sgl-project/sglang#37986
  @Test
  void aCommentIsNeitherJsonNorAToken() throws Exception {
    StressResult result =
        run(
            streams(),
            x -> x.openStream().chunk(":\n\n: ping\n\n").after(100).event(text("a")).done());

    assertThat(result.ttft().min()).isGreaterThanOrEqualTo(Duration.ofMillis(100));
  }

  // ROCm/ATOM#1710
  @Test
  void theFirstTokenIsTheFirstTextAndNotTheRole() throws Exception {
    StressResult result =
        run(
            chat(),
            x ->
                x.openStream()
                    .event(delta("\"role\":\"assistant\",\"content\":null"))
                    .event(delta("\"content\":\"\""))
                    .after(100)
                    .event(delta("\"content\":\"a\""))
                    .done());

    assertThat(result.ttft().min()).isGreaterThanOrEqualTo(Duration.ofMillis(100));
  }

  // vllm-project/guidellm#737
  @ParameterizedTest
  @ValueSource(strings = {"reasoning", "reasoning_content"})
  void reasoningIsAFirstToken(String key) throws Exception {
    StressResult result =
        run(
            chat(),
            x ->
                x.openStream()
                    .event(delta("\"" + key + "\":\"hm\""))
                    .after(400)
                    .event(delta("\"content\":\"a\""))
                    .done());

    assertThat(result.latency().min().minus(result.ttft().min()))
        .isGreaterThan(Duration.ofMillis(100));
  }

  // vllm-project/guidellm#315
  @Test
  void aClosingDeltaNeedsNoContent() throws Exception {
    StressResult result =
        run(chat(), x -> x.openStream().event(delta("\"content\":\"a\"")).event(delta("")).done());

    assertThat(result.verdict().passed()).isTrue();
  }

  // triton-inference-server/server#8082
  @Test
  void usageMayComeWithNoChoices() throws Exception {
    StressResult result =
        run(streams(), x -> x.openStream().event(text("a")).event(usage(7)).done());

    assertThat(result.tokenThroughput().orElseThrow() / result.throughput())
        .isCloseTo(7, within(1e-9));
  }

  // vllm-project/vllm#57519
  @Test
  void anErrorAfterSomeTokensIsAFailureThoughDoneFollows() throws Exception {
    StressResult result =
        run(
            streams(),
            x ->
                x.openStream()
                    .event(text("a"))
                    .event("{\"error\":{\"message\":\"engine died\"}}")
                    .done());

    assertThat(result.verdict().toString()).startsWith("fail").contains("engine died");
    assertThat(result.latency().isEmpty()).isTrue();
    assertThat(result.ttft().isEmpty()).isTrue();
  }

  // kubernetes-sigs/inference-perf#713
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anErrorInsideA200IsAFailure(boolean stream) throws Exception {
    StressResult result =
        run(
            streams().stream(stream),
            x -> x.reply(200, "{\"error\":{\"message\":\"out of memory\"}}"));

    assertThat(result.failures())
        .extracting(Failure::cause)
        .containsExactly(Failure.Cause.SERVER_ERROR);
  }

  // vllm-project/guidellm#487. OkHttp's own queue would stop at five for one host.
  @Test
  void aConcurrencyOf128IsReallyReached() throws Exception {
    CountDownLatch all = new CountDownLatch(128);
    StressResult result =
        run(
            StressCheck.builder().concurrency(128).requests(128),
            x -> {
              all.countDown();
              all.await();
              x.complete();
            });

    assertThat(result.failed()).isZero();
    assertThat(result.peakConcurrency()).isEqualTo(128);
  }

  // vllm-project/vllm#54227
  @Test
  void noTwoPromptsOfAProfileShareALongPrefixAndCacheHitsAreReported() throws Exception {
    String cached =
        """
        {"choices":[{"text":"a"}],"usage":{"prompt_tokens":100,"prompt_tokens_details":{"cached_tokens":75}}}""";
    try (var server = new StandInServer(x -> x.reply(200, cached))) {
      StressCheck check = StressCheck.builder().seed(1).warmUp(5).build();
      ProfileResult profile =
          Profile.builder()
              .check(check)
              .concurrency(1, 2, 4)
              .requests(20)
              .build()
              .run(server.endpoint());
      List<String> prompts =
          server.requests().stream().map(x -> x.json().path("prompt").asText()).toList();

      assertThat(prompts)
          .hasSize(65)
          .extracting(prompt -> prompt.substring(0, 20))
          .doesNotHaveDuplicates();
      assertThat(profile.warnings())
          .anyMatch(warning -> warning.contains("75% of the input tokens"));
      assertThat(check.run(server.endpoint()).cachedShare()).hasValue(0.75);
      assertThat(server.requests().get(65).body)
          .as("the same seed again")
          .isEqualTo(server.requests().get(0).body);
    }
  }

  // vllm-project/vllm#21981. OkHttp's own pool would keep five idle connections.
  @Test
  void warmConnectionsAreReusedSoNoHandshakeIsMeasured() throws Exception {
    CountDownLatch all = new CountDownLatch(64);
    StressResult result =
        run(
            streams().concurrency(64).warmUp(64).requests(256),
            x -> {
              all.countDown();
              all.await();
              x.openStream().event(text("a")).chunk("data: [DONE]\n\n").endStream();
            });

    assertThat(result.failed()).isZero();
    assertThat(result.connections()).isLessThan(16);
  }

  // vllm-project/vllm#42661
  @Test
  void timePerTokenDividesByTokensAndNotByEvents() throws Exception {
    StressResult counted =
        run(
            streams(),
            x ->
                x.openStream()
                    .event(text("a"))
                    .after(200)
                    .event(text("b"))
                    .event(usage(101))
                    .done());
    StressResult uncounted =
        run(streams(), x -> x.openStream().event(text("a")).event(text("b")).done());

    assertThat(counted.tpot().mean())
        .isPositive()
        .isLessThanOrEqualTo(counted.latency().mean().dividedBy(100));
    assertThat(uncounted.tpot().isEmpty()).isTrue();
    assertThat(uncounted.warnings())
        .anyMatch(warning -> warning.contains("did not count the tokens"));
  }

  // vllm-project/vllm-omni#1374. With retries off, OkHttp would write to the dead socket.
  @Test
  void anIdleConnectionThatTheServerClosedIsNoFailure() throws Exception {
    AtomicInteger closed = new AtomicInteger();
    try (var server =
        new StandInServer(
            x -> {
              x.complete();
              x.hangUp();
              closed.incrementAndGet();
            })) {
      StressResult result =
          StressCheck.builder()
              .requests(3)
              .prompts(
                  index -> {
                    await().until(() -> closed.get() == index);
                    return "a";
                  })
              .build()
              .run(server.endpoint());

      assertThat(result.failures()).isEmpty();
      assertThat(server.requests()).hasSize(3);
    }
  }

  // vllm-project/guidellm#93
  @Test
  void aShortRunCutsNoRequestOffAndTellsTheFullLoadFromTheDrain() throws Exception {
    Script slow = (Exchange x) -> x.after(300).complete();
    StressResult timed =
        run(StressCheck.builder().concurrency(8).duration(Duration.ofMillis(50)), slow);
    StressResult counted = run(StressCheck.builder().concurrency(8).requests(9), slow);

    assertThat(timed.latency().count()).isEqualTo(8);
    // Nine requests take two rounds, in the first of which the server does eight.
    assertThat(counted.steadyThroughput().orElseThrow() / counted.throughput()).isGreaterThan(1.2);
    assertThat(counted.warnings()).anyMatch(warning -> warning.contains("too short"));
  }

  private static StressCheck.Builder streams() {
    return StressCheck.builder().requests(1).stream(true);
  }

  private static StressCheck.Builder chat() {
    return streams().protocol(Protocol.chat());
  }

  static StressResult run(StressCheck.Builder check, Script script) throws Exception {
    try (var server = new StandInServer(script)) {
      return check.build().run(server.endpoint());
    }
  }
}
