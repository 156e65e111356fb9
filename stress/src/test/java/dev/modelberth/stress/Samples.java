package dev.modelberth.stress;

import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.internal.Replies;
import dev.modelberth.stress.internal.load.CheckSettings;
import dev.modelberth.stress.internal.load.MeasuredPhase;
import dev.modelberth.stress.internal.load.RequestSender;
import dev.modelberth.stress.internal.load.Sample;
import dev.modelberth.stress.internal.load.WarmUpPhase;
import dev.modelberth.stress.internal.results.Figures;
import java.time.Instant;

/** Results from made-up samples, for figures that must be exact. */
final class Samples {
  private Samples() {}

  static Sample success(double at, double seconds) {
    long start = Math.round(at * 1e9);
    return new Sample(
        start, start, start + Math.round(seconds * 1e9), 0, Replies.withText(), 1, null);
  }

  /** Requests one after another. A negative time is a failure that took that long. */
  static StressResult result(StressCheck.Builder builder, double... seconds) {
    CheckSettings settings = builder.build().settings;
    MeasuredPhase tally = new MeasuredPhase(settings, TargetJudge.goodLimits(settings));
    double at = 0;
    for (double time : seconds) {
      Sample s = success(at, Math.abs(time));
      Failure failure =
          time < 0 ? new Failure(Failure.Cause.TIMEOUT, 1, "<script>late</script>") : null;
      tally.record(new Sample(s.startAt(), s.sentAt(), s.endAt(), 0, s.reply(), 1, failure));
      at += Math.abs(time);
    }
    return sumUp(settings, tally);
  }

  static StressResult sumUp(CheckSettings settings, MeasuredPhase tally) {
    try (RequestSender unused =
        RequestSender.open(settings, Endpoint.of("http://127.0.0.1", "<b>\"model\"</b>"))) {
      return new CheckRun(settings, unused)
          .sumUp(
              tally,
              Instant.EPOCH,
              new Figures.Client(1, 1, 1, 0, 0),
              new WarmUpPhase(settings).result(),
              true);
    }
  }
}
