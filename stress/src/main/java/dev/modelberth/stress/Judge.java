package dev.modelberth.stress;

/**
 * Holds figures against their targets.
 *
 * @param onInterval whether a target is judged on the confidence bounds, or on the estimate
 */
record Judge(Confidence confidence, boolean onInterval) {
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
}
