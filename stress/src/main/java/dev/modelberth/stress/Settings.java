package dev.modelberth.stress;

import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.inference.Input;
import dev.modelberth.inference.internal.Transport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The options of a check. A builder changes its own, and a check keeps a copy that never changes.
 */
final class Settings implements Cloneable {
  static final int MAX_REQUESTS = 100_000_000;
  private static final int DEFAULT_REQUESTS = 30;

  // Of each pair of rivals, at most one may be set.
  @Nullable Load concurrency;
  @Nullable Load rate;
  @Nullable Integer requests;
  @Nullable Duration duration;

  int maxInFlight = 1000;
  int warmUp;
  boolean warmUpUntilSettled;
  Protocol protocol = Protocol.completions();
  boolean stream;
  @Nullable IntFunction<Input> prompts;
  @Nullable Long seed;
  GenerationParams generation = GenerationParams.builder().maxInputTokens(128).build();
  boolean sampling;
  List<Integer> stopTokenIds = List.of();
  boolean logProbabilities;
  boolean ignoreEos;
  Duration timeout = Duration.ofSeconds(60);
  Duration stallTimeout = Duration.ZERO;
  int maxReplyBytes = Transport.MAX_REPLY_BYTES;
  Credentials credentials = Credentials.environment();
  List<Target> targets = new ArrayList<>();
  Map<Metric, Double> goodWithin = new EnumMap<>(Metric.class);
  @Nullable Confidence confidence;
  Consumer<Progress> listener = unused -> {};

  Settings copy() {
    try {
      Settings copy = (Settings) clone();
      copy.targets = new ArrayList<>(targets);
      copy.goodWithin = new EnumMap<>(goodWithin);
      return copy;
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }

  Load load() {
    return rate != null ? rate : concurrency != null ? concurrency : Load.concurrency(1);
  }

  int maxRequests() {
    return requests != null ? requests : duration != null ? MAX_REQUESTS : DEFAULT_REQUESTS;
  }

  Judge judge() {
    return new Judge(
        confidence != null ? confidence : Latencies.USUAL_CONFIDENCE, confidence != null);
  }

  /**
   * The most seconds that a good request takes: as set, or else the loosest target on each time.
   */
  Map<Metric, Double> goodLimits() {
    Map<Metric, Double> limits = new EnumMap<>(goodWithin);
    if (limits.isEmpty()) {
      targets.stream()
          .filter(target -> target.kind == Target.Kind.TIME)
          .forEach(target -> limits.merge(target.metric, target.limit, Math::max));
    }
    return limits;
  }

  List<String> conflicts() {
    List<String> faults = new ArrayList<>();
    if (concurrency != null && rate != null) {
      faults.add("Set a concurrency or a rate, not both.");
    }
    if (requests != null && duration != null) {
      faults.add("Set a number of requests or a duration, not both.");
    }
    if (stream && protocol.kind == Protocol.Kind.PREDICT) {
      faults.add("The predict protocol has no streams.");
    }
    if (!stream && !stallTimeout.isZero()) {
      faults.add("A stall timeout needs streaming.");
    }
    for (Metric metric : List.of(Metric.TTFT, Metric.TPOT)) {
      if (!stream
          && (goodWithin.containsKey(metric) || targets.stream().anyMatch(t -> t.isOn(metric)))) {
        faults.add("A limit on the " + metric.words + " needs streaming.");
      }
    }
    if (goodLimits().isEmpty() && targets.stream().anyMatch(t -> t.kind == Target.Kind.GOODPUT)) {
      faults.add("A goodput target needs a limit on a time, which says what a good request is.");
    }
    return faults;
  }
}
