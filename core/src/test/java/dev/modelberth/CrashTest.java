package dev.modelberth;

import static dev.modelberth.rig.StandIns.ID;
import static dev.modelberth.rig.StandIns.PREPARED;
import static dev.modelberth.rig.StandIns.SERVER;
import static dev.modelberth.rig.StandIns.SUBMISSION;
import static dev.modelberth.rig.StandIns.THING;
import static dev.modelberth.rig.StandIns.make;
import static dev.modelberth.rig.StandIns.noting;
import static dev.modelberth.rig.StandIns.release;
import static dev.modelberth.rig.StandIns.remover;
import static dev.modelberth.rig.StandIns.stage;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.fixtures.Signals;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.PipelineChangedException;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.RunSuspendedException;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.rig.Backend;
import dev.modelberth.rig.ChildHost;
import dev.modelberth.rig.OnEachDatabase;
import dev.modelberth.rig.Rig;
import dev.modelberth.rig.World;
import java.io.IOException;
import java.io.OutputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Real JVMs die or pause, and another host carries on. */
@Tag("integration")
class CrashTest extends OnEachDatabase {
  /** Runs the release with one more stage, which halts the JVM. */
  public static final class HaltingInTheLastStage implements ChildHost.Script {
    @Override
    public void run(Rig rig, List<String> arguments) {
      Pipeline pipeline =
          release(rig.world()).stage(stage("last").run(context -> ChildHost.halt())).build();
      rig.builder().maxCrashes(3).open().submit(SUBMISSION, pipeline, "the one submission").await();
    }
  }

  private void crashInTheLastStage() throws Exception {
    assertThat(rig.child(HaltingInTheLastStage.class).waitFor()).isEqualTo(ChildHost.HALTED);
  }

  @Test
  void maintainTakesOverFromADeadProcessWithoutWaitingOutItsLease() throws Exception {
    crashInTheLastStage();
    rig.execute("UPDATE mb_runs SET lease_until = lease_until + 86400000");
    Modelberth berth = rig.open(release(world).stage(noting(world, "last")).build());
    assertThat(berth.operations().stuckRuns(Duration.ofDays(1)))
        .singleElement()
        .satisfies(
            stuck -> assertThat(stuck.stage()).isEqualTo("last"),
            stuck -> assertThat(stuck.reason()).contains("is gone or silent"));

    assertThat(berth.maintain().actions(MaintenanceReport.Kind.TOOK_OVER))
        .extracting(MaintenanceReport.Action::subject)
        .containsExactly(ID + ".1");

    soon().until(() -> berth.operations().openRuns().isEmpty());
    assertThat(world.log("ran")).containsExactly("prepare", "deploy", "measure", "last", "score");
  }

  @Test
  void aChangedPipelineIsRefusedWithTheDifferenceAndTheRunCanStillBeCancelled() throws Exception {
    crashInTheLastStage();
    Stage<String> prepare =
        Stage.named("prepare")
            .produces(PREPARED.withVersion(2))
            .reclaimer(THING, remover(world))
            .run(context -> "");
    Modelberth berth =
        rig.open(release(world).replace("prepare", prepare).stage(noting(world, "extra")).build());

    assertThatThrownBy(() -> berth.resume(ID))
        .isInstanceOf(PipelineChangedException.class)
        .hasMessageContainingAll(
            "stage prepare was '[] -> prepared' and is now '[] -> prepared@2'",
            "stage last was removed",
            "stage extra was added");
    assertThat(berth.maintain().actions()).isEmpty();
    assertThat(world.things()).contains(SERVER);

    berth.run(ID).cancel();
    assertThat(berth.run(ID).await().status()).isEqualTo(RunStatus.CANCELLED);
    assertThat(world.things()).isEmpty();
  }

  @Test
  void aDeadEndpointIsDeployedAndGatedAgain() throws Exception {
    crashInTheLastStage();
    world.lose(SERVER);
    Modelberth berth = rig.open(release(world).stage(noting(world, "last")).build());

    assertThat(finish(berth.resume(ID)).succeeded()).isTrue();

    assertThat(world.log("ran"))
        .containsExactly("prepare", "deploy", "measure", "deploy", "measure", "last", "score");
    assertThat(berth.submissions().events(ID))
        .filteredOn(event -> event.result().isPresent() && event.stage().equals("gate-quality"))
        .hasSize(2);
    assertThat(world.things()).containsExactly(SERVER);
  }

