package dev.modelberth.stress;

import static dev.modelberth.inference.StandInServer.text;
import static dev.modelberth.inference.StandInServer.usage;
import static dev.modelberth.stress.Percentile.P50;
import static dev.modelberth.stress.Percentile.P90;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.inference.Input;
import dev.modelberth.inference.StandInServer;
import dev.modelberth.inference.StandInServer.Exchange;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StressCheckTest {
  private static final Duration GENEROUS = Duration.ofSeconds(30);

  @Test
  void sendsExactlyTheWarmUpAndTheRequestsAndReportsThemApart() throws Exception {
    try (var server =
        new StandInServer(x -> x.reply(x.number < 2 ? 500 : 200, StandInServer.COMPLETION))) {
      StressResult result =
          StressCheck.builder().warmUp(3).requests(7).build().run(server.endpoint());

      assertThat(server.requests())
          .hasSize(10)
          .allMatch(x -> x.line.startsWith("POST /v1/completions "));
      assertThat(result.requests()).isEqualTo(7);
      assertThat(result.latency().count()).isEqualTo(7);
      assertThat(result.warmUp().requests()).isEqualTo(3);
      assertThat(result.warmUp().failed()).isEqualTo(2);
      assertThat(result.verdict()).isEqualTo(Verdict.pass("7 of 7 requests succeeded."));
      assertThat(result.tokenThroughput().orElseThrow())
          .isCloseTo(4 * result.throughput(), within(1e-6));
    }
  }

  @Test
  void aFailureFailsACheckWithNoTargetButCountsAsSlowAgainstOne() throws Exception {
    try (var server =
        new StandInServer(x -> x.reply(x.number % 5 == 0 ? 503 : 200, StandInServer.COMPLETION))) {
      StressCheck check = StressCheck.builder().requests(20).build();
      Endpoint endpoint = server.endpoint();

      assertThat(check.run(endpoint).verdict().toString())
          .startsWith("fail: 4 of 20 requests failed.")
          .contains("503");
      assertThat(check.toBuilder().require(P50, GENEROUS).build().run(endpoint).verdict().passed())
          .isTrue();
      StressResult missed = check.toBuilder().require(P90, GENEROUS).build().run(endpoint);
      assertThat(missed.verdict().toString())
          .startsWith("fail: p90 latency")
          .contains("infinitely slow");
      assertThat(missed.latency().count()).isEqualTo(16);
      assertThat(missed.failures())
          .extracting(Failure::cause)
          .containsExactly(Failure.Cause.OVERLOADED);
    }
  }

  @Test
  void anUnreachableServerFailsWithNoFiguresEvenAtAConfidenceLevel() throws Exception {
    Endpoint gone;
    try (var server = new StandInServer(Exchange::complete)) {
      gone = server.endpoint();
    }
    StressResult result =
        StressCheck.builder().requests(1).require(P50, GENEROUS).confidence(0.95).build().run(gone);

    assertThat(result.verdict().toString()).startsWith("fail").contains("can't be reached");
    assertThat(result.toJson()).contains("\"p90\":null");
    assertThatThrownBy(() -> result.latency().p90()).isInstanceOf(NoSuchElementException.class);
    assertThat(StressResult.parse(result.toJson())).isEqualTo(result);
  }

  @Test
  void aRateDoesNotWaitForTheServer() throws Exception {
    CountDownLatch all = new CountDownLatch(20);
    try (var server =
        new StandInServer(
            x -> {
              all.countDown();
              all.await();
              x.complete();
            })) {
      StressResult result =
          StressCheck.builder()
              .rate(100)
              .duration(Duration.ofMillis(200))
              .build()
              .run(server.endpoint());

      assertThat(result.requests()).isEqualTo(20);
      assertThat(result.peakConcurrency()).isEqualTo(20);
      assertThat(result.latency().max()).isGreaterThanOrEqualTo(Duration.ofMillis(190));
    }
  }

  @Test
  void atARateAClientThatFallsBehindCountsItsOwnDelayAndSaysSo() throws Exception {
    try (var server = new StandInServer(Exchange::complete)) {
      CountDownLatch never = new CountDownLatch(1);
      StressResult result =
          StressCheck.builder()
              .rate(1000)
              .requests(10)
              .prompts(
                  index -> {
                    if (index == 1) {
                      await().pollDelay(Duration.ofMillis(300)).until(() -> never.getCount() == 1);
                    }
                    return "prompt " + index;
                  })
              .build()
              .run(server.endpoint());

      assertThat(result.latency().p50()).isGreaterThan(Duration.ofMillis(280));
      assertThat(result.warnings())
          .anyMatch(warning -> warning.contains("bottleneck") && warning.contains("late"));
    }
  }

  @Test
  void poissonGapsAreExponentialAndFollowTheSeed() throws Exception {
    try (var server = new StandInServer(Exchange::complete)) {
      List<Long> counts = new ArrayList<>();
      for (int seed : new int[] {1, 1, 2, 3}) {
        StressCheck check =
            StressCheck.builder()
                .poissonRate(2000)
                .duration(Duration.ofMillis(100))
                .seed(seed)
                .build();
        counts.add(check.run(server.endpoint()).requests());
      }
      // A Poisson count with a mean of 200 has a standard deviation of 14.
      assertThat(counts).allMatch(count -> Math.abs(count - 200) < 56);
      assertThat(counts.get(0)).isEqualTo(counts.get(1));
      assertThat(counts.stream().distinct()).hasSizeGreaterThan(1);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anInterruptCancelsWhatIsInFlightAndKeepsWhatWasMeasured(boolean atARate) throws Exception {
    try (var server =
        new StandInServer(
            x -> {
              if (x.number >= 3) {
                x.hang();
              }
              x.complete();
            })) {
      AtomicReference<Progress> progress = new AtomicReference<>(new Progress("", 0, 0, ""));
      StressCheck.Builder check =
          StressCheck.builder().requests(1000).timeout(Duration.ofHours(1)).progress(progress::set);
      AtomicReference<StressResult> result = new AtomicReference<>();
      AtomicBoolean stillInterrupted = new AtomicBoolean();
      Thread runner =
          new Thread(
              () -> {
                result.set(
                    (atARate ? check.rate(50) : check.concurrency(2))
                        .build()
                        .run(server.endpoint()));
                stillInterrupted.set(Thread.interrupted());
              });
      runner.start();
      await().until(() -> progress.get().done() == 3 && server.requests().size() >= 5);
      runner.interrupt();
      await().until(() -> !runner.isAlive());

      assertThat(result.get().interrupted()).isTrue();
      assertThat(result.get().verdict())
          .isEqualTo(Verdict.inconclusive("The check was interrupted after 3 requests."));
      assertThat(result.get().failed()).isZero();
      assertThat(stillInterrupted).isTrue();
      assertThat(Thread.getAllStackTraces().keySet())
          .noneMatch(t -> t.getName().startsWith("modelberth-stress"));
    }
  }

  @Test
  void aBrokenPromptFunctionEndsTheRunButABrokenListenerDoesNot() throws Exception {
    try (var server = new StandInServer(Exchange::complete)) {
      StressCheck.Builder check =
          StressCheck.builder()
              .concurrency(4)
              .progress(
                  unused -> {
                    throw new IllegalStateException("listener");
                  });
      assertThat(check.build().run(server.endpoint()).requests()).isEqualTo(30);

      check.prompts(
          index -> {
            if (index == 2) {
              throw new IllegalStateException("no prompt");
            }
            return "a";
          });
      assertThatIllegalStateException()
          .isThrownBy(() -> check.build().run(server.endpoint()))
          .withMessage("no prompt");
    }
  }

  @Test
  void sendsTheHostsIdsAndParametersWithItsKeyUnderThePrefix() throws Exception {
    String two = "{\"choices\":[{\"index\":0,\"text\":\"a\"},{\"index\":1,\"text\":\"b\"}]}";
    try (var server = new StandInServer(x -> x.reply(200, two))) {
      Endpoint endpoint =
          server.endpoint().toBuilder()
              .pathPrefix("openai")
              .header("X-Team", "a")
              .credential("KEY")
              .build();
      StressResult result =
          StressCheck.builder()
              .requests(2)
              .inputs(index -> Input.tokens(new int[] {index, 7}))
              .generation(GenerationParams.builder().bestOf(2).maxOutputTokens(9).build())
              .credentials(name -> Optional.of("secret-of-" + name))
              .build()
              .run(endpoint);

      Exchange second = server.requests().get(1);
      assertThat(second.line).startsWith("POST /openai/v1/completions ");
      assertThat(second.headers)
          .containsEntry("Authorization", "Bearer secret-of-KEY")
          .containsEntry("X-Team", "a");
      assertThat(second.body).contains("\"prompt\":[1,7]", "\"n\":2", "\"max_tokens\":9");
      assertThat(result.verdict().passed()).isTrue();
      assertThat(result.toJson()).doesNotContain("secret");
    }
  }

  @Test
  void predictPostsTheHostsBodyAndWantsPredictions() throws Exception {
    try (var server =
        new StandInServer(x -> x.reply(200, x.number == 0 ? "{\"predictions\":[1]}" : "{}"))) {
      StressResult result =
          StressCheck.builder()
              .requests(2)
              .prompts(index -> "p" + index)
              .protocol(Protocol.predict(prompt -> "{\"instances\":[\"" + prompt + "\"]}"))
              .build()
              .run(Endpoint.builder(server.url(), "a b").pathPrefix("/openai").build());

      assertThat(server.requests().get(0).line).startsWith("POST /v1/models/a%20b:predict ");
      assertThat(server.requests().get(0).body).isEqualTo("{\"instances\":[\"p0\"]}");
      assertThat(result.failures())
          .extracting(Failure::cause)
          .containsExactly(Failure.Cause.MALFORMED);
      assertThat(result.failed()).isEqualTo(1);
    }
  }

  @Test
  void goodputCountsOnlyRequestsWithinTheirLimit() throws Exception {
    try (var server = new StandInServer(x -> x.after(x.number == 0 ? 1100 : 0).complete())) {
      StressResult result =
          StressCheck.builder()
              .requests(4)
              .require(P50, Duration.ofSeconds(1))
              .build()
              .run(server.endpoint());

      assertThat(result.goodput().orElseThrow() / result.throughput())
          .isCloseTo(0.75, within(1e-9));
    }
  }

  @Test
  void aStreamedResultSurvivesStorageAndStaysSmall() throws Exception {
    try (var server =
        new StandInServer(
            x -> x.openStream().event(text("a")).event(text("b")).event(usage(2)).done())) {
      StressResult result =
          StressCheck.builder().requests(500).concurrency(4).warmUpUntilSettled(20).stream(true)
              .require(Target.parse("ttft.p99.9=30s"))
              .require(Target.failures(0.01))
              .confidence(0.9)
              .build()
              .run(server.endpoint());
      StressResult stored = StressResult.parse(result.toJson());

      assertThat(stored.toJson()).isEqualTo(result.toJson()).hasSizeLessThan(16_000);
      assertThat(stored.tpot()).isEqualTo(result.tpot());
      assertThat(stored.warmUp()).isEqualTo(result.warmUp());
      assertThat(stored.targets()).isEqualTo(result.targets());
      assertThatIllegalArgumentException()
          .isThrownBy(
              () -> StressResult.parse(result.toJson().replace("\"version\":1", "\"version\":2")))
          .withMessageContaining("stress result has version 2");
    }
  }

  @Test
  void namesEveryConflictAtOnce() {
    StressCheck.Builder check =
        StressCheck.builder()
            .requests(1)
            .duration(GENEROUS)
            .concurrency(2)
            .rate(3)
            .require(Target.parse("ttft.p50=1s"));

    assertThatIllegalArgumentException()
        .isThrownBy(check::build)
        .withMessageContainingAll(
            "concurrency or a rate", "requests or a duration", "first token needs streaming");
  }
}
