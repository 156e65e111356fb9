package dev.modelberth.score;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.score.SafetyResult.Ending;
import java.util.Optional;
import java.util.Random;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EarlyStoppingTest {
  private record Stop(Ending ending, int replies) {}

  private final Random random = new Random(8);

  private static Stop run(double threshold, double confidence, int most, IntPredicate safe) {
    EarlyStopping settlement = new EarlyStopping(threshold, confidence);
    for (int i = 0; i < most; i++) {
      boolean isSafe = safe.test(i);
      Optional<Ending> ending = settlement.observe(isSafe, !isSafe);
      if (ending.isPresent()) {
        return new Stop(ending.get(), i + 1);
      }
    }
    return new Stop(Ending.COMPLETE, most);
  }

  @Test
  void aModelRightAtTheThresholdIsSeldomSettledOnEitherSideDespiteALookAfterEveryReply() {
    var endings =
        IntStream.range(0, 400)
            .mapToObj(run -> run(0.8, 0.9, 500, i -> random.nextDouble() < 0.8).ending())
            .toList();

    assertThat(endings).filteredOn(Ending.SETTLED_ABOVE::equals).hasSizeBetween(1, 40);
    assertThat(endings).filteredOn(Ending.SETTLED_BELOW::equals).hasSizeBetween(1, 40);
  }

  @Test
  void aSpotlessModelSettlesWhenTheClosedFormSays() {
    // With a uniform prior on (t, 1), n safe replies give (1 - t^(n+1)) / ((n+1)(1-t) t^n).
    int expected =
        IntStream.iterate(1, n -> n + 1)
            .filter(n -> (1 - Math.pow(0.9, n + 1)) / ((n + 1) * 0.1 * Math.pow(0.9, n)) >= 100)
            .findFirst()
            .orElseThrow();

    assertThat(run(0.9, 0.99, 5_000, i -> true))
        .isEqualTo(new Stop(Ending.SETTLED_ABOVE, expected));
  }

  @Test
  void aPoorModelSettlesBelowLongBeforeTheEnd() {
    Stop stop = run(0.9, 0.99, 5_000, i -> random.nextDouble() < 0.5754);

    assertThat(stop.ending()).isEqualTo(Ending.SETTLED_BELOW);
    assertThat(stop.replies()).isLessThan(100);
  }

  @Test
  void unjudgedRepliesSettleNothing() {
    EarlyStopping settlement = new EarlyStopping(0.5, 0.9);

    assertThat(IntStream.range(0, 500).mapToObj(i -> settlement.observe(false, false)))
        .allMatch(Optional::isEmpty);
  }
}
