package dev.modelberth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.modelberth.arena.Pairing;
import dev.modelberth.arena.RetirementPolicy;
import dev.modelberth.arena.Vote;
import dev.modelberth.arena.Winner;
import dev.modelberth.chat.Answer;
import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatException;
import dev.modelberth.chat.ChatRequest;
import dev.modelberth.chat.Reply;
import dev.modelberth.chat.Routing;
import dev.modelberth.metrics.RouteMeters;
import dev.modelberth.route.Comparison;
import dev.modelberth.route.Feedback;
import dev.modelberth.route.Route;
import dev.modelberth.route.RouteChange;
import dev.modelberth.route.RouteConflictException;
import dev.modelberth.route.Signal;
import dev.modelberth.route.UnknownRouteException;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.UnknownSubmissionException;
import dev.modelberth.submission.WrongStatusException;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/** Routes that are moved by hand. */
class RouteTest extends RouteRig {
  @Test
  void aChatOnAnyHostFollowsReleasesRollbacksAndRedeploysAndSaysWhoAnswered() {
    Chat elsewhere = host().chat(ROUTE);
    String two = release(serving("two"));

    routes.as("ada").point(ROUTE, two, "it is wittier");
    assertThat(elsewhere.answer(ChatRequest.of(HELLO)).routing())
        .map(Routing::release)
        .contains(two);
    routes.as("bob").rollback(ROUTE, "it is rude");
    assertThat(elsewhere.reply(HELLO).text()).isEqualTo("one");
    assertThat(redeploy(one, serving("new").promote(ROUTE)).await().succeeded()).isTrue();

    soon().until(() -> elsewhere.reply(HELLO).text().equals("new"));
    assertThat(routes.history(ROUTE))
        .extracting(
            change -> change.route().orElseThrow().stable(),
            RouteChange::actor,
            RouteChange::reason)
        .containsExactly(
            tuple(one, "pipeline", "It is the first release."),
            tuple(two, "ada", "it is wittier"),
            tuple(one, "bob", "it is rude"));
    assertThatThrownBy(() -> routes.rollback(ROUTE, "again"))
        .isInstanceOf(RouteConflictException.class)
        .hasMessageContaining("no release before");
  }

  @Test
  void conversationsStayOnBothSidesAndNoneLeavesTheCandidateAsItsShareGrows() {
    String two = release(serving("two"));
    routes.split(ROUTE, two, 20, "test");
    Set<Integer> early = onCandidate(chat);

    assertThat(onCandidate(host().chat(ROUTE))).isEqualTo(early).hasSizeBetween(5, 40);
    routes.split(ROUTE, two, 70, "test");
    assertThat(onCandidate(chat)).containsAll(early).hasSizeBetween(50, 90);
  }

  private static Set<Integer> onCandidate(Chat chat) {
    return IntStream.range(0, 100)
        .filter(key -> ask(chat, key).equals("two"))
        .boxed()
        .collect(Collectors.toSet());
  }

  @Test
  void theStableReleaseAnswersForADeadCandidateWhoseFailuresAreCountedAndMetered() {
    SimpleMeterRegistry meters = new SimpleMeterRegistry();
    Chat metered = rig.open(rig.builder().routeListener(new RouteMeters(meters))).chat(ROUTE);
    String two = release(serving("two"));
    routes.split(ROUTE, two, 100, "test");
    servers.kill(two);

    List<Answer> answers =
        Stream.generate(() -> metered.answer(ChatRequest.of(HELLO))).limit(20).toList();

    assertThat(answers)
        .allMatch(
            answer ->
                answer.text().equals("one") && answer.reply().failedMembers().equals(List.of(two)));
    soon().until(() -> routes.compare(ROUTE).figure(Signal.FAILURES).candidate() == 20);
    assertThat(
            meters.get("modelberth.replies").tags("route", ROUTE, "release", one).timer().count())
        .isEqualTo(20);
    assertThat(
            meters
                .get("modelberth.replies.tokens")
                .tags("release", one, "type", "input")
                .counter()
                .count())
        .isEqualTo(20.0 * answers.get(0).inputTokens().orElseThrow());
    assertThat(
            meters.get("modelberth.replies.failed").tag("release", two).counters().stream()
                .mapToDouble(counter -> counter.count())
                .sum())
        .isEqualTo(20);
  }

  @Test
  void aCandidateThatHangsLeavesTheStableReleaseTimeToAnswer() {
    routes.split(ROUTE, release(serving("two")), 100, "test");
    hold("two");
    StringBuilder streamed = new StringBuilder();

    assertThat(chat.reply(HELLO, Duration.ofMillis(900)).text()).isEqualTo("one");
    chat.stream(HELLO, Duration.ofMillis(900), streamed::append);
    assertThat(streamed).hasToString("one");
  }

