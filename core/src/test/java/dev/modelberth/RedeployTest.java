package dev.modelberth;

import static dev.modelberth.rig.StandIns.ID;
import static dev.modelberth.rig.StandIns.SERVER;
import static dev.modelberth.rig.StandIns.SUBMISSION;
import static dev.modelberth.rig.StandIns.THING;
import static dev.modelberth.rig.StandIns.make;
import static dev.modelberth.rig.StandIns.remover;
import static dev.modelberth.rig.StandIns.stage;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.deploy.Deployer;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.rig.Commits;
import dev.modelberth.rig.OnEachDatabase;
import dev.modelberth.rig.StandInDeployer;
import dev.modelberth.submission.SubmissionStatus;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/** A submission's earlier runs and hosts must do its later ones no harm. */
class RedeployTest extends OnEachDatabase {
  private Pipeline.Builder deploying(Deployer deployer) {
    return Pipeline.builder("release")
        .deploy(deployer)
        .options("deploy", options -> options.withLimit("gpu", Lifetime.DEPLOYMENT));
  }

  private Pipeline.Builder deploying() {
    return deploying(new StandInDeployer(world));
  }

  /** Keeps a thing for the deployment, under the limit. */
  private Pipeline keeping(String name, Reclaimer reclaimer) {
    return Pipeline.builder("release")
        .stage(
            stage("keep")
                .reclaimer(THING, reclaimer)
                .options(options -> options.withLimit("gpu", Lifetime.DEPLOYMENT))
                .run(
                    context -> {
                      make(world, context, "kept-" + name, Lifetime.DEPLOYMENT);
                      return "";
                    }))
        .build();
  }

  /** Hangs the first time that it runs, and returns only when it is let go. */
  private Stage<String> slowOnce(Semaphore letGo) {
    return stage("slow")
        .run(
            context -> {
              world.note("ran slow");
              if (world.log("ran").stream().filter("slow"::equals).count() == 1) {
                letGo.acquireUninterruptibly();
                hang();
              }
              return "";
            });
  }

  private static SubmissionStatus status(Modelberth berth) {
    return berth.submissions().get(ID).status();
  }

  @Test
  void aHostThatCallsThePlaceByAnotherNameTakesNothingForAnOrphan() {
    rig.open().submit(SUBMISSION, deploying().build()).await();

    rig.open(deploying(new StandInDeployer(world, "an alias", false)).build()).maintain();

    assertThat(world.things()).containsExactly(SERVER);
  }

  @Test
  void aRequiredFollowUpOfTheOldDeploymentLeavesTheNewOneAlone() {
    Semaphore letGo = new Semaphore(0);
    Pipeline pipeline = deploying().followUp(FollowUp.of(slowOnce(letGo)).required()).build();
    Modelberth first = rig.open(rig.builder().lease(Duration.ofHours(1)));
    Run old = first.submit(SUBMISSION, pipeline);
    soon().until(() -> world.log("ran").contains("slow"));

    finish(rig.open(pipeline).submissions().redeploy(ID, ""));
    letGo.release();
    old.followUps().get(0).cancel();

    assertThat(old.followUps().get(0).await().status()).isEqualTo(RunStatus.CANCELLED);
    assertThat(status(first)).isEqualTo(SubmissionStatus.DEPLOYED);
  }

  @Test
  void aRedeployStartsByItselfWhenAnExclusiveFollowUpHasStopped() {
    Semaphore letGo = new Semaphore(0);
    Modelberth berth = rig.open();
    berth.submit(
        SUBMISSION, deploying().followUp(FollowUp.of(slowOnce(letGo)).exclusive()).build());
    soon().until(() -> world.log("ran").contains("slow"));

    berth.submissions().redeploy(ID, "");
    letGo.release();

    soon().until(() -> berth.operations().openRuns().isEmpty());
    assertThat(world.log("ran")).containsExactly("deploy", "slow", "deploy", "slow");
  }

  @Test
  void aRedeployWaitsForARemovalInProgress() throws Exception {
    Semaphore letGo = new Semaphore(0);
    Modelberth berth = rig.open();
    berth
        .submit(
            SUBMISSION,
            keeping(
                "server",
                resource -> {
                  letGo.acquire();
                  world.remove(resource.name());
                }))
        .await();
    CompletableFuture<?> teardown =
        CompletableFuture.runAsync(() -> berth.submissions().teardown(ID, ""));
    soon().until(letGo::hasQueuedThreads);

    Run redeploy = berth.submissions().redeploy(ID, "");
    assertThat(redeploy.await(Duration.ofMillis(300))).isEmpty();
    letGo.release();

    assertThat(redeploy.await().succeeded()).isTrue();
    teardown.get();
    assertThat(world.things()).containsExactly("kept-server-" + ID);
  }

