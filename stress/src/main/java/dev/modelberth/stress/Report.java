package dev.modelberth.stress;

import dev.modelberth.stress.internal.report.HtmlLayout;
import dev.modelberth.stress.internal.report.ProfileReport;
import dev.modelberth.stress.internal.report.ReportContent;
import dev.modelberth.stress.internal.report.StressReport;
import dev.modelberth.stress.internal.report.TextLayout;
import java.util.Optional;

/** A result laid out for people: as text for a terminal, or as a web page. */
public final class Report {
  private final ReportContent content;

  private Report(ReportContent content) {
    this.content = content;
  }

  public static Report of(StressResult result) {
    Optional<StressReport.LatencyLimit> limit =
        result.targets().keySet().stream()
            .filter(target -> target.isOn(Metric.LATENCY))
            .findFirst()
            .map(target -> new StressReport.LatencyLimit(target.statistic(), target.limit));
    return new Report(StressReport.content(result, result.figures, limit));
  }

  public static Report of(ProfileResult result) {
    return new Report(ProfileReport.content(result, result.trace));
  }

  /** Plain lines, each ending in a newline. A verdict comes last. */
  public String text() {
    return TextLayout.of(content);
  }

  /**
   * One HTML document, to be saved as UTF-8. It has no script and loads nothing. Its charts are the
   * latency distribution, a timeline, and throughput against latency with the target marked.
   */
  public String html() {
    return HtmlLayout.of(content);
  }
}
