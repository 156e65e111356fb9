package dev.modelberth.fidelity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PredictionTest {
  @Test
  void isKlDivergenceWhereBothListEveryToken() {
    double expected =
        0.5 * Math.log(0.5 / 0.25) + 0.3 * Math.log(0.3 / 0.7) + 0.2 * Math.log(0.2 / 0.05);

    assertThat(top(3, 0.5, 0.3, 0.2).divergenceOf(top(3, 0.25, 0.7, 0.05)))
        .isCloseTo(expected, within(1e-9));
  }

  @Test
  void aFirstChoiceThatTheOtherDoesNotEvenListCountsAtTheOthersLast() {
    Prediction sure = new Prediction(Map.of(7, 1.0), 0);

    assertThat(sure.divergenceOf(top(2, 0.4, 0.1, 0.1, 0.1, 0.1, 0.1, 0.09, 0.01)))
        .isCloseTo(Math.log(10), within(1e-9));
  }

  @Test
  void neverExceedsTheWholeDivergenceAndFindsMostOfIt() {
    Random random = new Random(1);
    double found = 0;
    double whole = 0;
    for (int round = 0; round < 200; round++) {
      double[] logits = random.doubles(300).map(u -> -2 * Math.log(u)).toArray();
      double[] p = softmax(logits);
      double[] q =
          softmax(Arrays.stream(logits).map(logit -> logit + random.nextGaussian()).toArray());
      double exact = IntStream.range(0, 300).mapToDouble(i -> p[i] * Math.log(p[i] / q[i])).sum();

      double bound = top(20, p).divergenceOf(top(20, q));

      assertThat(bound).isBetween(0.0, exact + 1e-5);
      found += bound;
      whole += exact;
    }
    assertThat(found).isGreaterThan(0.7 * whole);
  }

  @Test
  void aboutNineteenIntervalsInTwentyHoldTheTruth() {
    Random random = new Random(2);
    int held = 0;
    for (int round = 0; round < 200; round++) {
      Tally tally = new Tally();
      for (int reply = 0; reply < 32; reply++) {
        // All of a reply's tokens are alike, so there are 32 samples and not 512.
        tally.add(new Tally.Compared(16, 16 * (0.1 + 0.03 * random.nextGaussian()), 16));
      }
      FidelityResult.Estimate found = tally.divergence();
      held += found.lower() <= 0.1 && 0.1 <= found.upper() ? 1 : 0;
      if (round == 0) {
        // Wilson's bound for 512 of 512.
        assertThat(tally.agreement().lower()).isCloseTo(512 / (512 + 3.8416), within(1e-6));
      }
    }
    assertThat(held).isBetween(178, 198);
  }

  private static double[] softmax(double[] logits) {
    double total = Arrays.stream(logits).map(Math::exp).sum();
    return Arrays.stream(logits).map(logit -> Math.exp(logit) / total).toArray();
  }

  private static Prediction top(int count, double... chances) {
    Map<Integer, Double> listed = new LinkedHashMap<>();
    IntStream.range(0, chances.length)
        .boxed()
        .sorted(Comparator.comparing(id -> -chances[id]))
        .limit(count)
        .forEach(id -> listed.put(id, chances[id]));
    return new Prediction(listed, Collections.min(listed.values()));
  }
}
