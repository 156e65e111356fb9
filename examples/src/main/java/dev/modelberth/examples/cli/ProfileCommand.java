package dev.modelberth.examples.cli;

import dev.modelberth.stress.Profile;
import dev.modelberth.stress.ProfileResult;
import dev.modelberth.stress.Progress;
import dev.modelberth.stress.Report;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "profile",
    description = "Measure throughput against latency as concurrency rises.",
    abbreviateSynopsis = true,
    sortOptions = false)
final class ProfileCommand extends MeasuringCommand {
  @Option(
      names = "--concurrency",
      split = ",",
      paramLabel = "C",
      description = "The steps. Default: 1,3,5,6,8,10")
  private int @Nullable [] steps;

  @Option(
      names = "--search",
      paramLabel = "MAX",
      description =
          "Or find the highest concurrency up to MAX that meets --require, or else --target.")
  private @Nullable Integer searchLimit;

  @Option(
      names = "--requests",
      paramLabel = "N",
      description = "At each step. Default: 30, or four times the concurrency")
  private @Nullable Integer requests;

  @Option(
      names = "--target",
      paramLabel = "TIME",
      description = "The mean latency to read throughput at. Default: 3.7s")
  private @Nullable Duration target;

  @Override
  Measured measure(Consumer<Progress> listener) {
    ProfileResult result = profile().progress(listener).build().run(traffic.endpoint());
    // A search goes past what the server can take, so failures on the way are expected.
    boolean done = searchLimit == null ? result.failed() == 0 : result.highestPassing().isPresent();
    int exit = result.interrupted() ? Exit.INCONCLUSIVE : done ? Exit.OK : Exit.FAILED;
    return new Measured(result.toJson(), Report.of(result), exit);
  }

  private Profile.Builder profile() {
    if (searchLimit == null && traffic.hasTargets()) {
      throw new IllegalArgumentException(
          "A profile takes --require and --confidence only with --search.");
    }
    Profile.Builder profile = Profile.builder().check(traffic.check().build());
    if (steps != null) {
      profile.concurrency(steps);
    }
    if (searchLimit != null) {
      profile.searchUpTo(searchLimit);
    }
    if (requests != null) {
      profile.requests(requests);
    }
    return target == null ? profile : profile.target(target);
  }
}