  @Test
  void aStreamThatTheCandidateHasBegunIsNotFinishedByAnotherRelease() {
    routes.split(ROUTE, release(serving("two")), 100, "test");
    servers.scripts.put(
        "two",
        exchange -> {
          exchange.getResponseHeaders().add("Content-Type", "text/event-stream");
          exchange.sendResponseHeaders(200, 0);
          exchange
              .getResponseBody()
              .write("data: {\"choices\":[{\"text\":\"Half\"}]}\n\n".getBytes(UTF_8));
          exchange.close();
        });
    List<String> pieces = new ArrayList<>();

    assertThatThrownBy(() -> chat.stream(HELLO, pieces::add)).isInstanceOf(ChatException.class);
    assertThat(pieces).containsExactly("Half");
  }

  @Test
  void aReleaseThatDoesNotAnswerGetsNoTrafficNotEvenByARollback() {
    String two = release(serving("two"));
    routes.point(ROUTE, two, "test");
    servers.kill(one);

    assertThatThrownBy(() -> routes.split(ROUTE, one, 5, "test")).isInstanceOf(ChatException.class);
    assertThatThrownBy(() -> routes.rollback(ROUTE, "test"))
        .isInstanceOf(ChatException.class)
        .hasMessageContaining(one);
    assertThat(routes.get(ROUTE).releases()).containsExactly(two);
  }

  @Test
  void aRollbackWaitsForAnotherHostsRepliesInProgress() throws Exception {
    Chat elsewhere = host().chat(ROUTE);
    routes.point(ROUTE, release(serving("two")), "test");
    Semaphore held = hold("two");
    CompletableFuture<Reply> inProgress =
        CompletableFuture.supplyAsync(() -> elsewhere.reply(HELLO));
    soon().until(held::hasQueuedThreads);
    servers.scripts.remove("two");

    FutureTask<Route> rollback = new FutureTask<>(() -> routes.rollback(ROUTE, "test"));
    new Thread(rollback).start();
    soon().until(() -> elsewhere.reply(HELLO).text().equals("one"));

    assertThatThrownBy(() -> rollback.get(200, TimeUnit.MILLISECONDS))
        .isInstanceOf(TimeoutException.class);
    held.release();
    assertThat(inProgress.get().text()).isEqualTo("two");
    assertThat(rollback.get().stable()).isEqualTo(one);
  }

  @Test
  void aPlainSubmissionIsStoppedOnlyOnceAnotherHostsReplyHasFinished() throws Exception {
    String two = release(serving("two"));
    Chat elsewhere = host().chat(two);
    Semaphore held = hold("two");
    CompletableFuture<Reply> inProgress =
        CompletableFuture.supplyAsync(() -> elsewhere.reply(HELLO));
    soon().until(held::hasQueuedThreads);

    Thread deactivating = new Thread(() -> berth.submissions().deactivate(two, "test"));
    deactivating.start();
    soon().until(() -> !elsewhere.isAvailable());
    held.release();

    assertThat(inProgress.get().text()).isEqualTo("two");
    deactivating.join();
    assertThat(servers.names()).containsExactly(one);
  }

  @Test
  void aSilentHostIsWaitedForUntilItsLeaseRunsOut() throws SQLException {
    String two = release(serving("two"));
    long until = System.currentTimeMillis() + 600;
    rig.execute("INSERT INTO mb_hosts VALUES ('on another machine', " + until + ", 0, 0)");

    routes.point(ROUTE, two, "test");

    assertThat(System.currentTimeMillis()).isGreaterThanOrEqualTo(until - 1);
  }

  @Test
  void itServesWhileTheDatabaseIsDown() {
    AtomicBoolean down = new AtomicBoolean();
    AtomicInteger refused = new AtomicInteger();
    DataSource failing =
        (DataSource)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {DataSource.class},
                (proxy, method, arguments) -> {
                  if (down.get()) {
                    refused.incrementAndGet();
                    throw new SQLException("The database is down.", "08006");
                  }
                  return method.invoke(rig.dataSource(), arguments);
                });
    routes.split(ROUTE, release(serving("two")), 50, "test");
    Modelberth cutOff = rig.open(rig.builder().dataSource(failing).lease(Duration.ofSeconds(1)));
    cutOff.chat(ROUTE);
    down.set(true);
    soon().until(() -> refused.get() > 0);

