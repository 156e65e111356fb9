package dev.modelberth.stress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.modelberth.inference.Records;
import dev.modelberth.stress.internal.load.WarmUpPhase;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Recomputes the figures of published records from their raw numbers. */
class PublishedFiguresTest {
  private static final String LATENCY = "inference request in ([\\d.]+)s";

  @ParameterizedTest
  @ValueSource(strings = {"glm-moe-vllm", "mistral-12b-persona", "mistral-24b-titled"})
  void givesThePublishedPercentiles(String record) throws IOException {
    Latencies latencies = Latencies.ofSeconds(numbers(record, LATENCY));

    for (Percentile rung : Percentile.LADDER) {
      double published = numbers(record, "^" + (int) rung.rank() + "th percentile: (.+)")[0];
      assertThat(latencies.seconds(rung)).as("%s", rung).hasValueCloseTo(published, within(1e-9));
    }
    assertThat(latencies.meanSeconds())
        .hasValueCloseTo(numbers(record, "^mean time: (.+)")[0], within(1e-9));
  }

  @ParameterizedTest
  @ValueSource(strings = {"mistral-12b-persona", "mistral-24b-titled"})
  void givesThePublishedThroughputAtTheTarget(String record) throws IOException {
    double[] sizes = numbers(record, "'batch_size': (\\d+)");
    double[] means = numbers(record, "'latency_mean': ([\\d.]+)");
    List<ProfileResult.Step> steps = new ArrayList<>();
    for (int i = 0; i < sizes.length; i++) {
      steps.add(ProfileResult.Step.of((int) sizes[i], 0, means[i], 0, 0));
    }

    assertThat(ProfileResult.of(steps, Duration.ofMillis(3700)).throughputAtTarget())
        .hasValueCloseTo(numbers(record, "^throughput_3p7s: (.+)")[0], within(0.005));
  }

  @Test
  void warmingUpOutlastsColdRequestsThatComeAmongWarmOnes() throws IOException {
    double[] logged = numbers("glm-moe-vllm", LATENCY);
    WarmUpPhase phase =
        new WarmUpPhase(StressCheck.builder().warmUpUntilSettled(30).build().settings);
    int sent = 0;
    while (phase.admits(sent, 0)) {
      phase.record(Samples.success(0, logged[sent++]));
    }

    assertThat(sent).as("the eleventh is the last cold one").isEqualTo(16);
    assertThat(phase.result().settled()).isTrue();
  }

  private static double[] numbers(String record, String regex) throws IOException {
    return Records.find(record, regex).stream().mapToDouble(Double::parseDouble).toArray();
  }
}
