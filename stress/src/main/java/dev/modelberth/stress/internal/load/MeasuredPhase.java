package dev.modelberth.stress.internal.load;

import dev.modelberth.inference.internal.Reply;
import dev.modelberth.stress.Failure;
import dev.modelberth.stress.Metric;
import dev.modelberth.stress.Progress;
import dev.modelberth.stress.internal.statistics.TimeLog;
import dev.modelberth.stress.internal.statistics.Timeline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The measured phase: keeps every time, and sums of the rest. Read it once its threads are gone.
 */
public final class MeasuredPhase implements LoadPhase {
  private static final Metric[] METRICS = Metric.values();
  private static final int MAX_LISTED = 1000;
  private static final int BLANK_IN_A_ROW = 5;

  public final Timeline timeline = new Timeline();
  public long requests;
  public long successes;
  public long good;

  /** Successes whose tokens the server did not count. */
  public long uncounted;

  public long outputTokens;

  /** The input tokens of those replies that said how many were cached. */
  public long cacheableTokens;

  public long cachedTokens;
  public double secondsInFlight;
  public double secondsDelayed;

  /** Replies with no text and no tokens. */
  public long blank;

  /** Of the streams that had text and a count: their events with text, and their tokens. */
  public long streamedPieces;

  public long streamedTokens;

  private final boolean expectsText;
  private long blankInARow;
  private final int maxRequests;
  private final long maxNanos;
  private final Map<Metric, Double> goodLimits;
  private final TimeLog[] times = {new TimeLog(), new TimeLog(), new TimeLog()};
  private final Map<Failure.Cause, Failure> failures = new EnumMap<>(Failure.Cause.class);
  private final List<Sample> listed = new ArrayList<>();
  private boolean begun;
  private long beganAt;
  private long lastEnd;
  private long fullLoadNanos = Long.MAX_VALUE;
  private double successesAtFullLoad;

  public MeasuredPhase(CheckSettings settings, Map<Metric, Double> goodLimits) {
    maxRequests = settings.maxRequests();
    maxNanos = settings.duration == null ? Long.MAX_VALUE : settings.duration.toNanos();
    this.goodLimits = goodLimits;
    expectsText = settings.protocol != ProtocolKind.PREDICT;
  }

  @Override
  public synchronized void begin(long at) {
    begun = true;
    beganAt = at;
  }

  @Override
  public boolean admits(long index, long nanos) {
    return index < maxRequests && nanos < maxNanos;
  }

  @Override
  public synchronized void record(Sample sample) {
    requests++;
    lastEnd = Math.max(lastEnd, sample.endAt() - beganAt);
    secondsInFlight += (sample.endAt() - sample.sentAt()) / 1e9;
    secondsDelayed += sample.delay() / 1e9;
    Failure failure = failureOf(sample);
    timeline.add(
        (sample.startAt() - beganAt) / 1e9,
        failure == null ? sample.seconds(Metric.LATENCY) : Double.NaN);
    if (failure == null) {
      recordSuccess(sample);
    } else {
      failures.merge(
          failure.cause(),
          failure,
          (first, unused) -> new Failure(first.cause(), first.count() + 1, first.example()));
    }
  }

  @Override
  public synchronized void drain(long at) {
    fullLoadNanos = Math.min(fullLoadNanos, at - beganAt);
  }

  @Override
  public synchronized Progress progress() {
    if (maxNanos == Long.MAX_VALUE) {
      return new Progress("stress", requests, maxRequests, "requests");
    }
    long total = Duration.ofNanos(maxNanos).plusSeconds(1).minusNanos(1).toSeconds();
    long nanos = begun ? System.nanoTime() - beganAt : 0;
    return new Progress(
        "stress", nanos >= maxNanos ? total : nanos / 1_000_000_000, total, "seconds");
  }

  /** From the first request to the last reply, or to the end of a duration that was sat out. */
  public double seconds(boolean completed) {
    boolean satOut = completed && maxNanos != Long.MAX_VALUE && requests < maxRequests;
    return Math.max(lastEnd, satOut ? maxNanos : 0) / 1e9;
  }

  /** NaN unless a fixed concurrency ran to its end. */
  public double steadyThroughput() {
    return fullLoadNanos == Long.MAX_VALUE ? Double.NaN : successesAtFullLoad * 1e9 / fullLoadNanos;
  }

  public double[] drainSorted(Metric metric) {
    return times[List.of(METRICS).indexOf(metric)].drainSorted();
  }

  /** In the order they were sent. Empty if there are too many to list. */
  public List<Duration> latenciesInOrder() {
    return successes > MAX_LISTED
        ? List.of()
        : listed.stream()
            .sorted(Comparator.comparingLong(sample -> sample.startAt() - beganAt))
            .map(sample -> Duration.ofNanos(sample.endAt() - sample.startAt()))
            .toList();
  }

  /** The commonest first. */
  public List<Failure> failures() {
    return failures.values().stream()
        .sorted(Comparator.comparingLong(Failure::count).reversed())
        .toList();
  }

  /** A model may say nothing now and then. A server that keeps doing so is not generating. */
  private @Nullable Failure failureOf(Sample sample) {
    if (sample.failure() != null || !expectsText) {
      return sample.failure();
    }
    blankInARow = sample.reply().isBlank() ? blankInARow + 1 : 0;
    blank += sample.reply().isBlank() ? 1 : 0;
    return blankInARow < BLANK_IN_A_ROW
        ? null
        : new Failure(
            Failure.Cause.EMPTY,
            1,
            "The server answered 200 with no text and no tokens, "
                + BLANK_IN_A_ROW
                + " times in a row.");
  }

  private void recordSuccess(Sample sample) {
    if (++successes <= MAX_LISTED) {
      listed.add(sample);
    }
    boolean isGood = true;
    for (int i = 0; i < METRICS.length; i++) {
      double seconds = sample.seconds(METRICS[i]);
      times[i].add(seconds);
      Double limit = goodLimits.get(METRICS[i]);
      // A reply of one token has no time per token to miss. One of none never showed a first.
      isGood &=
          limit == null || seconds <= limit || (Double.isNaN(seconds) && METRICS[i] == Metric.TPOT);
    }
    good += isGood ? 1 : 0;

    // A request that outlasts the full load counts for the share of its time that fell within it.
    double within =
        (double) (fullLoadNanos - Math.max(0, sample.sentAt() - beganAt))
            / Math.max(1, sample.endAt() - sample.sentAt());
    successesAtFullLoad += Math.max(0, Math.min(1, within));

    Reply reply = sample.reply();
    uncounted += reply.outputTokens() < 0 ? 1 : 0;
    outputTokens += Math.max(0, reply.outputTokens());
    if (reply.pieces() > 0 && reply.outputTokens() >= 0) {
      streamedPieces += reply.pieces();
      // The token that ends a candidate is counted, and has no text.
      streamedTokens +=
          Math.max(
              Math.min(reply.pieces(), reply.outputTokens()),
              reply.outputTokens() - sample.candidates());
    }
    if (reply.cachedTokens() >= 0 && reply.inputTokens() > 0) {
      cacheableTokens += reply.inputTokens();
      cachedTokens += reply.cachedTokens();
    }
  }
}
