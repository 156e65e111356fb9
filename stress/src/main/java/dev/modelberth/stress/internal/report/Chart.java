package dev.modelberth.stress.internal.report;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Draws in a chart's own units, and writes SVG. Each style is a class in report.css. */
final class Chart {
  private static final double WIDTH = 540;
  private static final double HEIGHT = 320;
  private static final double LEFT = 66;
  private static final double RIGHT = WIDTH - 16;
  private static final double TOP = 22;
  private static final double BOTTOM = HEIGHT - 46;

  final String title;
  final String caption;
  private final Axis across;
  private final Axis up;
  private final StringBuilder shapes = new StringBuilder();

  record Point(double x, double y) {}

  Chart(String title, String caption, Axis across, Axis up) {
    this.title = title;
    this.caption = caption;
    this.across = across;
    this.up = up;
    String previous = "";
    for (double tick : up.ticks()) {
      String label = up.label().apply(tick);
      if (!label.isEmpty() && !label.equals(previous)) {
        segment("grid", LEFT, y(tick), RIGHT, y(tick));
        text("tick end", LEFT - 8, y(tick) + 4, label);
      }
      previous = label;
    }
    for (double tick : across.ticks()) {
      segment("axis", x(tick), BOTTOM, x(tick), BOTTOM + 4);
      text("tick", x(tick), BOTTOM + 18, across.label().apply(tick));
    }
    segment("axis", LEFT, BOTTOM, RIGHT, BOTTOM);
    text("title", (LEFT + RIGHT) / 2, HEIGHT - 6, across.title());
    shapes.append("<g transform=\"rotate(-90)\">");
    text("title", -(TOP + BOTTOM) / 2, 10, up.title());
    shapes.append("</g>");
  }

  void bar(double from, double to, double height, String tip) {
    draw(
        "<rect class=\"bar\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" rx=\"1.5\"><title>%s</title></rect>",
        x(from) + 0.5,
        Math.min(y(height), BOTTOM - 1.5),
        Math.max(1, x(to) - x(from) - 1),
        Math.max(1.5, BOTTOM - y(height)),
        HtmlLayout.escape(tip));
  }

  void line(String style, List<Point> points) {
    String path =
        points.stream()
            .map(point -> String.format(Locale.ROOT, "%.1f,%.1f", x(point.x), y(point.y)))
            .collect(Collectors.joining(" "));
    draw("<polyline class=\"%s\" points=\"%s\"/>", style, path);
  }

  void dot(String style, Point at, String tip) {
    draw(
        "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"4\"><title>%s</title></circle>",
        style, x(at.x), y(at.y), HtmlLayout.escape(tip));
  }

  /** Writes just above a point. */
  void label(String style, Point at, String words) {
    text(style, x(at.x), y(at.y) - 10, words);
  }

  /** An upright line, named above the chart, or inside it from the first {@code row} down. */
  void markAcross(String style, double value, int row, String words) {
    if (across.holds(value)) {
      segment(style, x(value), TOP, x(value), BOTTOM);
      boolean right = across.position(value) > 0.8;
      text(
          style + (right ? " end" : " start"),
          x(value) + (right ? -4 : 4),
          TOP - 5 + 15 * row,
          words);
    }
  }

  /** A level line, named at its left. */
  void markUp(String style, double value, String words) {
    if (up.holds(value)) {
      segment(style, LEFT, y(value), RIGHT, y(value));
      text(style + " start", LEFT + 6, y(value) - 5, words);
    }
  }

  String svg() {
    return String.format(
        Locale.ROOT,
        "<svg viewBox=\"0 0 %.0f %.0f\" role=\"img\" aria-label=\"%s\">%s</svg>",
        WIDTH,
        HEIGHT,
        HtmlLayout.escape(title),
        shapes);
  }

  private void segment(String style, double x1, double y1, double x2, double y2) {
    draw(
        "<line class=\"%s\" x1=\"%.1f\" y1=\"%.1f\" x2=\"%.1f\" y2=\"%.1f\"/>",
        style, x1, y1, x2, y2);
  }

  private void text(String style, double x, double y, String words) {
    draw(
        "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">%s</text>",
        style, x, y, HtmlLayout.escape(words));
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  private void draw(String shape, Object... values) {
    shapes.append(String.format(Locale.ROOT, shape, values));
  }

  private double x(double value) {
    return LEFT + across.position(value) * (RIGHT - LEFT);
  }

  private double y(double value) {
    return BOTTOM - up.position(value) * (BOTTOM - TOP);
  }
}
