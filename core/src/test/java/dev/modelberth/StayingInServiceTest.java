package dev.modelberth;

import static dev.modelberth.rig.StandIns.stage;
import static dev.modelberth.submission.SubmissionStatus.DEPLOYED;
import static dev.modelberth.submission.SubmissionStatus.INACTIVE;
import static dev.modelberth.submission.SubmissionStatus.PENDING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatException;
import dev.modelberth.chat.Reply;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.rig.StandIns;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.submission.StatusChange;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.WrongStatusException;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** A serving deployment goes only when someone decides so, or when its replacement is ready. */
class StayingInServiceTest extends ServingRig {
  private static final Stage<String> FAILING =
      stage("check")
          .run(
              context -> {
                throw new IOException("the check broke");
              });

  @Test
  void aRedeployThatCannotReadTheModelLeavesItServingAndSaysWhy() throws IOException {
    Pipeline.Builder uploading =
        serving("one").upload(Recipe.q8(), ArtifactStore.folder(folder.resolve("store")));
    String id = release(uploading);
    berth.submissions().protect(id, "test");
    Files.move(folder.resolve("pony"), folder.resolve("away"));

    RunResult result = redeploy(id, uploading).await();

    assertThat(result.status()).isEqualTo(RunStatus.FAILED);
    assertThat(berth.chat(id).reply(HELLO).text()).isEqualTo("one");
    assertThat(berth.submissions().history(id))
        .last()
        .satisfies(change -> assertThat(change.status()).isEqualTo(DEPLOYED))
        .extracting(StatusChange::reason)
        .asString()
        .contains("the redeploy failed: upload:");
  }

  @Test
  void anUnchangedDeploymentIsAdoptedAndHandedBackIfALaterStageFails() {
    String id = release(serving("one"));

    redeploy(id, serving("one").stage(FAILING)).await();

    assertThat(status(id)).isEqualTo(DEPLOYED);
    assertThat(servers.log).containsExactly("started " + id);

    berth.submissions().teardown(id, "test");
    assertThat(servers.names()).isEmpty();
  }

  @Test
  void aChangedDeploymentThatFailsItsCheckIsRemovedAloneAndLeavesNoResult() {
    String id = release(serving("one"));
    var endpoint = berth.submissions().result(id, Stages.ENDPOINT);

    redeploy(id, serving("two").stage(FAILING)).await();

    assertThat(servers.log).hasSize(3);
    assertThat(servers.names()).containsExactly(id);
    assertThat(berth.submissions().result(id, Stages.ENDPOINT)).isEqualTo(endpoint);
    assertThat(berth.chat(id).reply(HELLO).text()).isEqualTo("one");
  }

  @Test
  void noReplyFailsOnAnyHostWhileAChangedDeploymentStartsBesideTheOld() throws Exception {
    String id = release(serving("one"));
    Modelberth other = host();
    Chat held = berth.chat(id);
    Chat heldElsewhere = other.chat(id);
    Semaphore checked = new Semaphore(0);
    Set<String> heard = ConcurrentHashMap.newKeySet();
    AtomicBoolean chatting = new AtomicBoolean(true);
    CompletableFuture<?> users =
        CompletableFuture.runAsync(
            () ->
                together(
                    4,
                    user -> {
                      while (chatting.get()) {
                        Chat chat = List.of(held, heldElsewhere, berth.chat(id), held).get(user);
                        heard.add(user + " " + chat.reply(HELLO).text());
                      }
                      return user;
                    }));

    Run run =
        redeploy(
            id,
            serving("two")
                .stage(
                    stage("check")
                        .run(
                            context -> {
                              checked.acquire();
                              return "";
                            })));
    soon().until(() -> checked.hasQueuedThreads() && heard.size() == 4);
    assertThat(status(id)).isEqualTo(PENDING);
    assertThat(servers.names()).hasSize(2);
    assertThat(heard).allMatch(reply -> reply.endsWith("one"));
    checked.release();

    assertThat(run.await().succeeded()).isTrue();
    soon().until(() -> heard.size() == 8 || users.isDone());
    chatting.set(false);
    users.get();
    assertThat(servers.names()).hasSize(1).doesNotContain(id);
  }

  @Test
  void aRequiredFollowUpThatAFailedRedeployCancelledRunsAgain() {
    AtomicInteger attempts = new AtomicInteger();
    Stage<String> safety =
        stage("safety").run(context -> attempts.incrementAndGet() == 1 ? hang() : "safe");
    String id =
        berth
            .submit(model, serving("one").followUp(FollowUp.of(safety).required()).build())
            .await()
            .submissionId();
    soon().until(() -> attempts.get() == 1);

    redeploy(id, serving("broken").followUp(FollowUp.of(safety).required())).await();

    soon().until(() -> berth.operations().openRuns().isEmpty());
    assertThat(berth.submissions().result(id, safety.produces())).contains("safe");
    assertThat(status(id)).isEqualTo(DEPLOYED);
  }

