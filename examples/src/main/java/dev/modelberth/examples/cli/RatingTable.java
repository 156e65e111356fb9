package dev.modelberth.examples.cli;

import dev.modelberth.arena.Rating;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Ratings as a table, with each interval drawn on one scale. */
final class RatingTable {
  private static final int BAR = 28;
  private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");

  private RatingTable() {}

  static String render(List<Rating> ratings) {
    double low = ratings.stream().mapToDouble(Rating::lower).min().orElse(0);
    double high = ratings.stream().mapToDouble(Rating::upper).max().orElse(0);
    int width = ratings.stream().mapToInt(rating -> rating.name().length()).max().orElse(0);
    String row = "%4s  %-" + Math.max(5, Math.min(48, width)) + "s  %6s  %5s  %9s  %6s  %s";
    StringBuilder table = new StringBuilder();
    line(table, row.formatted("rank", "model", "rating", "95%", "battles", "won", ""));
    for (Rating rating : ratings) {
      line(
          table,
          row.formatted(
              rating.rank(),
              CONTROL.matcher(rating.name()).replaceAll(" "),
              Math.round(rating.rating()),
              "±" + Math.round(rating.upper() - rating.rating()),
              String.format(Locale.ROOT, "%,d", rating.battles()),
              String.format(Locale.ROOT, "%.1f%%", 100 * rating.winRatio()),
              bar(rating, low, (BAR - 1) / Math.max(1, high - low))));
    }
    return table.toString();
  }

  private static String bar(Rating rating, double low, double scale) {
    char[] bar = new char[BAR];
    Arrays.fill(bar, ' ');
    int from = (int) Math.round((rating.lower() - low) * scale);
    int to = (int) Math.round((rating.upper() - low) * scale);
    Arrays.fill(bar, from, to + 1, '─');
    bar[(int) Math.round((rating.rating() - low) * scale)] = '●';
    return new String(bar);
  }

  private static void line(StringBuilder table, String line) {
    table.append(line.stripTrailing()).append(System.lineSeparator());
  }
}
