package dev.modelberth.route;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.modelberth.route.internal.Counter;
import dev.modelberth.route.internal.TrialCounts;
import dev.modelberth.stress.Verdict;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PromotionJudgeTest {
  private static final Promotion PROMOTION = Promotion.builder().replies(100).build();

  private final Map<Counter, Long> counts = new HashMap<>();

  private void count(double share, String measure, long candidate, long stable) {
    counts.put(new Counter(1, share, true, measure), candidate);
    counts.put(new Counter(1, share, false, measure), stable);
  }

  private Comparison at(double share) {
    return new TrialCounts(1, counts).compare(share, 0, 0);
  }

  /** What makes the test valid at any time: by chance alone, the odds are expected to stay at 1. */
  @ParameterizedTest
  @CsvSource({"failures, FAILURES", "likes, LIKES"})
  void theOddsOfAnEqualCandidateAverageOneOverAllOutcomes(String measure, Signal signal) {
    double mean = 0;
    for (int outcome = 0; outcome < 1 << 8; outcome++) {
      int early = Integer.bitCount(outcome & 15);
      int late = Integer.bitCount(outcome >> 4);
      count(5, measure + ".evidence", early, 4 - early);
      count(40, measure + ".evidence", late, 4 - late);
      double chance =
          Math.pow(0.05, early)
              * Math.pow(0.95, 4 - early)
              * Math.pow(0.4, late)
              * Math.pow(0.6, 4 - late);
      mean += chance * at(40).figure(signal).odds();
    }

    assertThat(mean).isCloseTo(1, within(1e-9));
  }

  @Test
  void aCandidateThatGivesWayUnderLoadCannotLiveOnItsEarlierSteps() {
    count(5, "slow_replies.evidence", 5_000, 95_000);
    count(50, "slow_replies.evidence", 90, 30);

    assertThat(PROMOTION.judge(at(50)).outcome()).isEqualTo(Verdict.Outcome.FAIL);
  }

  @Test
  void aCandidateThatFailsItsOnlyConversationIsNeitherCondemnedNorPassed() {
    count(50, "replies", 500, 500);
    count(50, "failures", 500, 0);
    count(50, "failures.evidence", 1, 0);

    assertThat(PROMOTION.judge(at(50)).toString())
        .startsWith(
            "inconclusive: The candidate looks worse: 500 failures in 500 against 0 in 500");
  }

  @Test
  void aCandidateIsNotBlamedForAnsweringFirstOrForAnsweringMore() {
    count(25, "replies", 27, 1);
    count(25, "unfinished_replies.evidence", 21, 1);
    assertThat(at(25).figure(Signal.UNFINISHED_REPLIES).odds()).isLessThan(2);

    count(25, "replies", 1000, 3000);
    count(25, "failures", 0, 2000);
    count(25, "unfinished_replies.evidence", 800, 800);
    assertThat(at(25).figure(Signal.UNFINISHED_REPLIES).odds()).isLessThan(2);
  }

  @Test
  void bothSidesNeedFreshReplies() {
    count(5, "replies", 1000, 1000);
    count(50, "replies", 100, 99);
    assertThat(PROMOTION.judge(at(50)).outcome()).isEqualTo(Verdict.Outcome.INCONCLUSIVE);

    count(50, "replies", 100, 100);
    assertThat(PROMOTION.judge(at(50)).passed()).isTrue();
  }

  @Test
  void stepsMustRiseAndLeaveSomethingToCompareWith() {
    for (double[] steps : new double[][] {{0}, {50, 50}, {10, 100}, {Double.NaN}}) {
      assertThatThrownBy(() -> Promotion.builder().steps(steps))
          .hasMessageContaining("Steps are percentages");
    }
  }
}
