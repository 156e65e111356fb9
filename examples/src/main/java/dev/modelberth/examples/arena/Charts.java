package dev.modelberth.examples.arena;

import dev.modelberth.record.ProfileRow;
import dev.modelberth.record.SubmissionRecord;
import java.time.Duration;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A record's latencies, as SVG. */
final class Charts {
  private static final double LEFT = 44;
  private static final double WIDTH = 440;
  private static final double TOP = 14;
  private static final double HEIGHT = 130;

  private Charts() {}

  /** A bar for each request of the check, and a line at their p90. */
  static Html requests(SubmissionRecord record) {
    List<Double> times = record.log().requestSeconds();
    Scale scale = Scale.covering(0, seconds(record.latency().max()));
    double p90 = seconds(record.latency().p90());
    double slot = WIDTH / times.size();
    Html bars =
        each(
            times.size(),
            i ->
                Html.of(
                    """
                    <rect class="bar" x="{}" y="{}" width="{}" height="{}" rx="2">
                    <title>Request {}: {}</title></rect>
                    """,
                    LEFT + slot * (i + 0.15),
                    y(scale, times.get(i)),
                    slot * 0.7,
                    HEIGHT * scale.share(times.get(i)),
                    i + 1,
                    time(times.get(i))));
    return frame(
        scale,
        times.size() + " requests, in the order sent",
        Html.of(
            """
            {}<path class="mark" d="M{} {}h{}"/><text class="mark start" x="{}" y="{}">p90</text>
            """,
            bars,
            LEFT,
            y(scale, p90),
            WIDTH,
            LEFT + WIDTH + 5,
            y(scale, p90) + 4));
  }

  /** The mean and p90 latency at each concurrency. */
  static Html profile(List<ProfileRow> steps) {
    Scale scale =
        Scale.covering(
            0,
            steps.stream()
                .mapToDouble(step -> Math.max(step.latencyP90(), step.latencyMean()))
                .max()
                .orElseThrow());
    int most = steps.stream().mapToInt(ProfileRow::batchSize).max().orElseThrow();
    ToDoubleFunction<ProfileRow> x = step -> LEFT + WIDTH * (step.batchSize() - 0.5) / most;
    Html points =
        steps.stream()
            .map(
                step ->
                    Html.of(
                        """
                        <circle class="dot" cx="{}" cy="{}" r="4">
                        <title>Mean {}, {} requests a second</title></circle>
                        <text x="{}" y="{}">{}</text>
                        """,
                        x.applyAsDouble(step),
                        y(scale, step.latencyMean()),
                        time(step.latencyMean()),
                        Html.number(step.throughput(), 2),
                        x.applyAsDouble(step),
                        TOP + HEIGHT + 18,
                        step.batchSize()))
            .collect(Html.joining());
    return frame(
        scale,
        "requests at once; the mean is solid and p90 dashed",
        Html.of(
            "<polyline class=\"mark\" points=\"{}\"/><polyline class=\"line\" points=\"{}\"/>{}",
            path(steps, x, step -> y(scale, step.latencyP90())),
            path(steps, x, step -> y(scale, step.latencyMean())),
            points));
  }

  static String time(double seconds) {
    return seconds < 1
        ? Html.number(1000 * seconds, 0) + " ms"
        : Html.number(seconds, seconds < 10 ? 2 : 0) + " s";
  }

  static double seconds(Duration duration) {
    return duration.toNanos() / 1e9;
  }

  private static Html frame(Scale scale, String caption, Html content) {
    return Html.of(
        """
        <svg class="chart" viewBox="0 0 512 188" role="img" aria-label="{}">
        {}{}<text x="{}" y="184">{}</text></svg>
        """,
        caption,
        scale.ticks().stream()
            .map(
                tick ->
                    Html.of(
                        """
                        <path class="grid" d="M{} {}h{}"/>
                        <text class="end" x="{}" y="{}">{} s</text>
                        """,
                        LEFT,
                        y(scale, tick),
                        WIDTH,
                        LEFT - 6,
                        y(scale, tick) + 4,
                        Scale.label(tick)))
            .collect(Html.joining()),
        content,
        LEFT + WIDTH / 2,
        caption);
  }

  private static String path(
      List<ProfileRow> steps, ToDoubleFunction<ProfileRow> x, ToDoubleFunction<ProfileRow> y) {
    return steps.stream()
        .map(step -> x.applyAsDouble(step) + "," + y.applyAsDouble(step))
        .collect(Collectors.joining(" "));
  }

  private static Html each(int count, IntFunction<Html> part) {
    return IntStream.range(0, count).mapToObj(part).collect(Html.joining());
  }

  private static double y(Scale scale, double value) {
    return TOP + HEIGHT * (1 - scale.share(value));
  }
}
