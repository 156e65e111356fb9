package dev.modelberth.stress;

import dev.modelberth.stress.internal.Units;
import dev.modelberth.stress.internal.load.CheckSettings;
import dev.modelberth.stress.internal.load.LoadDriver;
import dev.modelberth.stress.internal.load.MeasuredPhase;
import dev.modelberth.stress.internal.load.RequestSender;
import dev.modelberth.stress.internal.load.WarmUpPhase;
import dev.modelberth.stress.internal.results.Figures;
import dev.modelberth.stress.internal.results.Warnings;
import dev.modelberth.stress.internal.statistics.Histogram;
import dev.modelberth.stress.internal.statistics.SortedTimes;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/** One run of a check: warms up, measures, and sums up. */
final class CheckRun {
  private final CheckSettings settings;
  private final RequestSender sender;
  private final TargetJudge judge;
  private final Map<Target, Verdict> judged = new HashMap<>();

  CheckRun(CheckSettings settings, RequestSender sender) {
    this.settings = settings;
    this.sender = sender;
    this.judge = TargetJudge.of(settings);
  }

  StressResult run() {
    WarmUpPhase warmUp = new WarmUpPhase(settings);
    if (settings.warmUp > 0) {
      new LoadDriver(settings, sender, warmUp).drive();
    }

    MeasuredPhase tally = new MeasuredPhase(settings, TargetJudge.goodLimits(settings));
    LoadDriver driver = new LoadDriver(settings, sender, tally);
    Instant startedAt = Instant.now();
    long connectionsBefore = sender.connectionsOpened();
    double cpuBefore = cpuSeconds();
    boolean completed = driver.drive();
    double seconds = tally.seconds(completed);
    Figures.Client client =
        new Figures.Client(
            driver.peakInFlight(),
            tally.secondsInFlight / seconds,
            sender.connectionsOpened() - connectionsBefore,
            tally.secondsDelayed / tally.requests,
            (cpuSeconds() - cpuBefore) / seconds / Runtime.getRuntime().availableProcessors());
    return sumUp(tally, startedAt, client, warmUp.result(), completed);
  }

  StressResult sumUp(
      MeasuredPhase tally,
      Instant startedAt,
      Figures.Client client,
      WarmUp warmUp,
      boolean completed) {
    // One metric's samples at a time are held twice, which bounds the memory of a long run.
    Map<Metric, Latencies> times = new EnumMap<>(Metric.class);
    summarize(Metric.TPOT, tally, times);
    summarize(Metric.TTFT, tally, times);
    Histogram histogram = Histogram.ofSorted(summarize(Metric.LATENCY, tally, times));

    double seconds = tally.seconds(completed);
    Figures figures =
        new Figures(
            new Figures.Setup(
                sender.endpoint.model(),
                sender.endpoint.resolve("").toString(),
                startedAt,
                settings.load(),
                settings.stream,
                sender.seed,
                judge.confidence().level(),
                settings.neighbours),
            tally.requests,
            tally.failures(),
            seconds,
            new Figures.Rates(
                seconds == 0 ? 0 : tally.successes / seconds,
                tally.steadyThroughput(),
                TargetJudge.goodLimits(settings).isEmpty() ? Double.NaN : tally.good / seconds,
                tally.successes == 0 || tally.uncounted > 0
                    ? Double.NaN
                    : tally.outputTokens / seconds,
                (double) tally.cachedTokens / tally.cacheableTokens),
            times,
            client,
            warmUp,
            histogram,
            tally.timeline.slices(),
            tally.latenciesInOrder());
    Map<Target, Verdict> verdicts = new LinkedHashMap<>();
    settings.targets.forEach(target -> verdicts.put(target, judge(target, figures, tally)));
    return new StressResult(
        figures,
        !completed,
        2 * tally.blank > tally.requests
            ? Verdict.fail(
                Units.count(tally.blank)
                    + " of "
                    + Units.count(tally.requests, "request")
                    + " got no text and no tokens.")
            : verdict(figures, verdicts, completed),
        verdicts,
        Warnings.about(figures, settings, (double) tally.streamedTokens / tally.streamedPieces));
  }

  private double[] summarize(Metric metric, MeasuredPhase tally, Map<Metric, Latencies> times) {
    double[] sorted = tally.drainSorted(metric);
    times.put(metric, Latencies.ofSorted(sorted, judge.confidence()));
    SortedTimes withFailures = new SortedTimes(sorted, tally.requests - tally.successes);
    for (Target target : settings.targets) {
      if (target.isOn(metric)) {
        judged.put(target, judge.time(target, withFailures));
      }
    }
    return sorted;
  }

  private Verdict judge(Target target, Figures figures, MeasuredPhase tally) {
    if (figures.requests() == 0) {
      return Verdict.inconclusive(target.subject() + " has no value: no request ended.");
    }
    Figures.Rates rates = figures.rates();
    return switch (target.kind) {
      case TIME -> Objects.requireNonNull(judged.get(target));
      case THROUGHPUT -> judge.rate(target, rates.throughput(), tally.successes);
      case TOKENS -> judge.rate(target, rates.tokens(), tally.successes);
      case GOODPUT -> judge.rate(target, rates.goodput(), tally.good);
      case FAILURES -> judge.failures(target, figures.failed(), figures.requests());
    };
  }

  private static Verdict verdict(Figures figures, Map<Target, Verdict> targets, boolean completed) {
    long failed = figures.failed();
    if (failed > 0 && (targets.isEmpty() || failed == figures.requests())) {
      return Verdict.fail(
          TargetJudge.noFailure(failed, figures.requests()).reason()
              + " "
              + figures.failures().get(0).example());
    }
    if (!completed) {
      return Verdict.inconclusive(
          "The check was interrupted after " + Units.count(figures.requests(), "request") + ".");
    }
    return targets.isEmpty()
        ? TargetJudge.noFailure(0, figures.requests())
        : Verdict.allOf(new ArrayList<>(targets.values()));
  }

  private static double cpuSeconds() {
    return ProcessHandle.current().info().totalCpuDuration().map(Units::seconds).orElse(Double.NaN);
  }
}
