package dev.modelberth.stress;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReportTest {
  private final StressCheck.Builder check =
      StressCheck.builder().require(Percentile.P50, Duration.ofSeconds(4));

  @Test
  void aPageDrawsThreeChartsWithTheTargetAndLoadsNothing() {
    String html = Report.of(Samples.result(check, 1, 2, 3, -1, 2)).html();

    assertThat(html.split("<svg", -1)).hasSize(4);
    assertThat(html).contains("p50 target 4 s").doesNotContain("src=", "href=", "url(", "@import");
  }

  @Test
  void whatAServerOrAUserWroteStaysTextInAPage() {
    assertThat(Report.of(Samples.result(check, 1, -1)).html())
        .contains("&lt;script&gt;late", "&lt;b&gt;&quot;model")
        .doesNotContain("<script", "<b>\"model");
  }

  @Test
  void anySetOfSamplesCanBeDrawn() {
    for (double[] seconds :
        List.of(
            new double[0],
            new double[] {1},
            new double[] {-1},
            new double[] {2, 2},
            new double[] {1e-6, 1e4})) {
      Report report = Report.of(Samples.result(check, seconds));

      assertThat(report.html() + report.text()).contains("<svg").doesNotContain("NaN", "Infinity");
    }
  }

  @Test
  void theTableListsTheLadderAndEndsWithTheVerdict() {
    assertThat(Report.of(Samples.result(check, 1, 2, 3, 4, 5)).text())
        .containsPattern("(?m)^p50 +3 s +1 s to 5 s$")
        .containsPattern("(?m)^p90 +4.6 s +3 s to \\?$")
        .endsWith("pass: p50 latency is 3 s, which meets the target of 4 s.\n");
  }
}