    assertThat(onCandidate(cutOff.catalog().find(ROUTE).orElseThrow())).hasSizeBetween(25, 75);
    down.set(false);
    soon()
        .until(
            () ->
                routes.compare(ROUTE).candidateReplies() + routes.compare(ROUTE).stableReplies()
                    == 100);
  }

  @Test
  void retirementAndTeardownSpareWhatARouteUsesAndKeeps() {
    String member = release(serving("member"));
    String blend = berth.submitBlend(Submission.blend("mix", Map.of(member, 1.0)).build());
    String candidate = release(serving("candidate"));
    String unused = release(serving("unused"));
    routes.point(ROUTE, blend, "test");
    routes.split(ROUTE, candidate, 0, "test");
    List<String> spared = List.of(one, member, blend, candidate);
    spared.forEach(
        id -> berth.arena().record(new Vote(id, new Pairing(id, unused), Winner.RIGHT, 1, 1)));
    Modelberth strict =
        rig.open(
            rig.builder()
                .retirement(RetirementPolicy.builder().keepTop(0).battleBudget(1).build()));

    assertThat(strict.maintain().actions(MaintenanceReport.Kind.DEACTIVATED))
        .extracting(MaintenanceReport.Action::subject)
        .containsExactly(unused);
    assertThat(spared)
        .allSatisfy(
            id ->
                assertThatThrownBy(() -> berth.submissions().teardown(id, "test"))
                    .isInstanceOf(RouteConflictException.class)
                    .hasMessageContaining("Route chat"));
    assertThat(chat.reply(HELLO).model()).isEqualTo(member);

    routes.dropPrevious(ROUTE, "test");
    assertThat(strict.maintain().actions(MaintenanceReport.Kind.DEACTIVATED))
        .extracting(MaintenanceReport.Action::subject)
        .containsExactly(one);
  }

  @Test
  void aConversationIsEvidenceOnceWhicheverHostsItMeetsAndFeedbackReachesAnyHost() {
    Modelberth other = host();
    routes.split(ROUTE, release(serving("two")), 50, "test");
    int key = onCandidate(chat).iterator().next();
    for (Modelberth host : List.of(berth, other)) {
      for (int i = 0; i < 10; i++) {
        Answer answer = chat.answer(ChatRequest.builder(HELLO).key("" + key).build());
        host.routes().feedback(answer.routing().orElseThrow().replyId(), Feedback.REGENERATE);
      }
    }
    other.close();

    Comparison.Figure dislikes =
        soon()
            .until(
                () -> routes.compare(ROUTE).figure(Signal.DISLIKES),
                figure -> figure.candidate() == 20);
    // One toss of a fair coin can't more than double a stake, and only half is staked on the first
    // step.
    assertThat(dislikes.odds()).isBetween(1.1, 1.5);
    assertThatThrownBy(() -> routes.feedback("chatcmpl-1", Feedback.THUMB_UP))
        .hasMessageContaining("not the id of a route's reply");
  }

  @Test
  void refusesBadChangesAndLeavesTheRouteAsItWas() {
    String gone = release(serving("two"));
    berth.submissions().teardown(gone, "test");

    assertThatThrownBy(() -> routes.point("pony_v7", one, "test"))
        .hasMessageContaining("can't name a route");
    assertThatThrownBy(() -> routes.point(ROUTE, "nobody_v1", "test"))
        .isInstanceOf(UnknownSubmissionException.class);
    assertThatThrownBy(() -> routes.point(ROUTE, gone, "test"))
        .isInstanceOf(WrongStatusException.class);
    assertThatThrownBy(() -> routes.split(ROUTE, one, 5, "test"))
        .hasMessageContaining("is the stable release");
    assertThatThrownBy(() -> routes.split(ROUTE, gone, Double.NaN, "test"))
        .hasMessageContaining("from 0 to 100");
    assertThatThrownBy(() -> routes.split("other", one, 5, "test"))
        .isInstanceOf(UnknownRouteException.class);
    assertThat(routes.history(ROUTE)).hasSize(1);
  }

  @Test
  void aRemovedRouteFailsItsChatsUntilItIsMadeAgain() {
    routes.remove(ROUTE, "test");
    assertThatThrownBy(() -> chat.reply(HELLO)).hasMessageContaining("has been removed");
    assertThat(berth.catalog().names()).containsExactly(one);

    routes.point(ROUTE, one, "test");
    assertThat(chat.reply(HELLO).text()).isEqualTo("one");
    assertThat(berth.catalog().names()).containsExactly(ROUTE, one);
  }
}
