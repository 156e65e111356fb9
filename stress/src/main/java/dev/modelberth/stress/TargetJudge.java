package dev.modelberth.stress;

import dev.modelberth.stress.internal.Units;
import dev.modelberth.stress.internal.load.CheckSettings;
import dev.modelberth.stress.internal.load.ProtocolKind;
import dev.modelberth.stress.internal.statistics.Confidence;
import dev.modelberth.stress.internal.statistics.Estimate;
import dev.modelberth.stress.internal.statistics.SortedTimes;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * Holds figures against their targets.
 *
 * @param onInterval whether a target is judged on the confidence bounds, or on the estimate
 */
record TargetJudge(Confidence confidence, boolean onInterval) {
  Verdict time(Target target, SortedTimes times) {
    if (times.count() == 0) {
      return Verdict.inconclusive(target.subject() + " has no value: no request gave that time.");
    }
    Percentile percentile = target.percentile;
    Estimate estimate =
        percentile == null ? times.mean(confidence) : times.percentile(percentile, confidence);
    if (Double.isInfinite(estimate.value()) && (!onInterval || estimate.lower() > target.limit)) {
      return Verdict.fail(
          target.subject()
              + " misses the target of "
              + show(target, target.limit)
              + ": "
              + Units.count(times.infinite())
              + " of "
              + Units.count(times.count(), "request")
              + " failed, and a failure counts as infinitely slow.");
    }
    long needed =
        percentile == null
            ? Confidence.FEWEST_FOR_A_MEAN
            : confidence.samplesNeeded(percentile.rank() / 100);
    return compare(target, estimate, times.count(), needed);
  }

  /**
   * Judges a rate that {@code events} requests made up. They are taken to arrive at random, which
   * overstates the error of a steady server.
   */
  Verdict rate(Target target, double rate, long events) {
    if (Double.isNaN(rate)) {
      return Verdict.inconclusive(
          target.subject() + " has no value: the server did not count tokens.");
    }
    Estimate estimate = Estimate.unbounded(rate);
    if (events >= Confidence.FEWEST_FOR_A_MEAN) {
      double margin = rate * confidence.standardErrors() / Math.sqrt((double) events);
      estimate = new Estimate(rate, Math.max(0, rate - margin), rate + margin);
    }
    return compare(target, estimate, events, Confidence.FEWEST_FOR_A_MEAN);
  }

  Verdict failures(Target target, long failed, long requests) {
    double share = (double) failed / requests;
    if (target.limit == 0) {
      // No number of samples could bound a share at zero, so this one is about the run itself.
      return noFailure(failed, requests);
    }
    Estimate estimate =
        new Estimate(
            share,
            confidence.lowerShare(failed, requests),
            confidence.upperShare(failed, requests));
    return compare(target, estimate, requests, confidence.samplesNeeded(1 - target.limit));
  }

  static Verdict noFailure(long failed, long requests) {
    String all = Units.count(requests, "request");
    return failed == 0
        ? Verdict.pass(Units.count(requests) + " of " + all + " succeeded.")
        : Verdict.fail(Units.count(failed) + " of " + all + " failed.");
  }

  private Verdict compare(Target target, Estimate estimate, long samples, long needed) {
    boolean ceiling = target.kind == Target.Kind.TIME || target.kind == Target.Kind.FAILURES;
    double worst = !onInterval ? estimate.value() : ceiling ? estimate.upper() : estimate.lower();
    double best = !onInterval ? estimate.value() : ceiling ? estimate.lower() : estimate.upper();
    String is = target.subject() + " is " + show(target, estimate.value());
    String goal = " the target of " + show(target, target.limit) + ".";
    String level = Units.percent(confidence.level()) + " confidence";
    if (ceiling ? worst <= target.limit : worst >= target.limit) {
      String bound =
          " and, at " + level + (ceiling ? ", at most " : ", at least ") + show(target, worst);
      return Verdict.pass(is + (onInterval ? bound : "") + ", which meets" + goal);
    }
    if (ceiling ? best > target.limit : best < target.limit) {
      String bound =
          " and, at " + level + (ceiling ? ", at least " : ", at most ") + show(target, best);
      return Verdict.fail(is + (onInterval ? bound : "") + ", which misses" + goal);
    }
    if (samples < needed) {
      return Verdict.inconclusive(
          is
              + ", but a pass at "
              + level
              + " takes at least "
              + Units.count(needed, "sample")
              + ", not "
              + Units.count(samples)
              + ".");
    }
    return Verdict.inconclusive(
        is
            + ", but at "
            + level
            + " it lies between "
            + show(target, estimate.lower())
            + " and "
            + show(target, estimate.upper())
            + ", on both sides of"
            + goal);
  }

  private static String show(Target target, double value) {
    return switch (target.kind) {
      case TIME -> Double.isInfinite(value) ? "infinity" : Units.time(value);
      case THROUGHPUT, GOODPUT -> Units.number(value) + " requests/s";
      case TOKENS -> Units.number(value) + " tokens/s";
      case FAILURES -> Units.percent(value);
    };
  }

  static TargetJudge of(CheckSettings settings) {
    return new TargetJudge(
        settings.confidence != null ? settings.confidence : Latencies.USUAL_CONFIDENCE,
        settings.confidence != null);
  }

  /**
   * The most seconds that a good request takes: as set, or else the loosest target on each time.
   */
  static Map<Metric, Double> goodLimits(CheckSettings settings) {
    Map<Metric, Double> limits = new EnumMap<>(settings.goodWithin);
    if (limits.isEmpty()) {
      settings.targets.stream()
          .filter(target -> target.kind == Target.Kind.TIME)
          .forEach(target -> limits.merge(target.metric, target.limit, Math::max));
    }
    return limits;
  }

  static List<String> conflicts(CheckSettings settings) {
    List<String> faults = new ArrayList<>();
    if (settings.concurrency != null && settings.rate != null) {
      faults.add("Set a concurrency or a rate, not both.");
    }
    if (settings.requests != null && settings.duration != null) {
      faults.add("Set a number of requests or a duration, not both.");
    }
    if (settings.stream && settings.protocol == ProtocolKind.PREDICT) {
      faults.add("The predict protocol has no streams.");
    }
    if (!settings.stream && !settings.stallTimeout.isZero()) {
      faults.add("A stall timeout needs streaming.");
    }
    for (Metric metric : List.of(Metric.TTFT, Metric.TPOT)) {
      if (!settings.stream
          && (settings.goodWithin.containsKey(metric)
              || settings.targets.stream().anyMatch(t -> t.isOn(metric)))) {
        faults.add("A limit on the " + metric.words + " needs streaming.");
      }
    }
    if (goodLimits(settings).isEmpty()
        && settings.targets.stream().anyMatch(t -> t.kind == Target.Kind.GOODPUT)) {
      faults.add("A goodput target needs a limit on a time, which says what a good request is.");
    }
    return faults;
  }
}
