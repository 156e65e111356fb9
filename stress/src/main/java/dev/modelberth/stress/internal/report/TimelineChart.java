package dev.modelberth.stress.internal.report;

import dev.modelberth.stress.internal.Units;
import dev.modelberth.stress.internal.report.Chart.Point;
import dev.modelberth.stress.internal.statistics.Timeline;
import java.util.ArrayList;
import java.util.List;

/** Latency over the course of a check or a profile. */
final class TimelineChart {
  private static final int FEW_SLICES = 60;

  /** A target further than this factor from the data is left out, so that it can't flatten them. */
  static final double NEARBY = 3;

  private TimelineChart() {}

  static Chart of(List<Timeline.Slice> slices, double target, String caption) {
    List<Timeline.Slice> timed =
        slices.stream().filter(slice -> !Double.isNaN(slice.mean())).toList();
    double slowest = timed.stream().mapToDouble(Timeline.Slice::max).max().orElse(0);
    Chart chart =
        new Chart(
            "Timeline",
            caption,
            Axis.upTo(
                "Start of the request",
                slices.stream().mapToDouble(Timeline.Slice::at).max().orElse(0),
                Units::time),
            Axis.upTo("Latency", reaching(slowest, target), Units::time));
    List<Point> band = new ArrayList<>();
    for (Timeline.Slice slice : timed) {
      band.add(0, new Point(slice.at(), slice.min()));
      band.add(new Point(slice.at(), slice.max()));
    }
    chart.line("band", band);
    chart.line("line", timed.stream().map(slice -> new Point(slice.at(), slice.mean())).toList());
    for (Timeline.Slice slice : slices) {
      if (slice.failed() > 0) {
        chart.dot("failure", new Point(slice.at(), 0), Units.count(slice.failed()) + " failed");
      }
      if (slice.failed() < slice.requests() && slices.size() <= FEW_SLICES) {
        chart.dot("small", new Point(slice.at(), slice.mean()), Units.time(slice.mean()));
      }
    }
    chart.markUp("target", target, "target " + Units.time(target));
    return chart;
  }

  /** The largest value, or the target if that is larger and nearby. */
  static double reaching(double largest, double target) {
    return target > largest && target <= NEARBY * largest ? target : largest;
  }
}
