package dev.modelberth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.modelberth.arena.BradleyTerry;
import dev.modelberth.arena.Pairing;
import dev.modelberth.arena.Rating;
import dev.modelberth.arena.Vote;
import dev.modelberth.arena.Winner;
import dev.modelberth.fixtures.Postgres;
import dev.modelberth.rig.Backend;
import dev.modelberth.submission.SubmissionPolicy.Decision;
import dev.modelberth.submission.UnknownSubmissionException;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArenaTest extends ArenaRig {
  @Test
  void theLeaderboardShowsTheLastFitWhileCountsAreLive() {
    open(host -> host);
    deploy("a", "b");
    assertThat(berth.arena().leaderboard().fitted()).isEmpty();
    votes("b_v1", "a_v1", 0, 9, 2);

    berth.maintain();
    votes("a_v1", "b_v1", 0, 3, 0);

    Leaderboard board = berth.arena().leaderboard();
    assertThat(board.battles()).isEqualTo(11);
    assertThat(board.standings())
        .extracting(s -> s.submission().id(), Standing::battles, Standing::wins, Standing::ties)
        .containsExactly(tuple("a_v1", 14L, 9L, 2L), tuple("b_v1", 14L, 3L, 2L));
    assertThat(rating("a_v1").rating()).isCloseTo(1200, within(1e-4));
    assertThat(berth.arena().leaderboard(1, 5).standings())
        .extracting(s -> s.rating().orElseThrow().rank())
        .containsExactly(2);
  }

  @Test
  void aVoteCountsOnceThoughManyHostsRecordItAtOnce() {
    open(host -> host);
    deploy("a", "b", "c");
    List<Arena> arenas = List.of(berth.arena(), rig.open().arena());
    List<String> ids = List.of("a_v1", "b_v1", "c_v1");

    List<Long> counted =
        together(
            6,
            thread ->
                IntStream.range(0, 30)
                    .map(i -> (i + 10 * (thread / 2)) % 30)
                    .mapToObj(
                        i -> Vote.of("#" + i, ids.get(i % 3), ids.get((i + 1) % 3), Winner.LEFT))
                    .filter(arenas.get(thread % 2)::record)
                    .count());

    berth.arena().refit();
    assertThat(counted.stream().mapToLong(n -> n).sum()).isEqualTo(30);
    assertThat(berth.arena().leaderboard().battles()).isEqualTo(30);
    assertThat(berth.arena().inService())
        .extracting(Standing::battles, Standing::wins)
        .containsOnly(tuple(20L, 10L));
  }

  @Test
  void noVoteIsLostOrDoubledWhenPostgresqlRestarts() {
    assumeTrue(backend == Backend.POSTGRESQL, "SQLite has no server to restart");
    open(host -> host);
    deploy("a", "b");
    AtomicInteger sent = new AtomicInteger();
    AtomicBoolean voting = new AtomicBoolean(true);
    CompletableFuture<?> voters =
        CompletableFuture.runAsync(
            () ->
                together(
                    3,
                    thread -> {
                      for (; voting.get(); sent.incrementAndGet()) {
                        votes("a_v1", "b_v1", 1, 0, 0);
                      }
                      return thread;
                    }));

    soon().until(() -> sent.get() > 20);
    Postgres.shared().restart();
    int atRestart = sent.get();
    soon().until(() -> sent.get() > atRestart + 20 || voters.isDone());
    voting.set(false);
    voters.join();

    berth.arena().refit();
    assertThat(berth.arena().leaderboard().battles()).isEqualTo(sent.get());
    assertThat(berth.arena().standing("a_v1").wins()).isEqualTo(sent.get());
  }

  @Test
  void aBadVoteIsRefusedAndChangesNothing() {
    open(host -> host);
    deploy("a", "b", "c");
    Arena arena = berth.arena();
    arena.record(Vote.of("first", "a_v1", "b_v1", Winner.LEFT));

    assertThat(arena.vote("first", Winner.RIGHT).winner()).isEqualTo(Winner.LEFT);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> arena.record(Vote.of("first", "a_v1", "c_v1", Winner.TIE)))
        .withMessageContaining("Battle first was a_v1 against b_v1");
    assertThatExceptionOfType(UnknownSubmissionException.class)
        .isThrownBy(() -> arena.record(Vote.of("second", "a_v1", "z_v1", Winner.TIE)));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> arena.vote("second", Winner.TIE))
        .withMessageContaining("There is no battle second");
    assertThat(arena.inService()).extracting(Standing::battles).containsExactly(1L, 1L, 0L);
  }

  @Test
  void aRefitReadsPairsAndNeverBattles() throws SQLException {
    open(host -> host);
    deploy("a", "b");
    votes("a_v1", "b_v1", 10, 0, 0);
    votes("b_v1", "a_v1", 1, 0, 0);
    rig.execute("DROP TABLE mb_battles");

    berth.arena().refit();

    assertThat(rig.query("SELECT count(*) FROM mb_pairs")).containsExactly("1");
    assertThat(rating("b_v1").rating()).isCloseTo(800, within(1e-4));
  }

  @Test
  void anIneligibleModelIsRatedButTakesNoOnesRank() {
    open(
        host ->
            host.policy(
                s ->
                    s.repository().equals("cheat")
                        ? Decision.ineligible("test")
                        : Decision.accept()));
    deploy("cheat", "a", "b", "new", "x", "y");
    votes("cheat_v1", "a_v1", 30, 1, 0);
    votes("a_v1", "b_v1", 10, 9, 0);
    votes("new_v1", "b_v1", 0, 0, 2);
    votes("x_v1", "y_v1", 5, 5, 0);

    berth.arena().refit();

    assertThat(rating("cheat_v1").lower()).isGreaterThan(rating("a_v1").upper());
    assertThat(rating("a_v1").rank()).isEqualTo(1);
    assertThat(berth.arena().leaderboard().groups()).isEqualTo(2);
    assertThat(Stream.of("cheat_v1", "a_v1", "new_v1", "x_v1"))
        .extracting(id -> berth.arena().standing(id).ineligibleReason())
        .containsExactly(
            Optional.of("test"),
            Optional.empty(),
            Optional.of("fewer than 10 rated battles"),
            Optional.of("no chain of battles links it to the other models"));
  }

  @Test
  void theAnchorAndLengthControlOutliveTheHostThatSetThem() {
    open(
        host ->
            host.ratings(BradleyTerry.builder().anchor("b_v1", 1114).controlLength(true).build()));
    deploy("a", "b");
    // The longer reply wins four in five, on either side. A's is the longer three times as often.
    for (int i = 0; i < 40; i++) {
      Pairing pairing = i < 30 ? new Pairing("a_v1", "b_v1") : new Pairing("b_v1", "a_v1");
      berth
          .arena()
          .record(new Vote("#" + i, pairing, i % 5 > 0 ? Winner.LEFT : Winner.RIGHT, 90, 10));
    }
    berth.arena().refit();

    open(host -> host);
    berth.maintain();

    assertThat(rating("b_v1").rating()).isEqualTo(1114);
    assertThat(rating("a_v1").rating()).isCloseTo(1114, within(5.0));
    assertThat(berth.arena().leaderboard().lengthEffect().orElseThrow())
        .isCloseTo(400 * Math.log10(4) / 0.8 / 3, within(3.0));
  }

  @Test
  void onlyDeployedModelsAreDrawnAndARetiredOnesBattlesStayInTheFit() {
    open(host -> host);
    deploy("a", "b", "old");
    votes("a_v1", "old_v1", 10, 1, 0);
    votes("b_v1", "old_v1", 1, 1, 0);
    berth.submissions().teardown("old_v1", "done");

    berth.arena().refit();

    assertThat(rating("a_v1").rating() - rating("b_v1").rating()).isCloseTo(400, within(1e-3));
    assertThat(Stream.generate(berth.arena()::draw).limit(40).distinct())
        .containsOnly(new Pairing("a_v1", "b_v1"), new Pairing("b_v1", "a_v1"));
    berth.submissions().deactivate("b_v1", "done");
    assertThatExceptionOfType(NoOpponentException.class).isThrownBy(berth.arena()::draw);
  }

  private Rating rating(String id) {
    return berth.arena().standing(id).rating().orElseThrow();
  }
}