  @Test
  void aRedeployToAnotherPlaceRemovesTheOldDeployment() {
    Modelberth berth = rig.open();
    berth.submit(SUBMISSION, keeping("nvidia", remover(world))).await();
    berth.register(keeping("amd", remover(world)));

    berth.submissions().redeploy(ID, "").await();

    assertThat(world.things()).containsExactly("kept-amd-" + ID);
  }

  @Test
  void aRedeployWhoseCommitReplyIsLostStillRuns() {
    rig.open().submit(SUBMISSION, deploying().build()).await();
    AtomicBoolean lose = new AtomicBoolean(true);
    DataSource flaky =
        Commits.watch(
            rig.dataSource(),
            committed -> {
              if (committed && lose.getAndSet(false)) {
                throw new SQLException("connection reset", "08006");
              }
            });

    Run run =
        rig.open(rig.builder().dataSource(flaky).pipeline(deploying().build()))
            .submissions()
            .redeploy(ID, "");

    assertThat(run.await().runId()).isEqualTo(ID + ".2");
  }

  @Test
  void closingStopsItsOwnServerAndFreesItsPlaceButNotAnotherHosts() {
    Pipeline local = deploying(new StandInDeployer(world, "here", true)).build();
    Modelberth first = rig.open();
    first.submit(SUBMISSION, local).await();
    Modelberth second = rig.open(local);
    second.submissions().redeploy(ID, "").await();
    Modelberth third = rig.open();

    first.close();
    assertThat(status(third)).isEqualTo(SubmissionStatus.DEPLOYED);
    second.close();

    assertThat(status(third)).isEqualTo(SubmissionStatus.INACTIVE);
    assertThat(third.operations().leaks()).isEmpty();
    assertThat(third.submit(SUBMISSION, local).await().succeeded()).isTrue();
  }

  @Test
  void aPlaceIsKeptWhileWhatItStandsForIsStillThere() {
    Modelberth berth = rig.open();
    berth
        .submit(
            SUBMISSION,
            keeping(
                "server",
                resource -> {
                  throw new IOException("it won't go");
                }))
        .await();
    assertThatThrownBy(() -> berth.submissions().teardown(ID, ""))
        .isInstanceOf(ResourceLeakException.class);

    Run next = berth.submit(SUBMISSION, keeping("server", remover(world)));
    soon()
        .until(
            () ->
                berth.submissions().events(next.submissionId()).stream()
                    .anyMatch(event -> event.type() == RunEvent.Type.RUN_SUSPENDED));
    berth.maintain();

    assertThat(next.await().succeeded()).isTrue();
    assertThat(world.log())
        .containsSubsequence("removed kept-server-" + ID, "created kept-server-acme-model_v2");
  }

  @Test
  void aSkippedStageDeploysNothingAndKeepsNoPlace() {
    Modelberth berth = rig.open();
    Stage<String> skipping =
        stage("amd")
            .options(options -> options.withLimit("gpu", Lifetime.DEPLOYMENT))
            .run(
                context -> {
                  throw context.skip("no AMD");
                });

    berth.submit(SUBMISSION, Pipeline.builder("skipping").stage(skipping).build()).await();

    assertThat(status(berth)).isEqualTo(SubmissionStatus.INACTIVE);
    assertThat(berth.submit(SUBMISSION, deploying().build()).await().succeeded()).isTrue();
  }

  @Test
  void aFailedFollowUpDoesNotFreeItsParentsPlace() throws SQLException {
    Stage<String> failing =
        stage("failing")
            .options(options -> options.withLimit("gpu", Lifetime.DEPLOYMENT))
            .run(
                context -> {
                  throw new IOException("failed");
                });

    finish(rig.open().submit(SUBMISSION, deploying().followUp(FollowUp.of(failing)).build()));

    assertThat(rig.query("SELECT run_id FROM mb_resources WHERE kind = 'limit:gpu'"))
        .containsExactly(ID + ".1");
  }

  @Test
  void closeInterruptsAReclaimerThatHangs() {
    Semaphore never = new Semaphore(0);
    Modelberth berth = rig.open();
    berth.submit(SUBMISSION, keeping("server", resource -> never.acquire())).await();
    CompletableFuture<?> teardown =
        CompletableFuture.runAsync(() -> berth.submissions().teardown(ID, ""));
    soon().until(never::hasQueuedThreads);

    berth.close();

    assertThat(teardown).failsWithin(Duration.ofMinutes(1));
    assertThat(rig.open().operations().leaks()).isNotEmpty();
  }
}
