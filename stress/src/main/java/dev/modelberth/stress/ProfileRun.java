package dev.modelberth.stress;

import dev.modelberth.stress.internal.Units;
import dev.modelberth.stress.internal.load.CheckSettings;
import dev.modelberth.stress.internal.load.Load;
import dev.modelberth.stress.internal.load.RequestSender;
import dev.modelberth.stress.internal.results.Figures;
import dev.modelberth.stress.internal.results.ProfileTrace;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** One run of a profile: chooses the steps, and runs each as a check. */
final class ProfileRun {
  private static final double SEARCH_PRECISION = 0.05;

  private final Profile profile;
  private final RequestSender sender;
  private final boolean search;
  private final List<ProfileResult.Step> steps = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();
  private final List<Figures> measured = new ArrayList<>();
  private long sent;
  private boolean interrupted;

  ProfileRun(Profile profile, RequestSender sender) {
    this.profile = profile;
    this.sender = sender;
    this.search = profile.searchLimit > 0;
  }

  ProfileResult run() {
    if (search) {
      search();
    } else {
      long total = profile.steps().stream().mapToLong(profile::requestsAt).sum();
      for (int concurrency : profile.steps()) {
        if (step(concurrency, total).latency().isEmpty() || interrupted) {
          break;
        }
      }
    }
    return new ProfileResult(
        ProfileTrace.of(sender.endpoint, measured), steps, profile.target, interrupted, warnings);
  }

  private void search() {
    int passing = 0;
    int failing = 0;
    int next = 1;
    while (next > passing && !interrupted) {
      if (step(next, sent + profile.requestsAt(next)).verdict().passed()) {
        passing = next;
      } else {
        failing = next;
      }
      if (failing == 0) {
        next = Math.min(2 * passing, profile.searchLimit);
      } else {
        next = failing - passing <= SEARCH_PRECISION * passing ? passing : (passing + failing) / 2;
      }
    }
    if (passing == profile.searchLimit) {
      warnings.add(
          "The search passed at its limit of " + passing + ", so the server may take more.");
    }
  }

  private StressResult step(int concurrency, long total) {
    StressResult result = new CheckRun(settings(concurrency, total), sender).run();
    sent += result.requests();
    interrupted = result.interrupted();
    if (result.requests() == 0) {
      return result;
    }
    measured.add(result.figures);
    Latencies latency = result.latency();
    steps.add(
        new ProfileResult.Step(
            concurrency,
            result.throughput(),
            latency.meanSeconds(),
            latency.seconds(Percentile.P50),
            latency.seconds(Percentile.P90),
            result.failed(),
            search ? Optional.of(result.verdict()) : Optional.empty()));
    String at = "At " + concurrency + ": ";
    for (Failure failure : result.failures()) {
      warnings.add(at + Units.count(failure.count(), "request") + " failed. " + failure.example());
    }
    result.warnings().forEach(warning -> warnings.add(at + warning));
    if (interrupted) {
      warnings.add(
          at + "The step was interrupted after " + Units.count(result.requests(), "request") + ".");
    }
    return result;
  }

  private CheckSettings settings(int concurrency, long total) {
    CheckSettings settings = profile.check.settings.copy();
    settings.concurrency = Load.concurrency(concurrency);
    settings.rate = null;
    settings.requests = profile.requestsAt(concurrency);
    settings.duration = null;
    if (!steps.isEmpty()) {
      settings.warmUp = 0;
      settings.warmUpUntilSettled = false;
    }
    if (settings.targets.isEmpty()) {
      settings.targets.add(Target.mean(Metric.LATENCY, profile.target));
    }
    Consumer<Progress> listener = profile.listener == null ? unused -> {} : profile.listener;
    settings.listener =
        progress ->
            listener.accept(
                progress.phase().equals("stress")
                    ? new Progress("profile", sent + progress.done(), total, progress.unit())
                    : progress);
    return settings;
  }
}
