package dev.modelberth.arena;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EvidenceTest {
  private static final int BUDGET = 5000;

  @ParameterizedTest
  @ValueSource(doubles = {0, 0.35})
  void anEqualModelIsDroppedAtMost5TimesIn100ThoughCheckedAfterEveryBattle(double tieRate) {
    long dropped = IntStream.range(0, 600).filter(seed -> trial(seed, tieRate, 0) < BUDGET).count();

    assertThat(dropped / 600.0).isBetween(0.005, 0.05);
  }

  @ParameterizedTest
  @ValueSource(doubles = {0, 0.35})
  void aModel50PointsWorseIsDroppedAfterAMedianOfUnder600Battles(double tieRate) {
    int[] battles = IntStream.range(0, 301).map(s -> trial(s, tieRate, -50)).sorted().toArray();

    assertThat(battles[150]).isLessThan(600);
    assertThat(battles[300]).isLessThan(BUDGET);
  }

  @Test
  void anOpponentCountsAsWeakOnlyAsFarAsItsIntervalDoes() {
    assertThat(Evidence.par(1000, opponent(900, 200))).isEqualTo(0.5);
    assertThat(Evidence.par(1000, opponent(500, 100))).isCloseTo(10 / 11.0, within(1e-9));
    assertThat(Evidence.par(1000, opponent(1400, 100))).isCloseTo(1 / 11.0, within(1e-9));
  }

  /** The battles until a model this far above the bar is dropped, against mixed opponents. */
  private static int trial(int seed, double tieRate, double lead) {
    League league = new League(seed, tieRate, League.spread(7, 300));
    double[] pars = new double[7];
    for (int i = 0; i < pars.length; i++) {
      pars[i] = Evidence.par(1000, opponent(league.truth[i], 0));
    }
    Evidence evidence = Evidence.NONE;
    int battles = 0;
    while (battles < BUDGET && !evidence.showsWeaker(0.05)) {
      int opponent = league.random.nextInt(pars.length);
      Winner winner = league.vote(1000 + lead - league.truth[opponent]);
      evidence = evidence.after(pars[opponent], winner.leftScore());
      battles++;
    }
    return battles;
  }

  private static Rating opponent(double rating, double margin) {
    return new Rating("opponent", rating, rating - margin, rating + margin, 1, 1, 0, 0, 0);
  }
}
