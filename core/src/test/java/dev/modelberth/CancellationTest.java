package dev.modelberth;

import static dev.modelberth.rig.StandIns.ID;
import static dev.modelberth.rig.StandIns.SUBMISSION;
import static dev.modelberth.rig.StandIns.THING;
import static dev.modelberth.rig.StandIns.key;
import static dev.modelberth.rig.StandIns.make;
import static dev.modelberth.rig.StandIns.release;
import static dev.modelberth.rig.StandIns.remover;
import static dev.modelberth.rig.StandIns.stage;
import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.rig.OnEachDatabase;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CancellationTest extends OnEachDatabase {
  /** A release of three stages that each create a thing. One of them then hangs. */
  private Pipeline.Builder hangingIn(String hanging) {
    Pipeline.Builder pipeline = Pipeline.builder("release");
    Map<String, Lifetime> lifetimes =
        Map.of("upload", Lifetime.STAGE, "deploy", Lifetime.DEPLOYMENT, "stress", Lifetime.RUN);
    for (String name : List.of("upload", "deploy", "stress")) {
      pipeline.stage(
          stage(name)
              .reclaimer(THING, remover(world))
              .plan(context -> hangIf(hanging.equals("plan")))
              .run(
                  context -> {
                    make(world, context, name, lifetimes.get(name));
                    hangIf(hanging.equals(name));
                    return name;
                  }));
    }
    return pipeline;
  }

  private void hangIf(boolean hang) throws InterruptedException {
    if (hang) {
      world.note("hanging now");
      hang();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"plan", "upload", "deploy", "stress"})
  void cancellingInAnyStageRemovesEverything(String stage) {
    Run run = rig.open().submit(SUBMISSION, hangingIn(stage).build());
    soon().until(() -> !world.log("hanging").isEmpty());

    run.cancel();

    RunResult result = run.await();
    assertThat(result.status()).isEqualTo(RunStatus.CANCELLED);
    assertThat(outcomes(result).stream().filter(outcome -> !outcome.endsWith("succeeded")))
        .isEqualTo(stage.equals("plan") ? List.of() : List.of(stage + " cancelled"));
    assertThat(world.things()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"upload", "deploy", "stress"})
  void timingOutInAnyStageFailsTheRunAndRemovesEverything(String stage) {
    RunResult result =
        rig.open()
            .submit(
                SUBMISSION,
                hangingIn(stage)
                    .options(stage, options -> options.withTimeout(Duration.ofMillis(100)))
                    .build())
            .await();

    assertThat(result.cause()).isEqualTo(stage + ": timed out after 100 ms");
    assertThat(world.things()).isEmpty();
  }

  @Test
  void anotherHostCancelsARun() {
    Run run =
        rig.open(rig.builder().lease(Duration.ofSeconds(6)))
            .submit(SUBMISSION, hangingIn("stress").build());
    soon().until(() -> !world.log("hanging").isEmpty());

    Run elsewhere = rig.open().run(ID);
    elsewhere.cancel();

    assertThat(elsewhere.await().status()).isEqualTo(RunStatus.CANCELLED);
    assertThat(run.await().cause()).isEqualTo("stress: cancelled on request");
    assertThat(world.things()).isEmpty();
  }

  @Test
  void aQueuedRunIsCancelledWithoutWaitingForAWorker() {
    Modelberth berth = rig.open(rig.builder().workers(1));
    Run first = berth.submit(SUBMISSION, hangingIn("upload").build());
    Run queued = berth.submit(SUBMISSION, hangingIn("upload").build());

    queued.cancel();

    assertThat(queued.await().stages()).isEmpty();
    assertThat(first.await(Duration.ZERO)).isEmpty();
  }

  @Test
  void anAttemptStartsOnlyWhenTheOneThatTimedOutHasReturned() {
    AtomicInteger attempts = new AtomicInteger();
    Stage<String> slowToStop =
        stage("slow")
            .options(
                options ->
                    options.withTimeout(Duration.ofSeconds(1)).withAttempts(2, Duration.ZERO))
            .run(
                context -> {
                  int attempt = attempts.incrementAndGet();
                  world.note("start " + attempt);
                  try {
                    return attempt == 1 ? hang() : "second";
                  } catch (InterruptedException e) {
                    for (int i = 0; i < 20; i++) {
                      context.checkpoint("still winding up");
                    }
                    world.note("end " + attempt);
                    return "too late";
                  }
                });

    RunResult result =
        rig.open()
            .submit(SUBMISSION, Pipeline.builder("release").stage(slowToStop).build())
            .await();

    assertThat(world.log()).containsExactly("start 1", "end 1", "start 2");
    assertThat(result.get(key("slow"))).isEqualTo("second");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aStageThatIgnoresInterruptsIsReportedAndWhatItCreatesLateIsRemoved(boolean byTimeout) {
    Semaphore letGo = new Semaphore(0);
    Stage<String> deaf =
        stage("deaf")
            .reclaimer(THING, remover(world))
            .options(
                options ->
                    options
                        .withTimeout(Duration.ofSeconds(byTimeout ? 1 : 600))
                        .withAttempts(3, Duration.ZERO))
            .run(
                context -> {
                  context.own(Resource.of(THING, "late"), Lifetime.STAGE);
                  world.note("ran deaf");
                  letGo.acquireUninterruptibly();
                  world.create("late", context.installation().id());
                  make(world, context, "refused", Lifetime.STAGE);
                  return "";
                });
    Pipeline pipeline = release(world).stage(deaf).build();
    Run run = rig.open(rig.builder().stopGrace(Duration.ofMillis(50))).submit(SUBMISSION, pipeline);
    soon().until(() -> world.log("ran").contains("deaf"));
    if (!byTimeout) {
      run.cancel();
    }

    assertThat(run.await().cause())
        .endsWith("the stage ignored the interrupt and is still running");

    Modelberth onCall = rig.open(pipeline);
    assertThat(world.things()).isEmpty();
    assertThat(onCall.maintain().actions()).isEmpty();
    assertThat(onCall.operations().stuckRuns(Duration.ofDays(1)))
        .singleElement()
        .asString()
        .contains("stage deaf ignores interrupts");
    letGo.release();
    soon().until(() -> onCall.operations().leaks().isEmpty());
    assertThat(world.log()).endsWith("created late", "removed late").containsOnlyOnce("ran deaf");
    assertThat(onCall.operations().stuckRuns(Duration.ofDays(1))).isEmpty();
  }
}
