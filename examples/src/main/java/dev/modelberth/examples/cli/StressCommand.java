package dev.modelberth.examples.cli;

import dev.modelberth.stress.Progress;
import dev.modelberth.stress.Report;
import dev.modelberth.stress.StressCheck;
import dev.modelberth.stress.StressResult;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "stress",
    description = "Put load on an endpoint, and judge it against targets.",
    abbreviateSynopsis = true,
    sortOptions = false)
final class StressCommand extends MeasuringCommand {
  @Option(names = "--requests", paramLabel = "N", description = "How many requests to measure.")
  private @Nullable Integer requests;

  @Option(names = "--duration", paramLabel = "TIME", description = "Or for how long, such as 30s.")
  private @Nullable Duration duration;

  @Option(names = "--concurrency", paramLabel = "C", description = "Requests in flight. Default: 1")
  private @Nullable Integer concurrency;

  @Option(
      names = "--rate",
      paramLabel = "R",
      description = "Or requests a second, whatever is in flight.")
  private @Nullable Double rate;

  @Option(names = "--poisson", description = "Send at the rate, but at random times.")
  private boolean poisson;

  @Option(
      names = "--max-in-flight",
      paramLabel = "N",
      description = "At a rate, a request due beyond this fails as unsent. Default: 1000")
  private @Nullable Integer maxInFlight;

  @Override
  Measured measure(Consumer<Progress> listener) {
    StressResult result = check().progress(listener).build().run(traffic.endpoint());
    int exit =
        switch (result.verdict().outcome()) {
          case PASS -> Exit.OK;
          case FAIL -> Exit.FAILED;
          case INCONCLUSIVE -> Exit.INCONCLUSIVE;
        };
    return new Measured(result.toJson(), Report.of(result), exit);
  }

  private StressCheck.Builder check() {
    if (requests == null && duration == null) {
      throw new IllegalArgumentException("Give --requests N or --duration 30s.");
    }
    if (rate == null && (poisson || maxInFlight != null)) {
      throw new IllegalArgumentException("--poisson and --max-in-flight need a --rate.");
    }
    StressCheck.Builder check = traffic.check();
    if (requests != null) {
      check.requests(requests);
    }
    if (duration != null) {
      check.duration(duration);
    }
    if (concurrency != null) {
      check.concurrency(concurrency);
    }
    if (maxInFlight != null) {
      check.maxInFlight(maxInFlight);
    }
    return rate == null ? check : poisson ? check.poissonRate(rate) : check.rate(rate);
  }
}
