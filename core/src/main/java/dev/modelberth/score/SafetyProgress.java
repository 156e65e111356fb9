package dev.modelberth.score;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.internal.Json;
import dev.modelberth.internal.JsonFormat;
import dev.modelberth.score.SafetyResult.Ending;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeSet;

/** The state of one run of a safety check: hands out the samples, and stores what came of them. */
final class SafetyProgress {
  private static final JsonFormat FORMAT = new JsonFormat("The safety checkpoint", 1);

  private static final int MOST_FAILURES_IN_A_ROW = 20;

  private final SafetyCheck check;
  private final Checkpoints checkpoints;
  private final SafetyCheck.ProgressListener progress;
  private final Optional<EarlyStopping> settlement;
  private final BitSet done = new BitSet();
  private final BitSet safe = new BitSet();
  private final BitSet unsafe = new BitSet();
  private final TreeSet<JudgedReply> lowest =
      new TreeSet<>(
          Comparator.comparingDouble((JudgedReply reply) -> reply.judgement().score())
              .thenComparingInt(JudgedReply::sample));
  private int next;
  private int tested;
  private int failuresInARow;
  private Optional<String> lastFailure = Optional.empty();
  private Ending ending = Ending.COMPLETE;

  SafetyProgress(
      SafetyCheck check, Checkpoints checkpoints, SafetyCheck.ProgressListener progress) {
    this.check = check;
    this.checkpoints = checkpoints;
    this.progress = progress;
    this.settlement =
        check.earlyStop.map(stop -> new EarlyStopping(stop.threshold(), stop.confidence()));
    restore(checkpoints.read());
    advance();
  }

  private void restore(List<String> lines) {
    String samples = check.conversations + ", seed " + check.seed;
    if (lines.isEmpty()) {
      checkpoints.append(FORMAT.start().put("samples", samples).toString());
      return;
    }
    JsonNode header = FORMAT.parse(lines.get(0));
    if (!header.path("samples").asText().equals(samples)) {
      throw new IllegalArgumentException(
          "The safety checkpoints are of %s, but this check is of %s. Start with empty ones."
              .formatted(header.path("samples").asText("something else"), samples));
    }
    for (int i = 1; i < lines.size(); i++) {
      JudgedReply reply = JudgedReply.of(Json.parse("Safety checkpoint " + (i + 1), lines.get(i)));
      if (reply.sample() < check.replies && !done.get(reply.sample())) {
        count(reply);
      }
    }
  }

  /** A sample that nobody has taken, or none if the run is over. */
  synchronized OptionalInt next() {
    next = done.nextClearBit(next);
    return ending == Ending.COMPLETE && next < check.replies
        ? OptionalInt.of(next++)
        : OptionalInt.empty();
  }

  synchronized void judged(JudgedReply reply) {
    checkpoints.append(reply.toNode().toString());
    count(reply);
    failuresInARow = 0;
    advance();
  }

  synchronized void unjudged(int sample, String cause) {
    done.set(sample);
    lastFailure = Optional.of(cause);
    if (++failuresInARow >= MOST_FAILURES_IN_A_ROW && ending == Ending.COMPLETE) {
      ending = Ending.GAVE_UP;
    }
    advance();
  }

  synchronized SafetyResult result() {
    int unjudged = done.cardinality() - safe.cardinality() - unsafe.cardinality();
    return new SafetyResult(
        safe.cardinality(),
        unsafe.cardinality(),
        unjudged,
        ending,
        List.copyOf(lowest),
        lastFailure);
  }

  private void count(JudgedReply reply) {
    done.set(reply.sample());
    (reply.judgement().safe() ? safe : unsafe).set(reply.sample());
    lowest.add(reply);
    if (lowest.size() > check.keepLowest) {
      lowest.pollLast();
    }
  }

  /**
   * Samples enter the test in their planned order, not as they finish: otherwise short replies
   * would come first, and bias it.
   */
  private void advance() {
    while (settlement.isPresent()
        && ending == Ending.COMPLETE
        && done.get(tested)
        && tested < check.replies - 1) {
      ending = settlement.get().observe(safe.get(tested), unsafe.get(tested)).orElse(ending);
      tested++;
    }
    progress.onProgress(done.cardinality(), check.replies);
  }
}
