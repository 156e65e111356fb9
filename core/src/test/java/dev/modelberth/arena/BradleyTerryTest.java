package dev.modelberth.arena;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import dev.modelberth.fixtures.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BradleyTerryTest {
  private static final BradleyTerry STANDARD = BradleyTerry.standard();

  @Test
  void agreesWithEvalicaOnCrowdVotes() throws IOException {
    Map<String, Double> reference = new HashMap<>();
    List<String> lines = Files.readAllLines(Checkout.shared("battles/llmfao-bradley-terry.csv"));
    for (String line : lines.subList(1, lines.size())) {
      int score = line.lastIndexOf(',');
      reference.put(
          line.substring(line.indexOf(',') + 1, score),
          400 * Math.log10(Double.parseDouble(line.substring(score + 1))));
    }
    double mean = reference.values().stream().mapToDouble(x -> x).average().orElseThrow();

    Ratings ratings =
        STANDARD.fit(VoteFile.read(Checkout.shared("battles/llmfao-votes.csv")).tally());

    assertThat(ratings.all())
        .hasSize(59)
        .allSatisfy(
            rating ->
                assertThat(rating.rating())
                    .isCloseTo(reference.get(rating.name()) - mean + 1000, within(0.01)));
  }

  @Test
  void twoModelsGetTheTextbookLogOddsAndStandardError() {
    Ratings ratings = STANDARD.fit(new Tally().addAll("a", "b", 0, 75, 25, 0));

    Rating a = ratings.of("a").orElseThrow();
    double logOddsError = Math.sqrt(1 / 75.0 + 1 / 25.0);
    assertThat(a.rating()).isCloseTo(1000 + 200 * Math.log10(3), within(1e-6));
    assertThat(a.upper() - a.rating())
        .isCloseTo(1.96 * logOddsError * 200 / Math.log(10), within(0.01));
    assertThat(a.winRatio()).isEqualTo(0.75);
  }

  @Test
  void aTieIsHalfAWin() {
    Ratings ratings = STANDARD.fit(new Tally().addAll("a", "b", 0, 50, 0, 50));

    assertThat(ratings.all().get(0).rating()).isCloseTo(1000 + 200 * Math.log10(3), within(1e-6));
  }

  @ParameterizedTest
  @CsvSource({"0, 2000", "0.4, 2000", "0.4, 0"})
  void intervalsCoverTheTruth95TimesIn100(double tieRate, int exactUpTo) {
    int covered = 0;
    for (int seed = 0; seed < 100; seed++) {
      League league = new League(seed, tieRate, League.spread(20, 400));
      covered +=
          (int)
              STANDARD.fit(league.uniformBattles(2000), exactUpTo).all().stream()
                  .filter(league::covers)
                  .count();
    }
    assertThat(covered / 2000.0).isBetween(0.93, 0.97);
  }

  @Test
  void anchoredIntervalsIncludeTheDoubtAboutTheAnchor() {
    BradleyTerry anchored = BradleyTerry.builder().anchor("0", 900).build();
    int covered = 0;
    for (int seed = 0; seed < 400; seed++) {
      League league = new League(seed, 0.2, League.spread(6, 200));
      Ratings ratings = anchored.fit(league.uniformBattles(600));
      assertThat(ratings.of("0").orElseThrow())
          .extracting(Rating::lower, Rating::rating, Rating::upper)
          .containsOnly(900.0);
      covered += (int) ratings.all().stream().filter(league::covers).count() - 1;
    }
    assertThat(covered / 2000.0).isBetween(0.92, 0.98);
  }

  @Test
  void approximateIntervalsFollowTheDriftAlongAHistoryOfContemporaries() {
    League league = new League(1, 0.2, League.spread(600, 1200));
    Tally tally = new Tally();
    for (int i = 0; i < 60_000; i++) {
      int left = league.random.nextInt(599);
      league.play(tally, left, Math.min(599, left + 1 + league.random.nextInt(8)));
    }

    Ratings exact = STANDARD.fit(tally);
    Ratings approximate = STANDARD.fit(tally, 0);

    DoubleSummaryStatistics ratios =
        exact.all().stream()
            .mapToDouble(r -> width(approximate.of(r.name()).orElseThrow()) / width(r))
            .summaryStatistics();
    assertThat(approximate.approximateIntervals()).isTrue();
    assertThat(exact.approximateIntervals()).isFalse();
    assertThat(ratios.getMin()).isGreaterThan(0.75);
    assertThat(ratios.getMax()).isLessThan(1.25);
  }

  @Test
  void unbeatenAndWinlessModelsGetFiniteRatingsThatGrowWithTheEvidence() {
    Tally tally =
        new Tally()
            .addAll("a", "b", 0, 40, 60, 0)
            .addAll("often", "a", 0, 100, 0, 0)
            .addAll("once", "a", 0, 1, 0, 0)
            .addAll("winless", "a", 0, 0, 10, 0);

    List<Rating> all = STANDARD.fit(tally).all();

    assertThat(all).extracting(Rating::name).containsExactly("often", "once", "b", "a", "winless");
    assertThat(all).allSatisfy(rating -> assertThat(width(rating)).isBetween(1.0, 2000.0));
    assertThat(all.get(2).rating() - all.get(3).rating())
        .isCloseTo(400 * Math.log10(1.5), within(1e-4));
  }

  @Test
  void aLongChainOfUnbeatenModelsKeepsItsOrder() {
    Tally tally = new Tally();
    for (int i = 0; i < 2500; i++) {
      tally.add(League.name(i), League.name(i + 1), Winner.LEFT);
    }

    assertThat(STANDARD.fit(tally).all())
        .extracting(rating -> Integer.parseInt(rating.name()))
        .isSorted();
  }

  @Test
  void groupsThatNeverMetAreReportedAndRankedApart() {
    Tally tally =
        new Tally()
            .addAll("a", "b", 0, 900, 100, 0)
            .addAll("x", "y", 0, 600, 400, 0)
            .addAll("y", "z", 0, 600, 400, 0);

    Ratings plain = STANDARD.fit(tally);
    Ratings anchored = BradleyTerry.builder().anchor("b", 1114).build().fit(tally);

    assertThat(plain.groups()).hasSize(2);
    assertThat(plain.groups().get(0)).extracting(Rating::name).containsExactly("x", "y", "z");
    assertThat(plain.groups().get(0)).extracting(Rating::rank).containsExactly(1, 2, 3);
    assertThat(anchored.groups().get(0)).extracting(Rating::name).containsExactly("a", "b");
    assertThat(anchored.of("y").orElseThrow().rating()).isCloseTo(1000, within(1e-4));
  }

  @Test
  void modelsThatTheVotesCannotTellApartShareARank() {
    Tally tally =
        new Tally()
            .addAll("a", "b", 0, 51, 49, 0)
            .addAll("a", "c", 0, 90, 10, 0)
            .addAll("b", "c", 0, 90, 10, 0);

    assertThat(STANDARD.fit(tally).all()).extracting(Rating::rank).containsExactly(1, 1, 3);
  }

  @Test
  void lengthControlTakesAwayWhatAModelWinsByTalkingMore() {
    League league = new League(3, 0.1, 1000, 1000, 1000);
    Tally tally = new Tally();
    for (int i = 0; i < 30_000; i++) {
      int left = i % 3;
      int right = league.opponentOf(left);
      int leftLength = league.random.nextInt(20, left == 0 ? 400 : 150);
      int rightLength = league.random.nextInt(20, right == 0 ? 400 : 150);
      Winner winner = league.vote(300.0 * (leftLength - rightLength) / (leftLength + rightLength));
      tally.add(League.name(left), League.name(right), winner, leftLength, rightLength);
    }

    Ratings controlled = BradleyTerry.builder().controlLength(true).build().fit(tally);

    assertThat(STANDARD.fit(tally).of("0").orElseThrow().lower()).isGreaterThan(1050);
    assertThat(controlled.all()).allMatch(league::covers);
    assertThat(controlled.lengthEffect().orElseThrow()).isCloseTo(100, within(8.0));
  }

  @Property(tries = 60, seed = "9")
  void theOrderTheSidesAndTheNamesChangeNothing(@ForAll long seed, @ForAll boolean controlLength) {
    record Vote(int left, int right, int winner, int leftLength, int rightLength) {}
    Random random = new Random(seed);
    int models = 2 + random.nextInt(12);
    List<Vote> votes = new ArrayList<>();
    for (int i = random.nextInt(80); i >= 0; i--) {
      int left = random.nextInt(models);
      int right = (left + 1 + random.nextInt(models - 1)) % models;
      votes.add(new Vote(left, right, random.nextInt(3), random.nextInt(9), random.nextInt(9)));
    }
    List<Winner> winners = List.of(Winner.LEFT, Winner.TIE, Winner.RIGHT);
    Tally original = new Tally();
    for (Vote v : votes) {
      original.add("" + v.left, "" + v.right, winners.get(v.winner), v.leftLength, v.rightLength);
    }
    Collections.shuffle(votes, random);
    Tally mirrored = new Tally();
    for (Vote v : votes) {
      Winner winner = winners.get(2 - v.winner);
      mirrored.add("" + (99 - v.right), "" + (99 - v.left), winner, v.rightLength, v.leftLength);
    }
    BradleyTerry method = BradleyTerry.builder().controlLength(controlLength).build();

    Ratings renamed = method.fit(mirrored);

    for (Rating rating : method.fit(original).all()) {
      Rating twin = renamed.of("" + (99 - Integer.parseInt(rating.name()))).orElseThrow();
      assertThat(twin.rating()).isCloseTo(rating.rating(), within(1e-4));
      assertThat(twin.upper()).isCloseTo(rating.upper(), within(1e-2));
    }
  }

  @Test
  void noVotesGiveNoRatingsAndAnAbsentAnchorIsNamed() {
    assertThat(STANDARD.fit(new Tally()).all()).isEmpty();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> BradleyTerry.builder().anchor("base", 1114).build().fit(new Tally()))
        .withMessage("The anchor, base, is in no battle.");
  }

  private static double width(Rating rating) {
    return rating.upper() - rating.lower();
  }
}
