package dev.modelberth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.arena.Pairing;
import dev.modelberth.arena.Vote;
import dev.modelberth.arena.Winner;
import dev.modelberth.chat.Answer;
import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatRequest;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.rig.StandIns;
import dev.modelberth.route.Feedback;
import dev.modelberth.route.Promotion;
import dev.modelberth.route.Route;
import dev.modelberth.route.RouteChange;
import dev.modelberth.route.RouteConflictException;
import dev.modelberth.stress.Verdict;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The stage that moves a route. */
class PromotionTest extends RouteRig {
  private Run promote(String image, UnaryOperator<Promotion.Builder> promotion) {
    return berth.submit(model, serving(image).promote(ROUTE, promotion).build());
  }

  private void awaitCandidate(Run run) {
    soon().until(() -> routes.get(ROUTE).candidate().equals(Optional.of(run.submissionId())));
  }

  /** Any reply that fails fails the test. */
  private static RunResult underTraffic(Run run, Runnable user) {
    while (true) {
      together(
          4,
          unused -> {
            IntStream.range(0, 5).forEach(turn -> user.run());
            return true;
          });
      Optional<RunResult> result = run.await(Duration.ofMillis(10));
      if (result.isPresent()) {
        return result.get();
      }
    }
  }

  /** The machine's own stalls must not be held against an equal candidate. */
  private static UnaryOperator<Promotion.Builder> lenient(double... steps) {
    return promotion -> promotion.steps(steps).replies(5).risk(1e-6);
  }

  @Test
  void anEqualCandidateTakesEachStepOnAnotherHostsRepliesAndTheLastStepIsClamped() {
    Chat elsewhere = rig.open(rig.builder().lease(Duration.ofSeconds(2))).chat(ROUTE);

    RunResult result =
        underTraffic(
            promote("two", p -> lenient().apply(p).rampTo(50, 30)), () -> elsewhere.reply(HELLO));

    assertThat(result.succeeded()).as(result.cause()).isTrue();
    assertThat(result.get(Stages.PROMOTION).serving()).isEqualTo(result.submissionId());
    assertThat(routes.history(ROUTE))
        .extracting(change -> change.route().orElseThrow().share())
        .containsExactly(0.0, 30.0, 50.0, 0.0);
    assertThat(routes.get(ROUTE))
        .isEqualTo(
            new Route(
                ROUTE,
                result.submissionId(),
                Optional.empty(),
                0,
                Optional.of(one),
                Optional.empty()));
    assertThat(elsewhere.reply(HELLO).text()).isEqualTo("two");
  }

  @Test
  void aFailingCandidateIsRolledBackWhileItAwaitsApprovalAndUnroutedBeforeItIsRemoved() {
    Run run = promote("two", p -> p.steps(50).untilApproved());
    awaitCandidate(run);
    servers.scripts.put("two", RouteRig::refuse);
    List<List<String>> routedAtTeardown = new CopyOnWriteArrayList<>();
    servers.beforeTeardown = () -> routedAtTeardown.add(routes.get(ROUTE).releases());

    RunResult result =
        underTraffic(run, () -> assertThat(chat.reply(HELLO).text()).isEqualTo("one"));

    assertThat(result.status()).isEqualTo(RunStatus.REJECTED);
    assertThat(result.cause())
        .matches(
            "promote: The candidate is worse: (\\d+) failures in \\1 against 0 in .* rolled back at 50%, and "
                + one
                + " serves chat.");
    assertThat(result.get(Stages.PROMOTION).serving()).isEqualTo(one);
    assertThat(routedAtTeardown).containsExactly(List.of(one));
    assertThat(servers.names()).containsExactly(one);
  }

  @Test
  void aCandidateThatLeaksItsTemplateIsRolledBack() {
    RunResult result =
        underTraffic(promote("Hi [INST]", p -> p.steps(50)), () -> chat.reply(HELLO));

    assertThat(result.cause()).contains("faulty replies");
  }

  @Test
  void aSlowCandidateIsRolledBack() {
    servers.scripts.put(
        "two",
        exchange -> {
          LockSupport.parkNanos(Duration.ofMillis(120).toNanos());
          servers.reply(exchange, "two");
        });

    assertThat(underTraffic(promote("two", p -> p.steps(20)), () -> chat.reply(HELLO)).cause())
        .contains("slow replies");
  }

  @Test
  void aCandidateThatUsersDislikeIsRolledBack() {
    RunResult result =
        underTraffic(
            promote("two", p -> p.steps(50)),
            () -> {
              Answer answer = chat.answer(ChatRequest.of(HELLO));
              routes.feedback(
                  answer.routing().orElseThrow().replyId(),
                  answer.text().equals("two") ? Feedback.THUMB_DOWN : Feedback.THUMB_UP);
            });

    assertThat(result.cause()).contains("likes");
  }

  @Test
  void aCandidateThatLosesItsBattlesIsRolledBack() {
    Run run = promote("two", p -> p.steps(50));
    for (int i = 0; i < 12; i++) {
      berth
          .arena()
          .record(new Vote("" + i, new Pairing(run.submissionId(), one), Winner.RIGHT, 1, 1));
    }

    assertThat(run.await().cause()).contains("lost votes against 0");
  }

