package dev.modelberth;

import static dev.modelberth.rig.StandIns.ID;
import static dev.modelberth.rig.StandIns.QUALITY;
import static dev.modelberth.rig.StandIns.SCORE;
import static dev.modelberth.rig.StandIns.SERVER;
import static dev.modelberth.rig.StandIns.SUBMISSION;
import static dev.modelberth.rig.StandIns.THING;
import static dev.modelberth.rig.StandIns.key;
import static dev.modelberth.rig.StandIns.make;
import static dev.modelberth.rig.StandIns.noting;
import static dev.modelberth.rig.StandIns.release;
import static dev.modelberth.rig.StandIns.remover;
import static dev.modelberth.rig.StandIns.stage;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.Plan;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.RunSuspendedException;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.rig.OnEachDatabase;
import dev.modelberth.stress.Verdict;
import dev.modelberth.submission.StatusChange;
import dev.modelberth.submission.SubmissionQuery;
import dev.modelberth.submission.SubmissionStatus;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RunTest extends OnEachDatabase {
  private RunResult run(Pipeline.Builder pipeline) {
    return finish(rig.open().submit(SUBMISSION, pipeline.build()));
  }

  private static Pipeline.Builder of(Stage<?>... stages) {
    Pipeline.Builder builder = Pipeline.builder("release");
    Stream.of(stages).forEach(builder::stage);
    return builder;
  }

  @Test
  void passesResultsOnAndKeepsOnlyTheDeployment() {
    Modelberth berth = rig.open();

    RunResult result = finish(berth.submit(SUBMISSION, release(world).build()));

    assertThat(outcomes(result))
        .containsExactly(
            "prepare succeeded", "deploy succeeded", "measure succeeded", "gate-quality succeeded");
    assertThat(result.get(QUALITY)).isEqualTo(0.75);
    assertThat(berth.submissions().result(ID, SCORE)).contains(0.75);
    assertThat(berth.submissions().get(ID).status()).isEqualTo(SubmissionStatus.DEPLOYED);
    assertThat(world.log())
        .containsExactly(
            "ran prepare",
            "created lock-" + ID,
            "created scratch-" + ID,
            "removed scratch-" + ID,
            "ran deploy",
            "created " + SERVER,
            "ran measure",
            "removed lock-" + ID,
            "ran score");
  }

  @Test
  void aMissedGateRejectsTheRunAndRemovesEverythingNewestFirst() {
    Modelberth berth = rig.open();

    RunResult result =
        berth
            .submit(
                SUBMISSION,
                release(world).gate(QUALITY, quality -> Verdict.fail("too dull")).build())
            .await();

    assertThat(result.status()).isEqualTo(RunStatus.REJECTED);
    assertThat(result.cause()).isEqualTo("gate-quality-2: too dull");
    assertThat(world.log("removed")).containsExactly("scratch-" + ID, SERVER, "lock-" + ID);
    assertThat(world.log("ran")).doesNotContain("score");
    assertThat(berth.submissions().get(ID).status()).isEqualTo(SubmissionStatus.FAILED);
  }

  @Test
  void anInconclusiveVerdictDoesNotPromote() {
    RunResult result =
        run(of(noting(world, "a")).gate(key("a"), Verdict::inconclusive).stage(noting(world, "b")));

    assertThat(result.status()).isEqualTo(RunStatus.REJECTED);
    assertThat(world.log("ran")).containsExactly("a");
  }

  @Test
  void aSkipSkipsWhatNeedsItAndNeverPassesAGate() {
    Stage<String> amd =
        stage("amd")
            .plan(
                context -> {
                  throw context.skip("not an AMD cluster");
                })
            .run(context -> "ran");
    Stage<String> next =
        Stage.named("next")
            .needs(key("amd"))
            .produces(key("next"))
            .run(context -> context.get(key("amd")));

    RunResult result = run(of(amd, next).gate(key("next"), Verdict::pass));

    assertThat(outcomes(result))
        .containsExactly("amd skipped", "next skipped", "gate-next rejected");
    assertThat(result.stages().get(0).reason()).isEqualTo("not an AMD cluster");
  }

  @Test
  void aLaterStageRefusesBeforeTheFirstRuns() {
    IllegalArgumentException refusal = new IllegalArgumentException("the context is too small");
    Pipeline.Builder pipeline =
        of(
            noting(world, "first"),
            stage("last")
                .plan(
                    context -> {
                      throw refusal;
                    })
                .run(context -> "ran"));

    RunResult result = run(pipeline);

    assertThat(result.cause()).isEqualTo("last: the context is too small");
    assertThat(result.failure()).containsSame(refusal);
    assertThat(world.log()).isEmpty();
    assertThatThrownBy(() -> rig.open().plan(SUBMISSION, pipeline.build())).isSameAs(refusal);
    assertThatThrownBy(() -> result.get(key("first")))
        .hasMessageContaining("the context is too small");
  }

  @Test
  void planShowsStepsFactsAndManifestsAndStoresNothing() {
    StageKey<Integer> gpus = StageKey.unstored("gpus");
    Modelberth berth = rig.open();
    Pipeline pipeline =
        release(world)
            .insertBefore(
                "prepare",
                stage("place").plan(context -> context.publish(gpus, 4)).run(context -> ""))
            .stage(
                stage("size")
                    .plan(context -> context.bytes(context.get(gpus) * 100L))
                    .run(context -> ""))
            .build();

    Plan plan = berth.plan(SUBMISSION, pipeline);

    assertThat(plan.steps())
        .extracting(Plan.Step::name)
        .containsExactly(
            "place", "prepare", "deploy", "measure", "gate-quality", "size", "score/score");
    assertThat(plan.bytes()).isEqualTo(400);
    assertThat(plan.steps().get(2).manifests()).containsEntry("stand-in", "name: " + ID);
    assertThat(berth.submissions().list(SubmissionQuery.all())).isEmpty();
    assertThat(world.log()).isEmpty();
  }

  @Test
  void readingAnUndeclaredResultFailsWithWhatToDo() {
    RunResult result =
        run(of(noting(world, "a"), stage("b").run(context -> context.get(key("a")))));

    assertThat(result.cause())
        .isEqualTo("b: Stage b reads a without declaring it. Add the key to its needs.");
  }

  @Test
  void retriesOnlyWhenAskedAndKeepsCheckpointsBetweenAttempts() {
    Stage<String> flaky =
        stage("flaky")
            .run(
                context -> {
                  context.checkpoint("try\0\uFFFF");
                  if (context.checkpoints().size() < 3) {
                    throw new IOException("connection reset");
                  }
                  return String.join("", context.checkpoints());
                });

    assertThat(run(of(flaky)).cause()).isEqualTo("flaky: connection reset");
    assertThat(
            run(of(flaky)
                    .options("flaky", options -> options.withAttempts(3, Duration.ofMillis(1))))
                .get(key("flaky")))
        .isEqualTo("try\0\uFFFF".repeat(3));
  }

  @Test
  void listenersHearEventsInOrderAndCannotFailTheRun() {
    List<RunEvent> heard = new CopyOnWriteArrayList<>();
    Modelberth berth =
        rig.open(
            rig.builder()
                .listener(
                    event -> {
                      throw new IllegalStateException("a broken listener");
                    })
                .listener(heard::add));
    Stage<String> stage =
        stage("copy")
            .run(
                context -> {
                  context.progress(1, 2, "files");
                  context.log("halfway");
                  context.reused();
                  return "";
                });

    RunResult result = berth.submit(SUBMISSION, of(stage).build()).await();

    assertThat(outcomes(result)).containsExactly("copy reused");
    assertThat(heard)
        .map(event -> event.toString().replaceAll("[\\d.]+ s$", "t"))
        .containsExactly(
            "run started: pipeline release",
            "copy started",
            "copy: 1 of 2 files",
            "copy: halfway",
            "copy reused in t",
            "run succeeded");
    assertThat(berth.submissions().events(ID))
        .usingRecursiveFieldByFieldElementComparator()
        .isEqualTo(heard.stream().filter(event -> event.progress().isEmpty()).toList());
  }

  @Test
  void storesTheTailOfALongLog() {
    run(
        of(
            stage("noisy")
                .run(
                    context -> {
                      IntStream.range(0, 2500).forEach(line -> context.log("line " + line));
                      return "";
                    })));

    assertThat(
            rig.open().submissions().events(ID).stream()
                .filter(event -> event.type() == RunEvent.Type.LOG)
                .map(RunEvent::message))
        .isEqualTo(IntStream.range(1500, 2500).mapToObj(line -> "line " + line).toList());
  }

  @Test
  void aKindWithNoReclaimerIsReportedUntilAHostHasOne() {
    run(
        of(
            stage("a")
                .run(
                    context -> {
                      make(world, context, "dns", Lifetime.RUN);
                      return "";
                    })));

    assertThat(rig.open().operations().leaks())
        .singleElement()
        .asString()
        .contains("thing dns-" + ID, "no reclaimer for thing");
    Modelberth equipped = rig.open(rig.builder().reclaimer(THING, remover(world)));
    assertThat(equipped.maintain().actions(MaintenanceReport.Kind.RECLAIMED)).hasSize(1);
    assertThat(equipped.operations().leaks()).isEmpty();
    assertThat(world.things()).isEmpty();
  }

  @Test
  void aFailedFollowUpLeavesTheDeploymentUnlessItIsRequired() {
    FollowUp failing =
        FollowUp.of(
            stage("safety")
                .run(
                    context -> {
                      throw new IOException("the judge is down");
                    }));
    Modelberth berth = rig.open(rig.builder().limit("gpu", 2));

    finish(berth.submit(SUBMISSION, release(world).followUp(failing).build()));
    finish(
        berth.submit(
            SUBMISSION, release(world).remove("score").followUp(failing.required()).build()));

    assertThat(berth.submissions().get(ID).status()).isEqualTo(SubmissionStatus.DEPLOYED);
    assertThat(berth.submissions().history("acme-model_v2"))
        .last()
        .extracting(StatusChange::status, StatusChange::reason)
        .containsExactly(
            SubmissionStatus.INACTIVE, "follow-up safety failed: safety: the judge is down");
    assertThat(world.log("stopped")).containsExactly("server-acme-model_v2");
  }

  @Test
  void anExclusiveFollowUpHasTheEndpointToItself() {
    CyclicBarrier both = new CyclicBarrier(2);
    Function<String, FollowUp> paired =
        name ->
            FollowUp.of(
                stage(name)
                    .run(
                        context -> {
                          both.await(1, TimeUnit.MINUTES);
                          return name;
                        }));
    Modelberth berth = rig.open();

    Run run =
        berth.submit(
            SUBMISSION,
            of(noting(world, "main"))
                .followUp(paired.apply("before1"))
                .followUp(paired.apply("before2"))
                .followUp(FollowUp.of(noting(world, "speed")).exclusive())
                .followUp(FollowUp.of(noting(world, "after")))
                .build());
    finish(run);

    assertThat(run.followUps()).hasSize(4).allMatch(followUp -> followUp.await().succeeded());
    assertThat(berth.submissions().events(ID))
        .filteredOn(event -> !event.stage().isEmpty())
        .map(event -> event.stage().replaceAll("\\d", ""))
        .containsExactly(
            "main", "main", "before", "before", "before", "before", "speed", "speed", "after",
            "after");
  }

  @Test
  void closeLeavesTheRunResumableAndNoThreadBehind() {
    CountDownLatch reached = new CountDownLatch(1);
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    Modelberth first = rig.open();
    Run run =
        first.submit(
            SUBMISSION,
            release(world)
                .stage(
                    stage("last")
                        .run(
                            context -> {
                              reached.countDown();
                              return hang();
                            }))
                .build());
    soon().until(() -> reached.getCount() == 0);

    first.close();

    assertThat(Thread.getAllStackTraces().keySet())
        .noneMatch(thread -> thread.getName().startsWith("modelberth") && !before.contains(thread));
    assertThatThrownBy(run::await)
        .isInstanceOf(RunSuspendedException.class)
        .hasMessageContaining("can be resumed");
    assertThat(world.things()).containsExactly("lock-" + ID, SERVER);
    assertThat(
            finish(rig.open(release(world).stage(noting(world, "last")).build()).resume(ID))
                .succeeded())
        .isTrue();
    assertThat(world.log("ran")).containsExactly("prepare", "deploy", "measure", "last", "score");
  }
}
