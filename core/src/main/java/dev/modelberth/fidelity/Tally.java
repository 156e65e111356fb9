package dev.modelberth.fidelity;

import dev.modelberth.fidelity.FidelityResult.Estimate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.ToDoubleFunction;

/**
 * The comparisons so far. Those within one reply are alike, so an interval comes from drawing whole
 * replies again, with a fixed seed.
 */
final class Tally {
  private static final int DRAWS = 2000;
  private static final int DRAWS_IN_EACH_TAIL = DRAWS / 40;
  private static final double Z = 1.96;

  /** The sums over one reply. */
  record Compared(int tokens, double divergence, int agreed) {}

  private final List<Compared> replies = new ArrayList<>();

  void add(Compared reply) {
    replies.add(reply);
  }

  int replies() {
    return replies.size();
  }

  int tokens() {
    return replies.stream().mapToInt(Compared::tokens).sum();
  }

  Estimate divergence() {
    return perToken(Compared::divergence);
  }

  /** No narrower than Wilson's interval, since drawing again shows no spread if all agree. */
  Estimate agreement() {
    Estimate drawn = perToken(Compared::agreed);
    double share = drawn.value();
    double pull = Z * Z / tokens();
    double middle = (share + pull / 2) / (1 + pull);
    double reach = Math.sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull);
    return new Estimate(
        share,
        Math.max(0, Math.min(drawn.lower(), middle - reach)),
        Math.min(1, Math.max(drawn.upper(), middle + reach)));
  }

  private Estimate perToken(ToDoubleFunction<Compared> sum) {
    Random random = new Random(0);
    double[] means = new double[DRAWS];
    for (int draw = 0; draw < DRAWS; draw++) {
      means[draw] = mean(random.ints(replies(), 0, replies()).mapToObj(replies::get).toList(), sum);
    }
    Arrays.sort(means);
    return new Estimate(
        mean(replies, sum), means[DRAWS_IN_EACH_TAIL], means[DRAWS - 1 - DRAWS_IN_EACH_TAIL]);
  }

  private static double mean(List<Compared> some, ToDoubleFunction<Compared> sum) {
    return some.stream().mapToDouble(sum).sum() / some.stream().mapToInt(Compared::tokens).sum();
  }
}
