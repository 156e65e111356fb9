package dev.modelberth.stress.internal.report;

import java.util.List;

/** Lays a report out in aligned columns. */
public final class TextLayout {
  private TextLayout() {}

  public static String of(ReportContent content) {
    StringBuilder text = new StringBuilder();
    if (!content.model().isEmpty()) {
      text.append(content.model()).append(": ").append(content.subtitle()).append("\n\n");
    }
    List<List<String>> rows = content.table().rows();
    if (rows.size() > 1) {
      for (List<String> row : rows) {
        StringBuilder line = new StringBuilder(pad(row.get(0), width(rows, 0)));
        for (int column = 1; column < row.size(); column++) {
          String cell = row.get(column);
          line.append(" ".repeat(3 + width(rows, column) - cell.length())).append(cell);
        }
        text.append(line.toString().stripTrailing()).append('\n');
      }
      text.append('\n');
    }
    int labels = content.facts().stream().mapToInt(fact -> fact.label().length()).max().orElse(0);
    for (ReportContent.Fact fact : content.facts()) {
      text.append(pad(fact.label(), labels + 3)).append(fact.value());
      text.append(fact.note().isEmpty() ? "" : " (" + fact.note() + ")").append('\n');
    }
    StringBuilder notes = new StringBuilder();
    content.failures().forEach(failure -> notes.append(failure).append('\n'));
    content.warnings().forEach(warning -> notes.append("warning: ").append(warning).append('\n'));
    content.verdict().ifPresent(verdict -> notes.append(verdict).append('\n'));
    return notes.isEmpty() ? text.toString() : text + "\n" + notes;
  }

  private static int width(List<List<String>> rows, int column) {
    return rows.stream().mapToInt(row -> row.get(column).length()).max().orElse(0);
  }

  private static String pad(String cell, int width) {
    return cell + " ".repeat(width - cell.length());
  }
}
