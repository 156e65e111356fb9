package dev.modelberth.stress;

import static dev.modelberth.inference.StandInServer.COMPLETION;
import static dev.modelberth.inference.StandInServer.text;
import static dev.modelberth.stress.ReportedBugsTest.run;
import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.inference.StandInServer;
import dev.modelberth.inference.StandInServer.Exchange;
import dev.modelberth.inference.internal.HttpClients;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okhttp3.Request;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * OkHttp's defaults that spoil a measurement. Its queue, its small pool and its dead sockets are in
 * {@link ReportedBugsTest}.
 */
class HttpPitfallsTest {
  @Test
  void nagleIsOffOnTheSocketThatCarriesARequest() throws Exception {
    AtomicBoolean noDelay = new AtomicBoolean();
    OkHttpClient client =
        HttpClients.builder()
            .addNetworkInterceptor(
                chain -> {
                  noDelay.set(chain.connection().socket().getTcpNoDelay());
                  return chain.proceed(chain.request());
                })
            .build();
    try (var server = new StandInServer(Exchange::complete)) {
      client.newCall(new Request.Builder().url(server.url()).build()).execute().close();
    } finally {
      HttpClients.close(client);
    }

    assertThat(noDelay).isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "408, Retry-After: 0",
    "503, Retry-After: 0",
    "421, X: y",
    "302, Location: /elsewhere",
    "307, Location: /elsewhere"
  })
  void noStatusMakesASecondRequest(int status, String header) throws Exception {
    try (var server =
        new StandInServer(x -> x.reply(x.number == 0 ? status : 200, COMPLETION, header))) {
      assertThat(one().build().run(server.endpoint()).failed()).isEqualTo(1);
      assertThat(server.requests()).hasSize(1);
    }
  }

  @Test
  void aRequestThatAReusedConnectionDropsIsNotSentAgain() throws Exception {
    try (var server =
        new StandInServer(
            x -> {
              if (x.number == 1) {
                x.hangUp();
              }
              x.complete();
            })) {
      StressResult result = one().requests(3).build().run(server.endpoint());

      assertThat(result.failures())
          .extracting(Failure::cause)
          .containsExactly(Failure.Cause.DISCONNECTED);
      assertThat(server.requests()).hasSize(3);
    }
  }

  @Test
  void aCloseThatCrossesTheNextRequestIsNoFailure() throws Exception {
    try (var server =
        new StandInServer(
            x -> {
              x.complete();
              x.after(100).hangUp();
            })) {
      assertThat(one().requests(4).build().run(server.endpoint()).failures()).isEmpty();
      assertThat(server.requests()).hasSize(4);
    }
  }

  @Test
  void llamaServersConnectionIsNotReusedAfterAStream() throws Exception {
    String head = "HTTP/1.1 200 OK\r\nServer: llama.cpp\r\nTransfer-Encoding: chunked\r\n\r\n";
    StressResult result =
        run(one().requests(3).stream(true), x -> x.raw(head).event(text("a")).done());

    assertThat(result.connections()).isEqualTo(3);
  }

  @Test
  void anHttp10ConnectionIsNotReusedEvenIfItsCloseIsLate() throws Exception {
    StressResult result =
        run(
            one().requests(3).timeout(Duration.ofSeconds(10)),
            x ->
                x.raw(
                        "HTTP/1.0 200 OK\r\nContent-Length: "
                            + COMPLETION.length()
                            + "\r\n\r\n"
                            + COMPLETION)
                    .hang());

    assertThat(result.failures()).isEmpty();
  }

  @Test
  void aSlowReplyMeetsNoHiddenTimeoutAndEachCallHasAConnectionToItself() {
    OkHttpClient client = HttpClients.builder().build();

    assertThat(client.readTimeoutMillis()).isZero();
    assertThat(client.writeTimeoutMillis()).isZero();
    assertThat(client.protocols()).containsExactly(Protocol.HTTP_1_1);
  }

  @Test
  void theTimeoutCoversAStreamThatKeepsTalking() throws Exception {
    StressResult result =
        run(
            one().stream(true).timeout(Duration.ofMillis(300)),
            x -> {
              x.openStream();
              while (true) {
                x.event(text("a")).after(10);
              }
            });

    assertThat(result.failures()).extracting(Failure::cause).containsExactly(Failure.Cause.TIMEOUT);
  }

  @Test
  void pingsDoNotHideAStall() throws Exception {
    StressResult result =
        run(
            one().stream(true).stallTimeout(Duration.ofMillis(200)),
            x -> {
              x.openStream().event(text("a"));
              while (true) {
                x.chunk(": ping\n\n").after(10);
              }
            });

    assertThat(result.verdict().reason()).contains("no text for 200 ms");
  }

  @Test
  void aStreamIsReadWhateverItsContentType() throws Exception {
    String events = "data: " + text("a") + "\n\ndata: [DONE]\n\n";

    assertThat(
            run(one().stream(true), x -> x.reply(200, events, "Content-Type: text/plain"))
                .ttft()
                .count())
        .isEqualTo(1);
  }

  @Test
  void threadsAreCappedShedLoadIsCountedAndNoThreadIsLeft() throws Exception {
    CountDownLatch shed = new CountDownLatch(1);
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    StressResult result =
        run(
            one()
                .requests(10)
                .rate(1000)
                .maxInFlight(4)
                .require(Percentile.P50, Duration.ofHours(1))
                .progress(
                    progress -> {
                      Thread.getAllStackTraces().keySet().stream()
                          .filter(t -> t.getName().startsWith("modelberth-stress"))
                          .forEach(threads::add);
                      if (progress.done() == 6) {
                        shed.countDown();
                      }
                    }),
            x -> {
              shed.await();
              x.complete();
            });

    assertThat(result.failures()).extracting(Failure::cause).containsExactly(Failure.Cause.UNSENT);
    assertThat(result.verdict().toString()).startsWith("fail").contains("6 of 10");
    assertThat(result.warnings())
        .anyMatch(warning -> warning.contains("limit of 4 requests in flight"));
    // Only platform threads have stack traces here, and no virtual thread can be pinned.
    assertThat(threads).hasSizeBetween(4, 5).noneMatch(Thread::isAlive);
  }

  @Test
  void noCompressionIsAskedFor() throws Exception {
    try (var server = new StandInServer(Exchange::complete)) {
      one().build().run(server.endpoint());

      assertThat(server.requests().get(0).headers).containsEntry("Accept-Encoding", "identity");
    }
  }

  @Test
  void aServerThatLingersAfterDoneAddsNothingToTheLatency() throws Exception {
    StressResult result =
        run(
            one().requests(5).stream(true),
            x -> x.openStream().event(text("a")).event("[DONE]").hang());

    assertThat(result.failures()).isEmpty();
    assertThat(result.latency().min())
        .as("closing the body drains for 100 ms")
        .isLessThan(Duration.ofMillis(100));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "false | '{\"choices\":[{\"text\":\"' | words          | 16,777,216",
        "true  | 'data: '                   | words          | 1,048,576",
        "true  | ':'                        | 'ping\\n\\n:'  | 16,777,216",
      })
  void anEndlessReplyIsCutOffAtAStatedLimit(
      boolean stream, String start, String filler, String limit) throws Exception {
    String block = filler.translateEscapes().repeat(10_000);
    StressResult result =
        run(
            one().stream(stream),
            x -> {
              x.openStream().chunk(start);
              while (true) {
                x.chunk(block);
              }
            });

    assertThat(result.failures())
        .extracting(Failure::cause)
        .containsExactly(Failure.Cause.TOO_LARGE);
    assertThat(result.verdict().reason()).contains(limit + " bytes");
  }

  private static StressCheck.Builder one() {
    return StressCheck.builder().requests(1);
  }
}
