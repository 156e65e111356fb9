package dev.modelberth.stress;

import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** A result laid out for people: as text for a terminal, or as a web page. */
public final class Report {
  /** A headline figure. The note says more, and may be empty. */
  record Fact(String label, String value, String note) {}

  /** A table whose first row is its header. */
  record Table(String title, List<List<String>> rows) {}

  /** What both layouts show. Only a page draws the charts. */
  record Content(
      String kind,
      String model,
      String subtitle,
      Optional<Verdict> verdict,
      List<Fact> facts,
      Table table,
      List<String> failures,
      List<String> warnings,
      Supplier<List<Chart>> charts) {}

  private final Content content;

  private Report(Content content) {
    this.content = content;
  }

  public static Report of(StressResult result) {
    return new Report(StressReport.content(result));
  }

  public static Report of(ProfileResult result) {
    return new Report(ProfileReport.content(result));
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
