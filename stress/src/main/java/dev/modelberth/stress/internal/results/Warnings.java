package dev.modelberth.stress.internal.results;

import dev.modelberth.stress.Failure;
import dev.modelberth.stress.Metric;
import dev.modelberth.stress.internal.Units;
import dev.modelberth.stress.internal.load.CheckSettings;
import dev.modelberth.stress.internal.load.Load;
import java.util.ArrayList;
import java.util.List;

/** Finds the reasons why a run's figures may not be the server's. */
public final class Warnings {
  private static final String BOTTLENECK = "The client may have been the bottleneck: ";
  private static final double UNEVEN = 1.25;
  private static final double BUSY_CPU = 0.7;
  private static final double NOTICEABLE_SHARE = 0.1;
  private static final double NOTICEABLE_DELAY = 0.002;

  private final List<String> found = new ArrayList<>();
  private final Figures figures;
  private final CheckSettings settings;

  private Warnings(Figures figures, CheckSettings settings) {
    this.figures = figures;
    this.settings = settings;
  }

  /** {@code tokensPerEvent} is of the streams, and NaN if there is none to tell. */
  public static List<String> about(Figures figures, CheckSettings settings, double tokensPerEvent) {
    Warnings warnings = new Warnings(figures, settings);
    warnings.aboutTheClient();
    if (!figures.time(Metric.LATENCY).isEmpty()) {
      warnings.aboutTheLoad();
      warnings.aboutTheServer();
      warnings.aboutTheStreams(tokensPerEvent);
    }
    return List.copyOf(warnings.found);
  }

  private void aboutTheClient() {
    Figures.Client client = figures.client();
    if (figures.failures().stream().anyMatch(failure -> failure.cause() == Failure.Cause.UNSENT)) {
      found.add(
          BOTTLENECK
              + "it reached its limit of "
              + Units.count(settings.maxInFlight, "request")
              + " in flight.");
    }
    double latency = figures.time(Metric.LATENCY).meanSeconds().orElse(Double.NaN);
    if (client.meanDelay() > Math.max(NOTICEABLE_DELAY, NOTICEABLE_SHARE * latency)) {
      found.add(
          BOTTLENECK + "on average it sent a request " + Units.time(client.meanDelay()) + " late.");
    }
    if (figures.seconds() >= 1 && client.cpuShare() > BUSY_CPU) {
      found.add(
          BOTTLENECK
              + "this process used "
              + Units.percent(Math.min(1, client.cpuShare()))
              + " of the processors.");
    }
  }

  private void aboutTheLoad() {
    Load load = figures.setup().load();
    Figures.Rates rates = figures.rates();
    if (load.isClosed() && figures.requests() < load.level()) {
      found.add(
          Units.count(figures.requests(), "request")
              + " can't reach a concurrency of "
              + Units.number(load.level())
              + ".");
    } else if (rates.throughput() < (1 - NOTICEABLE_SHARE) * rates.steadyThroughput()) {
      found.add(
          "The run was too short for its concurrency: throughput was "
              + Units.number(rates.steadyThroughput())
              + " requests/s under the full load, and "
              + Units.number(rates.throughput())
              + " with the last requests draining.");
    }
    if (settings.warmUpUntilSettled && !figures.warmUp().settled()) {
      found.add(
          "Latency had not settled after "
              + Units.count(figures.warmUp().requests(), "warm-up request")
              + ".");
    }
  }

  private void aboutTheStreams(double tokensPerEvent) {
    String counted =
        "The server counted "
            + Units.number(tokensPerEvent)
            + " tokens for each piece of text that it streamed. ";
    if (tokensPerEvent > UNEVEN) {
      found.add(
          counted
              + "It groups or hides tokens, so the first came before the time given, and the time per token is too low.");
    } else if (tokensPerEvent < 1 / UNEVEN) {
      found.add(
          counted
              + "It splits tokens or leaves some uncounted, such as reasoning, so the time per token may be too high.");
    }
  }

  private void aboutTheServer() {
    if (figures.rates().cachedShare() > NOTICEABLE_SHARE) {
      found.add(
          Units.percent(figures.rates().cachedShare())
              + " of the input tokens came from the server's cache, so new prompts would be slower.");
    }
    if (settings.stream && figures.time(Metric.TTFT).isEmpty()) {
      found.add("The server streamed no text, so there is no time to first token.");
    } else if (settings.stream && Double.isNaN(figures.rates().tokens())) {
      found.add(
          "The server did not count the tokens of every reply. Only a reply with a count has a time per token.");
    }
  }
}