  @Test
  void anOutageWhileResumingSuspendsTheRunAndKeepsItsDeployment() throws Exception {
    crashInTheLastStage();
    AtomicBoolean down = new AtomicBoolean(true);
    Stage<String> last =
        stage("last")
            .plan(
                context -> {
                  if (down.get()) {
                    throw new IOException("the API server is away");
                  }
                })
            .run(context -> "");
    Modelberth berth = rig.open(release(world).stage(last).build());

    assertThatThrownBy(berth.resume(ID)::await)
        .isInstanceOf(RunSuspendedException.class)
        .hasMessageContaining("the API server is away");
    down.set(false);

    assertThat(finish(berth.resume(ID)).succeeded()).isTrue();
    assertThat(world.log("created")).containsOnlyOnce(SERVER);
  }

  @Test
  void aRunThatKeepsCrashingItsHostHitsACap() throws Exception {
    for (int crash = 0; crash < 3; crash++) {
      crashInTheLastStage();
    }

    assertThat(rig.child(HaltingInTheLastStage.class).waitFor()).isZero();

    assertThat(rig.open().run(ID).await().cause())
        .isEqualTo("Its host died 3 times in stage last, so it is not tried again.");
    assertThat(world.things()).isEmpty();
  }

  private static Pipeline threeThings(World world, Reclaimer reclaimer) {
    return Pipeline.builder("release")
        .stage(
            stage("make")
                .reclaimer(THING, reclaimer)
                .run(
                    context -> {
                      Stream.of("first", "second", "third")
                          .forEach(name -> make(world, context, name, Lifetime.DEPLOYMENT));
                      throw new IOException("the first cause");
                    }))
        .build();
  }

  /** Can't remove the second thing, and halts just after removing the last. */
  public static final class DyingInCleanUp implements ChildHost.Script {
    @Override
    public void run(Rig rig, List<String> arguments) {
      Reclaimer failing =
          resource -> {
            if (resource.name().startsWith("second")) {
              throw new IOException("a later error");
            }
            rig.world().remove(resource.name());
          };
      rig.open().submit(SUBMISSION, threeThings(rig.world(), failing)).await();
    }

    @Override
    public void aroundCall(String point) {
      if (point.startsWith("after remove first")) {
        ChildHost.halt();
      }
    }
  }

  @Test
  void maintainFinishesACleanUpThatFailedAndDied() throws Exception {
    assertThat(rig.child(DyingInCleanUp.class).waitFor()).isEqualTo(ChildHost.HALTED);
    assertThat(world.log("removed")).containsExactly("third-" + ID, "first-" + ID);
    Modelberth berth = rig.open(threeThings(world, remover(world)));
    assertThat(berth.operations().leaks()).extracting(Leak::error).containsExactly("a later error");

    berth.maintain();

    soon().until(() -> berth.operations().openRuns().isEmpty());
    assertThat(berth.run(ID).await().cause()).isEqualTo("make: the first cause");
    assertThat(world.things()).isEmpty();
    assertThat(berth.operations().leaks()).isEmpty();
  }

  /**
   * Waits in its last stage for its input to end, then tries to create a thing and to fail the run.
   */
  public static final class Pausing implements ChildHost.Script {
    @Override
    public void run(Rig rig, List<String> arguments) {
      World world = rig.world();
      Stage<String> last =
          stage("last")
              .run(
                  context -> {
                    world.note("waiting now");
                    System.in.transferTo(OutputStream.nullOutputStream());
                    world.note("woke now");
                    make(world, context, "stale", Lifetime.RUN);
                    throw new IOException("the stale host's failure");
                  });
      Modelberth berth = rig.builder().lease(Duration.ofSeconds(2)).open();
      world.note(
          "saw " + berth.submit(SUBMISSION, release(world).stage(last).build()).await().status());
      berth.close();
    }
  }

  @Test
  void aHostThatPausedPastItsLeaseIsRefusedAndReclaimsNothing() throws Exception {
    Process stale = rig.child(Pausing.class);
    soon().until(() -> !world.log("waiting").isEmpty());
    pause(stale);
    Modelberth berth = rig.open(release(world).stage(noting(world, "last")).build());
    assertThat(finish(berth.resume(ID)).succeeded()).isTrue();

    stale.getOutputStream().close();
    Signals.send("CONT", stale);

    assertThat(stale.waitFor()).isZero();
    assertThat(world.log("woke")).hasSize(1);
    assertThat(world.log("saw")).containsExactly("SUCCEEDED");
    assertThat(world.log("ran")).containsOnlyOnce("score");
    assertThat(world.log("created")).doesNotContain("stale-" + ID);
    assertThat(world.things()).containsExactly(SERVER);
  }

  /** PostgreSQL ends the transaction of a paused host. SQLite can't, so pause outside one. */
  private void pause(Process host) throws SQLException {
    try (Connection connection = rig.dataSource().getConnection();
        Statement statement = connection.createStatement()) {
      if (backend == Backend.SQLITE) {
        statement.execute("BEGIN IMMEDIATE");
      }
      Signals.send("STOP", host);
    }
  }
}
