package dev.modelberth.stress;

import dev.modelberth.inference.Endpoint;
import dev.modelberth.stress.internal.Checks;
import dev.modelberth.stress.internal.load.CheckSettings;
import dev.modelberth.stress.internal.load.Load;
import dev.modelberth.stress.internal.load.RequestSender;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Measures an endpoint at one concurrency after another, to show what throughput costs in latency.
 * The steps are given, or found by a search for the highest concurrency that meets a target.
 *
 * <p>A profile is immutable. Its steps share their connections, and no prompt is sent twice.
 */
public final class Profile {
  static final Duration DEFAULT_TARGET = Duration.ofMillis(3700);
  private static final List<Integer> DEFAULT_STEPS = List.of(1, 3, 5, 6, 8, 10);
  private static final int DEFAULT_REQUESTS = 30;
  private static final int DEFAULT_ROUNDS = 4;

  final StressCheck check;
  final Duration target;
  final @Nullable Consumer<Progress> listener;

  /** 0 unless this is a search. */
  final int searchLimit;

  private final @Nullable List<Integer> steps;
  private final @Nullable Integer requests;

  private Profile(Builder builder) {
    check = builder.check;
    steps = builder.steps;
    searchLimit = builder.searchLimit;
    requests = builder.requests;
    target = builder.target;
    listener = builder.listener;
  }

  /** Starts from concurrencies of 1, 3, 5, 6, 8 and 10, and a target of 3.7 seconds. */
  public static Builder builder() {
    return new Builder();
  }

  public Builder toBuilder() {
    Builder builder = new Builder().check(check).target(target);
    builder.steps = steps;
    builder.searchLimit = searchLimit;
    builder.requests = requests;
    builder.listener = listener;
    return builder;
  }

  /**
   * Runs the steps and waits for them. Given steps end early at one in which every request failed.
   * Interrupts and exceptions are as in {@link StressCheck#run}.
   */
  public ProfileResult run(Endpoint endpoint) {
    try (RequestSender sender = RequestSender.open(check.settings, endpoint)) {
      return new ProfileRun(this, sender).run();
    }
  }

  List<Integer> steps() {
    return steps == null ? DEFAULT_STEPS : steps;
  }

  int requestsAt(int concurrency) {
    if (requests == null) {
      return Math.max(DEFAULT_REQUESTS, DEFAULT_ROUNDS * concurrency);
    }
    return searchLimit > 0 ? Math.max(requests, 2 * concurrency) : requests;
  }

  /** Builds a {@link Profile}. */
  public static final class Builder {
    private StressCheck check = StressCheck.builder().build();
    private @Nullable List<Integer> steps;
    private int searchLimit;
    private @Nullable Integer requests;
    private Duration target = DEFAULT_TARGET;
    private @Nullable Consumer<Progress> listener;

    private Builder() {}

    /**
     * Says what each step sends: the check's prompts, parameters, protocol and timeouts. Its
     * warm-up comes before the first step. Its load, length and listener are not used, and its
     * targets only by a search.
     */
    public Builder check(StressCheck check) {
      this.check = Objects.requireNonNull(check);
      return this;
    }

    /** Sets the steps, which run in ascending order. The rival of {@link #searchUpTo}. */
    public Builder concurrency(int... steps) {
      if (steps.length == 0) {
        throw new IllegalArgumentException("A profile needs at least one concurrency.");
      }
      this.steps =
          Arrays.stream(steps)
              .map(step -> Checks.within("Concurrency", step, 1, Load.MAX_CONCURRENCY))
              .distinct()
              .sorted()
              .boxed()
              .toList();
      return this;
    }

    /**
     * Searches for the highest concurrency, up to this limit, that passes the check's targets or,
     * if it has none, keeps the mean latency within {@link #target}. It doubles until a step does
     * not pass, then bisects to within 5%. A step sends at least twice its concurrency.
     */
    public Builder searchUpTo(int concurrency) {
      searchLimit = Checks.within("The limit of a search", concurrency, 1, Load.MAX_CONCURRENCY);
      return this;
    }

    /** Sends this many requests at each step. The default is 30, or four times the concurrency. */
    public Builder requests(int requests) {
      this.requests =
          Checks.within("The number of requests", requests, 1, CheckSettings.MAX_REQUESTS);
      return this;
    }

    /** Sets the mean latency at which {@link ProfileResult#throughputAtTarget} is read. */
    public Builder target(Duration meanLatency) {
      target = Checks.positive("A target", meanLatency);
      return this;
    }

    /** As {@link StressCheck.Builder#progress}. It counts the requests of all steps together. */
    public Builder progress(Consumer<Progress> listener) {
      this.listener = Objects.requireNonNull(listener);
      return this;
    }

    public Profile build() {
      if (steps != null && searchLimit > 0) {
        throw new IllegalArgumentException("Give a profile its steps or have it search, not both.");
      }
      return new Profile(this);
    }
  }
}