  @Test
  void noTrafficIsInconclusiveAndEarlierRepliesAreNotFresh() {
    IntStream.range(0, 20).forEach(key -> ask(chat, key));

    RunResult result = promote("two", p -> p.replies(1).patience(Duration.ofMillis(100))).await();

    assertThat(result.get(Stages.PROMOTION).verdict().outcome())
        .isEqualTo(Verdict.Outcome.INCONCLUSIVE);
    assertThat(result.cause()).contains("had 0 replies and the stable release 0");
    assertThat(routes.get(ROUTE).releases()).containsExactly(one);
  }

  @Test
  void aSecondPromotionWaitsForTheFirstWhichAHandCanOnlyApproveOrRollBack() {
    Run first = promote("two", p -> p.steps(50).untilApproved());
    awaitCandidate(first);
    Run second = promote("three", p -> p.steps(10).untilApproved());
    soon()
        .until(
            () ->
                berth
                    .submissions()
                    .events(second.submissionId())
                    .toString()
                    .contains("waiting for a place"));
    assertThatThrownBy(() -> routes.point(ROUTE, one, "test"))
        .isInstanceOf(RouteConflictException.class);

    routes.as("ada").point(ROUTE, first.submissionId(), "it reads well");
    assertThat(first.await().get(Stages.PROMOTION).verdict())
        .hasToString("pass: It was approved by ada: it reads well");
    awaitCandidate(second);
    routes.as("bob").rollback(ROUTE, "not today");

    assertThat(second.await().cause()).isEqualTo("promote: It was rolled back by bob: not today");
    assertThat(chat.reply(HELLO).text()).isEqualTo("two");
  }

  @Test
  void anotherHostGoesOnFromTheStepThatWasReached() {
    Pipeline pipeline = serving("two").promote(ROUTE, lenient(40, 60)).build();
    Modelberth first = host();
    String id = first.submit(model, pipeline).submissionId();
    soon().until(() -> chat.reply(HELLO) != null && routes.get(ROUTE).share() == 60);
    first.close();
    berth.register(pipeline);

    assertThat(underTraffic(berth.resume(id), () -> chat.reply(HELLO)).succeeded()).isTrue();
    assertThat(routes.history(ROUTE))
        .extracting(change -> change.route().orElseThrow().share())
        .containsExactly(0.0, 40.0, 60.0, 0.0);
  }

  @Test
  void aRunThatIsCancelledOrFailsLaterLeavesTheRouteAsItWas() {
    Run cancelled = promote("two", p -> p.steps(50));
    awaitCandidate(cancelled);
    berth.submissions().teardown(cancelled.submissionId(), "test");
    Stage<String> failing =
        StandIns.stage("announce")
            .run(
                context -> {
                  throw new IOException(chat.reply(HELLO).text() + " was serving");
                });

    assertThat(
            berth
                .submit(model, serving("three").promote(ROUTE).stage(failing).build())
                .await()
                .cause())
        .contains("three was serving");
    assertThat(chat.reply(HELLO).text()).isEqualTo("one");
    assertThat(servers.names()).containsExactly(one);
  }

  @Test
  void aFailedRunKeepsTheEarlierRollbackTarget() {
    String two = release(serving("two").promote(ROUTE));
    Stage<String> failing =
        StandIns.stage("announce")
            .run(
                context -> {
                  throw new IOException("no");
                });

    berth.submit(model, serving("three").promote(ROUTE).stage(failing).build()).await();

    assertThat(routes.get(ROUTE))
        .extracting(Route::stable, Route::previous)
        .containsExactly(two, Optional.of(one));
  }

  @Test
  void aReleaseThatFailsARequiredFollowUpLeavesTheRoute() {
    Stage<String> unsafe =
        StandIns.stage("safety")
            .run(
                context -> {
                  context.reject("it is rude");
                  return "";
                });

    release(serving("two").promote(ROUTE).followUp(FollowUp.of(unsafe).required()));

    soon().until(() -> servers.names().equals(List.of(one)));
    assertThat(chat.reply(HELLO).text()).isEqualTo("one");
    assertThat(routes.history(ROUTE))
        .last()
        .extracting(RouteChange::reason)
        .asString()
        .contains("it is rude");
  }

  @Test
  void aRedeployOfAnOldReleaseDoesNotMoveTheRouteBack() {
    release(serving("two").promote(ROUTE));

    assertThat(outcomes(redeploy(one, serving("one").promote(ROUTE)).await()))
        .contains("promote skipped");
    assertThat(chat.reply(HELLO).text()).isEqualTo("two");
  }

  @Test
  void itCanBeAFollowUpAfterOtherChecks() {
    String two =
        release(
            serving("two")
                .followUp(
                    FollowUp.of(
                        Stages.promote("promote", Stages.PROMOTION, ROUTE, Promotion.atOnce()))));

    assertThat(routes.get(ROUTE).stable()).isEqualTo(two);
  }
}
