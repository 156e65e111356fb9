package dev.modelberth;

import static dev.modelberth.rig.StandIns.ID;
import static dev.modelberth.rig.StandIns.PREPARED;
import static dev.modelberth.rig.StandIns.SCORE;
import static dev.modelberth.rig.StandIns.SERVER;
import static dev.modelberth.rig.StandIns.SUBMISSION;
import static dev.modelberth.rig.StandIns.release;
import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.pipeline.RunResult;
import dev.modelberth.rig.Backend;
import dev.modelberth.rig.ChildHost;
import dev.modelberth.rig.Commits;
import dev.modelberth.rig.OnEachDatabase;
import dev.modelberth.rig.Rig;
import dev.modelberth.rig.World;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A real JVM halts before and after each journal write and remote call in turn. */
@Tag("integration")
class HaltEverywhereTest extends OnEachDatabase {
  private static final String KEY = "the one submission";

  /** Runs the release, and halts at the given one of the points around its commits and calls. */
  public static final class Halting implements ChildHost.Script {
    private final AtomicInteger pointsLeft = new AtomicInteger(Integer.MAX_VALUE);

    @Override
    public void run(Rig rig, List<String> arguments) {
      DataSource watched = Commits.watch(rig.dataSource(), committed -> aroundCall("commit"));
      // With a long lease no heartbeat commits, so the points are the same in every JVM.
      Modelberth berth = rig.builder().dataSource(watched).lease(Duration.ofHours(1)).open();
      int point = Integer.parseInt(arguments.get(0));
      pointsLeft.set(point);
      finish(berth.submit(SUBMISSION, release(rig.world()).build(), KEY));
      rig.world().note("points " + (point - pointsLeft.get()));
    }

    @Override
    public void aroundCall(String point) {
      if (pointsLeft.decrementAndGet() == 0) {
        ChildHost.halt();
      }
    }
  }

  @Test
  void resumingGivesTheSameResultWithOneDeploymentAndNoStageRepeated() throws Exception {
    assertThat(rig.child(Halting.class, Integer.MAX_VALUE).waitFor()).isZero();
    int points = Integer.parseInt(world.log("points").get(0));
    assertThat(points).isGreaterThan(50);

    // The points are the same on both databases, and a JVM for each is most of the suite's time.
    int step = backend == Backend.SQLITE ? 1 : 3;
    IntStream.iterate(1, point -> point <= points, point -> point + step)
        .boxed()
        .toList()
        .parallelStream()
        .forEach(this::haltAndResume);
  }

  private void haltAndResume(int point) {
    try (Rig own = new Rig(backend, folder.resolve("point-" + point))) {
      World there = own.world();
      assertThat(own.child(Halting.class, point).waitFor()).isEqualTo(ChildHost.HALTED);
      own.checkInvariants();
      Modelberth berth = own.open();
      List<String> recorded = own.query("SELECT stage FROM mb_stages");
      int ranBefore = there.log("ran").size();

      RunResult result = finish(berth.submit(SUBMISSION, release(there).build(), KEY));

      assertThat(result.submissionId()).isEqualTo(ID);
      assertThat(outcomes(result))
          .containsExactly(
              "prepare succeeded",
              "deploy succeeded",
              "measure succeeded",
              "gate-quality succeeded");
      assertThat(result.get(PREPARED)).isEqualTo("part 0, part 1");
      assertThat(berth.submissions().result(ID, SCORE)).contains(0.75);
      assertThat(there.things()).containsExactly(SERVER);
      assertThat(there.log("created")).containsOnlyOnce(SERVER);
      assertThat(there.log("ran").stream().skip(ranBefore)).noneMatch(recorded::contains);
    } catch (Exception | AssertionError e) {
      throw new AssertionError("After a halt at point " + point + ": " + e.getMessage(), e);
    }
  }
}
