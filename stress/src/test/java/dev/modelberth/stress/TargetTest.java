package dev.modelberth.stress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import dev.modelberth.stress.internal.statistics.Confidence;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TargetTest {
  private static final Confidence USUAL = new Confidence(0.95);

  /** Of 1, 2 ... 10 s, which take 55 s, NumPy's p90 is 9.1 and its p75 is 7.75. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "p90=9.11s | pass: p90 latency is 9.1 s, which meets the target of 9.11 s.",
        "p90=9090ms | fail: p90 latency is 9.1 s, which misses the target of 9.09 s.",
        "p75=7.75s | pass: p75 latency is 7.75 s, which meets the target of 7.75 s.",
        "p100=9s | fail: p100 latency is 10 s, which misses the target of 9 s.",
        "mean=5s | fail: Mean latency is 5.5 s, which misses the target of 5 s.",
        "throughput=0.18 | pass: Throughput is 0.182 requests/s, which meets the target of 0.18 requests/s.",
        "throughput=1 | fail: Throughput is 0.182 requests/s, which misses the target of 1 requests/s.",
        "goodput=0.1 | fail: Goodput is 0.0909 requests/s, which misses the target of 0.1 requests/s.",
        "tokens=1 | inconclusive: Token throughput has no value: the server did not count tokens.",
        "failures=1% | pass: The share of failures is 0%, which meets the target of 1%.",
      })
  void isJudgedOnTheEstimateWithAReason(String target, String verdict) {
    StressCheck.Builder check = requiring(target).goodWithin(Metric.LATENCY, Duration.ofSeconds(5));

    assertThat(Samples.result(check, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10).verdict()).hasToString(verdict);
  }

  @ParameterizedTest
  @CsvSource({
    "p90=2s, 10, true",
    "p90=2s, 9, false",
    "mean=1000s, 99, false",
    "failures=10%, 9, true",
    "failures=0, 99, false"
  })
  void oneFastFailureIsInfinitelySlow(String target, int successes, boolean passes) {
    double[] seconds = DoubleStream.concat(DoubleStream.of(-0.001), ones(successes)).toArray();

    assertThat(Samples.result(requiring(target), seconds).verdict().outcome())
        .isEqualTo(passes ? Verdict.Outcome.PASS : Verdict.Outcome.FAIL);
  }

  /** 59 and 299 are Wilks's sample sizes for one-sided 95% tolerance limits. */
  @ParameterizedTest
  @CsvSource({"p95=2s, 59", "p99=2s, 299", "failures=1%, 299", "mean=2s, 30", "throughput=0.5, 30"})
  void aPassAtAConfidenceLevelTakesEnoughSamples(String target, int needed) {
    StressCheck.Builder check = requiring(target).confidence(0.95);

    assertThat(Samples.result(check, ones(needed).toArray()).verdict().passed()).isTrue();
    assertThat(Samples.result(check, ones(needed - 1).toArray()).verdict().toString())
        .startsWith("inconclusive")
        .contains("at least " + needed + " samples");
  }

  /** By the binomial table, the 42nd and the 59th of 100 samples bound their median at 95% each. */
  @ParameterizedTest
  @CsvSource({
    "p50=59s, PASS",
    "p50=58.9s, INCONCLUSIVE",
    "p50=42s, INCONCLUSIVE",
    "p50=41.9s, FAIL"
  })
  void aTargetBetweenTheBoundsIsInconclusive(String target, Verdict.Outcome outcome) {
    double[] seconds = IntStream.rangeClosed(1, 100).asDoubleStream().toArray();

    assertThat(Samples.result(requiring(target).confidence(0.95), seconds).verdict().outcome())
        .isEqualTo(outcome);
  }

  /** From SciPy: binom.ppf(0.95, n, q) + 1, beta.ppf and norm.ppf. */
  @Test
  void boundsMatchSciPy() {
    assertThat(USUAL.upperRank(1000, 0.9)).isEqualTo(916);
    assertThat(USUAL.upperRank(10_000_000, 0.99)).isEqualTo(9900518);
    assertThat(USUAL.upperShare(3, 200)).isCloseTo(0.03830970849856934, within(1e-12));
    assertThat(USUAL.lowerShare(3, 200)).isCloseTo(0.00410061333506991, within(1e-12));
    assertThat(USUAL.standardErrors()).isCloseTo(1.6448536269514722, within(1e-12));
  }

  @Test
  void theUpperBoundCoversTheTruePercentileOfAHeavyTail() {
    Random random = new Random(1);
    // A Pareto distribution with no mean, whose p90 is 10.
    long covered =
        IntStream.range(0, 1000)
            .mapToObj(
                unused -> Latencies.ofSeconds(random.doubles(100).map(u -> 1 / (1 - u)).toArray()))
            .filter(times -> times.interval(Percentile.P90).upper().orElseThrow().toSeconds() >= 10)
            .count();

    assertThat(covered).isBetween(950L, 995L);
  }

  @ParameterizedTest
  @CsvSource({
    "P90 <= 3 s, p90=3s",
    "ttft_p99.9=250ms, ttft.p99.9=0.25s",
    "latency.mean=2m, mean=120s",
    "tokens>=5/s, tokens=5",
    "failures=1%, failures=0.01"
  })
  void readsWhatPeopleTypeAndWhatItWrites(String typed, String written) {
    assertThat(Target.parse(typed)).hasToString(written).isEqualTo(Target.parse(written));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "p90",
        "p90=3",
        "p0=1s",
        "p90=0s",
        "p90>=1s",
        "throughput<=1",
        "failures=5",
        "speed=1"
      })
  void refusesWhatIsNoTarget(String text) {
    assertThatIllegalArgumentException().isThrownBy(() -> Target.parse(text));
  }

  @Test
  void verdictsCompareAndCombine() {
    Verdict close = Verdict.atLeast(0.79999, 0.8);

    assertThat(close).hasToString("fail: 0.79999 is below the minimum of 0.8.");
    assertThat(Verdict.atMost(0.8, 0.8).passed()).isTrue();
    assertThat(Verdict.atLeast(Double.NaN, 0).outcome()).isEqualTo(Verdict.Outcome.INCONCLUSIVE);
    assertThat(Verdict.allOf(List.of(Verdict.pass("a"), close, Verdict.inconclusive("b"))))
        .isEqualTo(close);
  }

  private static StressCheck.Builder requiring(String target) {
    return StressCheck.builder().require(Target.parse(target));
  }

  private static DoubleStream ones(int count) {
    return DoubleStream.generate(() -> 1).limit(count);
  }
}
