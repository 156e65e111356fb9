package dev.modelberth.arena;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.modelberth.arena.RetirementPolicy.Retirement;
import dev.modelberth.arena.RetirementPolicy.Trial;
import java.util.List;
import org.junit.jupiter.api.Test;

class RetirementPolicyTest {
  private static final Evidence DAMNING = new Evidence(4, 4, 4);
  private static final List<Trial> POOL =
      List.of(
          trial("test-account", 1300, 6000, Evidence.NONE, false, false),
          trial("best", 1200, 6000, Evidence.NONE, true, false),
          trial("veteran", 1100, 5000, Evidence.NONE, true, false),
          trial("recovered", 1010, 900, DAMNING, true, false),
          trial("weak", 950, 400, DAMNING, true, false),
          trial("unproven", 900, 20, Evidence.NONE, true, false),
          trial("weakest", 800, 90, DAMNING, true, false),
          trial("anchor", 700, 9000, DAMNING, true, true));

  @Test
  void retiresTheProvenWeakAndTheSpentAndSaysWhich() {
    assertThat(RetirementPolicy.builder().keepTop(1).build().select(POOL))
        .extracting(Retirement::model, Retirement::reason)
        .containsExactly(
            tuple(
                "weakest",
                "underperforming: rated 800 after 90 battles, shown below the bar of 1000"),
            tuple(
                "weak",
                "underperforming: rated 950 after 400 battles, shown below the bar of 1000"),
            tuple("veteran", "battle budget spent: rated 1100 after 5,000 battles"),
            tuple("test-account", "battle budget spent: rated 1300 after 6,000 battles"));
  }

  @Test
  void aCappedPassTakesTheWeakestFirst() {
    assertThat(RetirementPolicy.builder().maxPerPass(1).build().select(POOL))
        .extracting(Retirement::model)
        .containsExactly("weakest");
    assertThat(RetirementPolicy.none().select(POOL)).isEmpty();
  }

  @Test
  void theBarIsTheMedianInServiceUnlessItIsFixed() {
    List<Rating> ratings = POOL.stream().map(Trial::rating).toList();

    assertThat(RetirementPolicy.standard().bar(ratings)).isEqualTo(980);
    assertThat(RetirementPolicy.builder().bar(1114).build().bar(ratings)).isEqualTo(1114);
  }

  private static Trial trial(
      String name, double rating, long battles, Evidence evidence, boolean ranked, boolean spared) {
    Rating rated = new Rating(name, rating, rating - 9, rating + 9, 1, battles, 0, 0, 0);
    return new Trial(rated, 1000, battles, evidence, ranked, spared);
  }
}
