package dev.modelberth.stress.internal.load;

import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.inference.Input;
import dev.modelberth.inference.internal.Transport;
import dev.modelberth.stress.Metric;
import dev.modelberth.stress.Progress;
import dev.modelberth.stress.Target;
import dev.modelberth.stress.internal.statistics.Confidence;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The options of a check. A builder changes its own, and a check keeps a copy that never changes.
 */
public final class CheckSettings implements Cloneable {
  public static final int MAX_REQUESTS = 100_000_000;
  private static final int DEFAULT_REQUESTS = 30;

  // Of each pair of rivals, at most one may be set.
  public @Nullable Load concurrency;
  public @Nullable Load rate;
  public @Nullable Integer requests;
  public @Nullable Duration duration;

  public int maxInFlight = 1000;
  public int neighbours;
  public int warmUp;
  public boolean warmUpUntilSettled;
  public ProtocolKind protocol = ProtocolKind.COMPLETIONS;
  public UnaryOperator<String> predictBody = UnaryOperator.identity();
  public boolean stream;
  public @Nullable IntFunction<Input> prompts;
  public @Nullable Long seed;
  public GenerationParams generation = GenerationParams.builder().maxInputTokens(128).build();
  public boolean sampling;
  public List<Integer> stopTokenIds = List.of();
  public boolean logProbabilities;
  public boolean ignoreEos;
  public Duration timeout = Duration.ofSeconds(60);
  public Duration stallTimeout = Duration.ZERO;
  public int maxReplyBytes = Transport.MAX_REPLY_BYTES;
  public Credentials credentials = Credentials.environment();
  public List<Target> targets = new ArrayList<>();
  public Map<Metric, Double> goodWithin = new EnumMap<>(Metric.class);
  public @Nullable Confidence confidence;
  public Consumer<Progress> listener = unused -> {};

  public CheckSettings copy() {
    try {
      CheckSettings copy = (CheckSettings) clone();
      copy.targets = new ArrayList<>(targets);
      copy.goodWithin = new EnumMap<>(goodWithin);
      return copy;
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }

  public Load load() {
    return rate != null ? rate : concurrency != null ? concurrency : Load.concurrency(1);
  }

  public int maxRequests() {
    return requests != null ? requests : duration != null ? MAX_REQUESTS : DEFAULT_REQUESTS;
  }
}
