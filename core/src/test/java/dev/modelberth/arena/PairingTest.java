package dev.modelberth.arena;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.modelberth.arena.Pairing.Contender;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PairingTest {
  private final SplittableRandom random = new SplittableRandom(4);

  @Test
  void aNewcomerMeetsItsEqualsMostAndStandsOnEachSideHalfTheTime() {
    List<Pairing> drawn =
        draw(
            new Contender("new", 1000, 50),
            new Contender("equal", 1000, 2000),
            new Contender("far", 1400, 2000));

    assertThat(count(drawn, "new", "equal")).isBetween(4200L, 4800L);
    assertThat(count(drawn, "equal", "new")).isBetween(4200L, 4800L);
    assertThat(count(drawn, "new", "far")).isBetween(300L, 700L);
  }

  @Test
  void aModelFarFromAllOthersStillPlays() {
    List<Pairing> drawn =
        draw(
            new Contender("a", 1000, 100),
            new Contender("b", 1000, 100),
            new Contender("far", 900_000, 100));

    assertThat(count(drawn, "far", "a")).isGreaterThan(500);
  }

  @Test
  void aNewcomerIsRatedWithFarFewerVotesThanUnderUniformPairing() {
    assertThat(votesToRateANewcomer(true)).isLessThan(votesToRateANewcomer(false) / 4);
  }

  @Test
  void oneModelIsNotEnough() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> draw(new Contender("alone", 1000, 0)))
        .withMessage("A battle needs two models, not 1.");
  }

  private static int votesToRateANewcomer(boolean adaptive) {
    League league = new League(5, 0.2, League.spread(21, 300));
    Tally tally = new Tally();
    for (int i = 0; i < 20_000; i++) {
      int left = 1 + i % 20;
      league.play(tally, left, 1 + (left + league.random.nextInt(19)) % 20);
    }
    for (int votes = 0; ; votes += 100) {
      Ratings ratings = BradleyTerry.standard().fit(tally);
      if (ratings.of("0").filter(rating -> rating.upper() - rating.rating() < 30).isPresent()) {
        return votes;
      }
      List<Contender> pool = new ArrayList<>();
      for (int model = 0; model < 21; model++) {
        String name = League.name(model);
        pool.add(
            ratings
                .of(name)
                .filter(unused -> adaptive)
                .map(rating -> new Contender(name, rating.rating(), rating.battles()))
                .orElse(new Contender(name, 1000, 0)));
      }
      for (int i = 0; i < 100; i++) {
        Pairing pair = Pairing.draw(pool, league.random);
        league.play(tally, Integer.parseInt(pair.left()), Integer.parseInt(pair.right()));
      }
    }
  }

  private List<Pairing> draw(Contender... pool) {
    return Stream.generate(() -> Pairing.draw(List.of(pool), random)).limit(10_000).toList();
  }

  private static long count(List<Pairing> drawn, String left, String right) {
    return drawn.stream().filter(new Pairing(left, right)::equals).count();
  }
}
