package dev.modelberth.stress.internal.report;

import dev.modelberth.stress.Percentile;
import dev.modelberth.stress.ProfileResult;
import dev.modelberth.stress.ProfileResult.Step;
import dev.modelberth.stress.internal.Units;
import dev.modelberth.stress.internal.report.Chart.Point;
import dev.modelberth.stress.internal.report.ReportContent.Fact;
import dev.modelberth.stress.internal.results.ProfileTrace;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;

/** What the report of a profile says and draws. */
public final class ProfileReport {
  private final ProfileResult result;
  private final ProfileTrace trace;
  private final List<Step> timed;
  private final double target;
  private final boolean search;

  private ProfileReport(ProfileResult result, ProfileTrace trace) {
    this.result = result;
    this.trace = trace;
    this.timed = result.steps().stream().filter(step -> step.latencyMean().isPresent()).toList();
    this.target = Units.seconds(result.target());
    this.search = result.steps().stream().anyMatch(step -> step.verdict().isPresent());
  }

  public static ReportContent content(ProfileResult result, ProfileTrace trace) {
    ProfileReport report = new ProfileReport(result, trace);
    String steps =
        Units.count(result.steps().size(), "step") + (result.interrupted() ? ", interrupted" : "");
    return new ReportContent(
        "Profile",
        trace.model(),
        trace.url().isEmpty() ? steps : trace.url() + ", " + steps,
        Optional.empty(),
        report.facts(),
        report.table(),
        List.of(),
        result.warnings(),
        report::charts);
  }

  private List<Fact> facts() {
    List<Fact> facts = new ArrayList<>();
    OptionalDouble atTarget = result.throughputAtTarget();
    facts.add(
        new Fact(
            "Throughput at " + Units.time(target),
            atTarget.isPresent() ? Units.number(atTarget.getAsDouble()) + " requests/s" : "none",
            atTarget.isPresent()
                ? "at a concurrency of " + Units.number(atTarget.getAsDouble() * target)
                : "that mean latency is outside the measured range"));
    if (search) {
      OptionalInt highest = result.highestPassing();
      facts.add(
          new Fact(
              "Highest passing concurrency",
              highest.isPresent() ? Units.count(highest.getAsInt()) : "none",
              ""));
    }
    timed.stream()
        .max(Comparator.comparingDouble(Step::throughput))
        .ifPresent(
            step ->
                facts.add(
                    new Fact(
                        "Highest throughput",
                        Units.number(step.throughput()) + " requests/s",
                        at(step))));
    timed.stream()
        .min(Comparator.comparingDouble(ProfileReport::mean))
        .ifPresent(
            step -> facts.add(new Fact("Lowest mean latency", Units.time(mean(step)), at(step))));
    return facts;
  }

  private ReportContent.Table table() {
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("Concurrency", "Requests/s", "Mean", "p50", "p90", "Failed", "Verdict"));
    for (Step step : result.steps()) {
      rows.add(
          List.of(
              Units.count(step.concurrency()),
              Units.number(step.throughput()),
              Units.time(step.latencyMean()),
              Units.time(step.latencyP50()),
              Units.time(step.latencyP90()),
              Units.count(step.failed()),
              step.verdict().map(verdict -> verdict.outcome().toString()).orElse("")));
    }
    return new ReportContent.Table(
        "Steps", rows.stream().map(row -> search ? row : row.subList(0, row.size() - 1)).toList());
  }

  private List<Chart> charts() {
    if (timed.isEmpty()) {
      return List.of();
    }
    return trace.legs().isEmpty() ? List.of(curve()) : List.of(curve(), distribution(), timeline());
  }

  private Chart curve() {
    double slowest = timed.stream().mapToDouble(ProfileReport::mean).max().orElseThrow();
    double most = timed.stream().mapToDouble(Step::throughput).max().orElseThrow();
    OptionalDouble atTarget = result.throughputAtTarget();
    Chart chart =
        new Chart(
            "Throughput against latency",
            "Each point is a step, labelled with its concurrency.",
            Axis.upTo("Mean latency", TimelineChart.reaching(slowest, target), Units::time),
            Axis.upTo(
                "Requests a second", Math.max(most, atTarget.orElse(0)) * 1.1, Units::number));
    chart.markAcross("target", target, 0, "target " + Units.time(target));
    chart.line(
        "line", timed.stream().map(step -> new Point(mean(step), step.throughput())).toList());
    for (Step step : timed) {
      Point point = new Point(mean(step), step.throughput());
      chart.dot(
          step.failed() > 0 ? "failure" : "point",
          point,
          Units.number(point.y()) + "/s at " + Units.time(point.x()));
      chart.label("label", point, Units.count(step.concurrency()));
    }
    atTarget.ifPresent(
        rate -> chart.dot("found", new Point(target, rate), Units.number(rate) + "/s"));
    return chart;
  }

  private Chart distribution() {
    List<ProfileTrace.Leg> legs =
        trace.legs().stream().filter(leg -> !leg.ladder().isEmpty()).toList();
    double slowest =
        legs.stream()
            .flatMap(leg -> leg.ladder().stream())
            .mapToDouble(time -> time)
            .max()
            .orElse(0);
    Chart chart =
        new Chart(
            "Latency distribution",
            "The share of each step's requests that took at most this long.",
            Axis.upTo("Latency", TimelineChart.reaching(slowest, target), Units::time),
            Axis.upTo("Requests", 1, Units::percent));
    chart.markAcross("target", target, 0, "target " + Units.time(target));
    for (ProfileTrace.Leg leg : legs) {
      List<Point> points = new ArrayList<>();
      for (int i = 0; i < leg.ladder().size(); i++) {
        points.add(new Point(leg.ladder().get(i), Percentile.LADDER.get(i).rank() / 100));
      }
      chart.line("line", points);
      chart.label("label", points.get(points.size() - 1), Units.count(leg.concurrency()));
    }
    return chart;
  }

  private Chart timeline() {
    Chart chart =
        TimelineChart.of(
            trace.timeline(),
            target,
            "The mean, with a band from the fastest to the slowest, step by step.");
    trace
        .legs()
        .forEach(leg -> chart.markAcross("mark", leg.from(), 0, Units.count(leg.concurrency())));
    return chart;
  }

  private static double mean(Step step) {
    return step.latencyMean().orElseThrow();
  }

  private static String at(Step step) {
    return "at a concurrency of " + Units.count(step.concurrency());
  }
}
