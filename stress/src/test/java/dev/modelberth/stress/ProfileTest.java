package dev.modelberth.stress;

import static dev.modelberth.inference.StandInServer.COMPLETION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.modelberth.inference.StandInServer;
import dev.modelberth.inference.StandInServer.Exchange;
import dev.modelberth.stress.ProfileResult.Step;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class ProfileTest {
  @Test
  void interpolatesConcurrencyInsideTheMeasuredRangeOnly() {
    ProfileResult result = ProfileResult.of(List.of(step(5, 4), step(1, 2)), Duration.ofSeconds(3));

    assertThat(result.throughputAtTarget()).hasValueCloseTo(3 / 3.0, within(1e-12));
    assertThat(result.throughputAt(Duration.ofSeconds(2))).hasValue(0.5);
    assertThat(result.throughputAt(Duration.ofSeconds(4))).hasValue(1.25);
    assertThat(result.throughputAt(Duration.ofMillis(1999))).isEmpty();
    assertThat(result.throughputAt(Duration.ofMillis(4001))).isEmpty();
  }

  @Test
  void aStepWithFailuresIsOutsideTheMeasuredRange() {
    Step clean = step(5, 4);
    Step failing =
        new Step(
            5, 1, clean.latencyMean(), clean.latencyP50(), clean.latencyP90(), 1, Optional.empty());

    assertThat(
            ProfileResult.of(List.of(step(1, 2), failing), Duration.ofSeconds(3))
                .throughputAtTarget())
        .isEmpty();
  }

  @Test
  void countsAllStepsInItsProgressAndSurvivesStorage() throws Exception {
    try (var server = new StandInServer(Exchange::complete)) {
      List<Progress> seen = new ArrayList<>();
      ProfileResult result =
          Profile.builder().requests(8).progress(seen::add).build().run(server.endpoint());

      assertThat(result.steps()).extracting(Step::concurrency).containsExactly(1, 3, 5, 6, 8, 10);
      assertThat(seen).extracting(Progress::done).isSorted().endsWith(48L);
      assertThat(result.warnings()).contains("At 10: 8 requests can't reach a concurrency of 10.");
      assertThat(ProfileResult.parse(result.toJson()).steps()).isEqualTo(result.steps());
      assertThat(Report.of(ProfileResult.parse(result.toJson())).html())
          .isEqualTo(Report.of(result).html())
          .contains("Throughput against latency", "Latency distribution", "Timeline")
          .doesNotContain("NaN");
    }
  }

  @Test
  void aSearchFindsHowManyRequestsAServerTakesAtOnce() throws Exception {
    AtomicInteger inFlight = new AtomicInteger();
    StandInServer.Script elevenSlots =
        x -> {
          boolean room = inFlight.incrementAndGet() <= 11;
          x.after(150);
          inFlight.decrementAndGet();
          x.reply(room ? 200 : 429, COMPLETION);
        };
    try (var server = new StandInServer(elevenSlots)) {
      ProfileResult result =
          Profile.builder().searchUpTo(1000).requests(1).build().run(server.endpoint());

      assertThat(result.highestPassing()).hasValue(11);
      assertThat(result.steps())
          .extracting(Step::concurrency)
          .containsExactly(1, 2, 4, 8, 10, 11, 12, 16);
    }
  }

  @Test
  void aSearchSaysWhenNothingPassesOrItsLimitDoes() throws Exception {
    try (var server = new StandInServer(Exchange::complete)) {
      Profile.Builder search = Profile.builder().searchUpTo(3).requests(1);
      assertThat(search.build().run(server.endpoint()).warnings())
          .anyMatch(warning -> warning.contains("limit of 3"));

      search.check(StressCheck.builder().require(Percentile.P90, Duration.ofNanos(1)).build());
      assertThat(search.build().run(server.endpoint()).highestPassing()).isEmpty();
    }
  }

  private static Step step(int concurrency, double mean) {
    return Step.of(concurrency, concurrency / mean, mean, mean, mean);
  }
}