  @Test
  void aModelThatIsBusyWhenItsRunIsResumedIsKept() {
    AtomicInteger attempts = new AtomicInteger();
    Pipeline pipeline =
        serving("one")
            .stage(stage("check").run(context -> attempts.incrementAndGet() == 1 ? hang() : ""))
            .build();
    String id = berth.submit(model, pipeline).submissionId();
    soon().until(() -> attempts.get() == 1);
    berth.close();
    servers.busyAnswers.set(1);

    assertThat(host(pipeline).resume(id).await().succeeded()).isTrue();

    assertThat(servers.busyAnswers).hasValue(0);
    assertThat(servers.log).containsExactly("started " + id);
    assertThat(servers.names()).containsExactly(id);
  }

  @Test
  void oneHostTearsDownAndARedeployWaitsForIt() throws Exception {
    String id = release(serving("one"));
    Modelberth other = host(serving("one").build());
    Semaphore slow = new Semaphore(0);
    servers.beforeTeardown = slow::acquire;
    CompletableFuture<?> teardown =
        CompletableFuture.runAsync(() -> berth.submissions().teardown(id, "test"));
    soon().until(slow::hasQueuedThreads);

    assertThat(other.maintain().actions()).isEmpty();
    Run redeploy = other.submissions().redeploy(id, "test");
    assertThat(redeploy.await(Duration.ofMillis(300))).isEmpty();
    slow.release();
    teardown.get();

    assertThat(redeploy.await().succeeded()).isTrue();
    assertThat(servers.log).containsExactly("started " + id, "removed " + id, "started " + id);
  }

  @Test
  void askingForAChatDoesNotDisturbTheStageThatIsChatting() {
    Semaphore reply = new Semaphore(0);
    servers.beforeReply = reply::acquire;
    Stage<String> quiz =
        Stage.named("quiz")
            .needs(Stages.ENDPOINT)
            .produces(StandIns.key("quiz"))
            .run(context -> context.get(Stages.CHAT).reply(HELLO).text());
    Run run = berth.submit(model, serving("one").stage(quiz).build());
    soon().until(reply::hasQueuedThreads);

    assertThatThrownBy(() -> berth.chat(run.submissionId()))
        .isInstanceOf(WrongStatusException.class);
    berth.maintain();
    reply.release();

    assertThat(run.await().get(quiz.produces())).isEqualTo("one");
  }

  @Test
  void repliesInProgressFinishBeforeADeactivatedModelStops() throws Exception {
    String id = release(serving("one"));
    Chat chat = berth.chat(id);
    Semaphore reply = new Semaphore(0);
    servers.beforeReply = reply::acquire;
    CompletableFuture<Reply> inProgress = CompletableFuture.supplyAsync(() -> chat.reply(HELLO));
    soon().until(reply::hasQueuedThreads);

    Thread deactivating = new Thread(() -> berth.submissions().deactivate(id, "test"));
    deactivating.start();
    soon().until(() -> !chat.isAvailable());
    assertThatThrownBy(() -> chat.reply(HELLO)).hasMessageContaining("no longer deployed");
    reply.release();

    assertThat(inProgress.get().text()).isEqualTo("one");
    deactivating.join();
    assertThat(servers.names()).isEmpty();
  }

  @Test
  void aReplyThatNeverEndsDoesNotHoldUpADeactivation() {
    berth = rig.open(rig.builder().chats(chat -> chat.deadline(Duration.ofMillis(200))));
    String id = release(serving("one"));
    Semaphore never = new Semaphore(0);
    servers.beforeReply = never::acquire;
    CompletableFuture<Reply> endless =
        CompletableFuture.supplyAsync(() -> berth.chat(id).reply(HELLO, Duration.ofDays(1)));
    soon().until(never::hasQueuedThreads);

    berth.submissions().deactivate(id, "test");

    assertThatThrownBy(endless::join).hasCauseInstanceOf(ChatException.class);
  }

  @Test
  void battlesGoOnWithoutABlendWhoseMembersAreGone() {
    String member = release(serving("member"));
    String blend = berth.submitBlend(Submission.blend("mix", Map.of(member, 1.0)).build());
    String kept = berth.submitBlend(Submission.blend("kept", Map.of(member, 1.0)).build());
    berth.submissions().protect(kept, "test");
    List<String> healthy = List.of(release(serving("a")), release(serving("b")));

    berth.submissions().teardown(member, "test");

    assertThat(status(blend)).isEqualTo(INACTIVE);
    for (int i = 0; i < 10; i++) {
      assertThat(berth.arena().battle(HELLO).pairing().left()).isIn(healthy);
    }
    redeploy(member, serving("member")).await();
    berth.maintain();
    assertThat(berth.chat(blend).reply(HELLO).text()).isEqualTo("member");
  }

  @Test
  void aProfileOfADeadServerFailsAndKeepsTheEarlierOne() {
    FollowUp profile = FollowUp.profile(steps -> steps.concurrency(1).requests(2));
    String id = release(serving("one").followUp(profile));
    var measured = berth.submissions().result(id, Stages.PROFILE);

    Run run =
        redeploy(
            id,
            serving("one")
                .stage(stage("kill").run(context -> "" + servers.kill(id)))
                .followUp(profile));
    run.await();

    assertThat(run.followUps().get(0).await().cause())
        .contains("No request of the profile succeeded");
    assertThat(berth.submissions().result(id, Stages.PROFILE)).isPresent().isEqualTo(measured);
  }
}
