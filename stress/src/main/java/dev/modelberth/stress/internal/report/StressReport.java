package dev.modelberth.stress.internal.report;

import dev.modelberth.inference.internal.Json;
import dev.modelberth.stress.Failure;
import dev.modelberth.stress.Latencies;
import dev.modelberth.stress.Percentile;
import dev.modelberth.stress.StressResult;
import dev.modelberth.stress.WarmUp;
import dev.modelberth.stress.internal.Units;
import dev.modelberth.stress.internal.report.Chart.Point;
import dev.modelberth.stress.internal.report.ReportContent.Fact;
import dev.modelberth.stress.internal.results.Figures;
import dev.modelberth.stress.internal.statistics.Histogram;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Function;

/** What the report of a stress check says and draws. */
public final class StressReport {
  private final StressResult result;
  private final Figures figures;

  /** The first target on latency, which the charts mark. */
  public record LatencyLimit(String statistic, double seconds) {}

  private final Optional<LatencyLimit> target;

  private StressReport(StressResult result, Figures figures, Optional<LatencyLimit> target) {
    this.result = result;
    this.figures = figures;
    this.target = target;
  }

  public static ReportContent content(
      StressResult result, Figures figures, Optional<LatencyLimit> target) {
    StressReport report = new StressReport(result, figures, target);
    Figures.Setup setup = figures.setup();
    return new ReportContent(
        "Stress check",
        setup.model(),
        setup.url()
            + ", "
            + setup.load()
            + (setup.stream() ? ", streamed, " : ", ")
            + setup.startedAt().truncatedTo(ChronoUnit.SECONDS),
        Optional.of(result.verdict()),
        report.facts(),
        report.table(),
        result.failures().stream().map(report::describe).toList(),
        result.warnings(),
        report::charts);
  }

  private String describe(Failure failure) {
    String cause =
        Json.name(failure.cause()).replace('_', ' ')
            + ": "
            + Units.count(failure.count(), "request")
            + ".";
    return result.verdict().reason().contains(failure.example())
        ? cause
        : cause + " " + failure.example();
  }

  private List<Fact> facts() {
    List<Fact> facts = new ArrayList<>();
    facts.add(
        new Fact(
            "Requests",
            Units.count(result.requests()),
            Units.count(result.failed())
                + " failed, in "
                + Units.time(figures.seconds())
                + (result.interrupted() ? ", interrupted" : "")));
    OptionalDouble tokens = result.tokenThroughput();
    facts.add(
        new Fact(
            "Throughput",
            Units.number(result.throughput()) + " requests/s",
            tokens.isEmpty() ? "" : Units.number(tokens.getAsDouble()) + " output tokens/s"));
    result
        .goodput()
        .ifPresent(
            rate ->
                facts.add(
                    new Fact(
                        "Goodput", Units.number(rate) + " requests/s", "within the time limits")));
    facts.add(
        new Fact(
            "Concurrency",
            Units.count(result.peakConcurrency()),
            Units.number(figures.client().meanConcurrency())
                + " on average, "
                + Units.count(result.connections(), "new connection")));
    result
        .cachedShare()
        .ifPresent(
            share -> facts.add(new Fact("Cached", Units.percent(share), "of the input tokens")));
    if (result.neighbours() > 0) {
      facts.add(new Fact("Neighbours", Units.count(result.neighbours()), "on the same base"));
    }
    WarmUp warmUp = result.warmUp();
    if (warmUp.requests() > 0) {
      String slowest =
          warmUp.latency().isEmpty() ? "" : ", slowest " + Units.time(warmUp.latency().max());
      facts.add(
          new Fact(
              "Warm-up",
              Units.count(warmUp.requests(), "request"),
              Units.count(warmUp.failed()) + " failed" + slowest));
    }
    return facts;
  }

