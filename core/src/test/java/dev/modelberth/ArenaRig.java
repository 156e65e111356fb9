package dev.modelberth;

import dev.modelberth.arena.Vote;
import dev.modelberth.arena.Winner;
import dev.modelberth.rig.OnEachDatabase;
import dev.modelberth.rig.StandInDeployer;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionStatus;
import java.time.Clock;
import java.time.Duration;
import java.util.UUID;
import java.util.function.UnaryOperator;

/** Hosts whose submissions are deployed by a stand-in, and votes between them. */
abstract class ArenaRig extends OnEachDatabase {
  Modelberth berth;

  Pipeline pipeline() {
    return Pipeline.builder("release").deploy(new StandInDeployer(world)).build();
  }

  /** Opens a host, which the other methods then use. */
  void open(UnaryOperator<ModelberthBuilder> options) {
    berth = rig.open(options.apply(rig.builder().pipeline(pipeline()).minRankedBattles(10)));
  }

  static Clock daysAhead(int days) {
    return Clock.offset(Clock.systemUTC(), Duration.ofDays(days));
  }

  /** Deploys each name, as {@code <name>_v1}. */
  void deploy(String... names) {
    for (String name : names) {
      berth.submit(Submission.of(name).build(), pipeline()).await();
    }
  }

  void votes(String left, String right, int leftWins, int rightWins, int ties) {
    for (int i = 0; i < leftWins + rightWins + ties; i++) {
      Winner winner =
          i < leftWins ? Winner.LEFT : i < leftWins + rightWins ? Winner.RIGHT : Winner.TIE;
      berth.arena().record(Vote.of(UUID.randomUUID().toString(), left, right, winner));
    }
  }

  SubmissionStatus status(String id) {
    return berth.submissions().get(id).status();
  }
}
