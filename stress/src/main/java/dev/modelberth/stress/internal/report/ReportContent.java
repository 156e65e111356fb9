package dev.modelberth.stress.internal.report;

import dev.modelberth.stress.Verdict;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** What both layouts show. Only a page draws the charts. */
public record ReportContent(
    String kind,
    String model,
    String subtitle,
    Optional<Verdict> verdict,
    List<Fact> facts,
    Table table,
    List<String> failures,
    List<String> warnings,
    Supplier<List<Chart>> charts) {
  /** A headline figure. The note says more, and may be empty. */
  record Fact(String label, String value, String note) {}

  /** A table whose first row is its header. */
  record Table(String title, List<List<String>> rows) {}
}