  private ReportContent.Table table() {
    List<List<String>> rows = new ArrayList<>();
    String bounds = Units.percent(figures.setup().confidence()) + " bounds";
    rows.add(
        figures.setup().stream()
            ? List.of("", "Latency", bounds, "First token", "Per token")
            : List.of("", "Latency", bounds));
    if (!result.latency().isEmpty()) {
      for (Percentile rung : Percentile.LADDER) {
        Latencies.Interval interval = result.latency().interval(rung);
        String range =
            interval.lower().map(Units::time).orElse("?")
                + " to "
                + interval.upper().map(Units::time).orElse("?");
        rows.add(row(rung.toString(), range, times -> times.seconds(rung)));
      }
      rows.add(row("mean", "", Latencies::meanSeconds));
    }
    return new ReportContent.Table("Percentiles", rows);
  }

  private List<String> row(String name, String bounds, Function<Latencies, OptionalDouble> figure) {
    List<String> row =
        new ArrayList<>(List.of(name, Units.time(figure.apply(result.latency())), bounds));
    if (figures.setup().stream()) {
      row.add(Units.time(figure.apply(result.ttft())));
      row.add(Units.time(figure.apply(result.tpot())));
    }
    return row;
  }

  private List<Chart> charts() {
    Chart timeline =
        TimelineChart.of(
            figures.timeline(),
            limit(),
            "The mean, with a band from the fastest to the slowest. Red dots are failures.");
    return result.latency().isEmpty()
        ? List.of(timeline)
        : List.of(distribution(), timeline, operatingPoint());
  }

  private Chart distribution() {
    Histogram bins = figures.histogram();
    double from =
        limit() < bins.from() && limit() * TimelineChart.NEARBY > bins.from()
            ? limit() * 0.97
            : bins.from();
    double to = Math.max(bins.to(), TimelineChart.reaching(bins.to(), limit() * 1.03));
    Chart chart =
        new Chart(
            "Latency distribution",
            Units.count(result.latency().count(), "successful request")
                + (bins.isLogarithmic() ? ", on a logarithmic scale." : "."),
            new Axis("Latency", from, to, bins.isLogarithmic(), Units::time),
            Axis.upTo(
                "Requests",
                Collections.max(bins.counts()),
                count -> count % 1 == 0 ? Units.number(count) : ""));
    for (int bin = 0; bin < bins.counts().size(); bin++) {
      long count = bins.counts().get(bin);
      if (count > 0) {
        String tip =
            Units.count(count)
                + " from "
                + Units.time(bins.edge(bin))
                + " to "
                + Units.time(bins.edge(bin + 1));
        chart.bar(bins.edge(bin), bins.edge(bin + 1), (double) count, tip);
      }
    }
    int row = 1;
    for (Percentile rung : List.of(Percentile.P50, Percentile.P90, Percentile.P99)) {
      chart.markAcross("mark", seconds(rung), row++, rung + " " + Units.time(seconds(rung)));
    }
    markTarget(chart);
    return chart;
  }

  private Chart operatingPoint() {
    Chart chart =
        new Chart(
            "Throughput against latency",
            "This load's mean, on a line from p5 to p99. A profile draws the whole curve.",
            Axis.upTo(
                "Latency", TimelineChart.reaching(seconds(Percentile.P99), limit()), Units::time),
            Axis.upTo("Requests a second", result.throughput() * 1.25, Units::number));
    Point mean = new Point(result.latency().meanSeconds().orElseThrow(), result.throughput());
    chart.line(
        "whisker",
        List.of(
            new Point(seconds(Percentile.P5), mean.y()),
            new Point(seconds(Percentile.P99), mean.y())));
    chart.dot("point", mean, Units.time(mean.x()));
    chart.label("label end", mean, Units.number(mean.y()) + "/s at " + Units.time(mean.x()));
    markTarget(chart);
    return chart;
  }

  private void markTarget(Chart chart) {
    target.ifPresent(
        t ->
            chart.markAcross(
                "target", t.seconds(), 0, t.statistic() + " target " + Units.time(t.seconds())));
  }

  private double limit() {
    return target.map(LatencyLimit::seconds).orElse(Double.NaN);
  }

  private double seconds(Percentile percentile) {
    return result.latency().seconds(percentile).orElseThrow();
  }
}
