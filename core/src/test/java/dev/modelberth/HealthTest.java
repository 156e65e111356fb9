package dev.modelberth;

import static dev.modelberth.rig.StandIns.stage;
import static dev.modelberth.submission.SubmissionStatus.DEPLOYED;
import static dev.modelberth.submission.SubmissionStatus.FAILED;
import static dev.modelberth.submission.SubmissionStatus.PENDING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.MaintenanceReport.Kind;
import dev.modelberth.arena.RetirementPolicy;
import dev.modelberth.arena.Vote;
import dev.modelberth.arena.Winner;
import dev.modelberth.chat.Chat;
import dev.modelberth.deploy.DeploymentFailedException;
import dev.modelberth.pipeline.Run;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.submission.StatusChange;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.net.ConnectException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** What {@code maintain()} does about models that have stopped answering, and when it is idle. */
class HealthTest extends ServingRig {
  /** One pass, and the restarts that it began. */
  private MaintenanceReport maintain() {
    MaintenanceReport report = berth.maintain();
    report
        .actions(Kind.RESTARTED)
        .forEach(action -> berth.submissions().runs(action.subject()).forEach(Run::await));
    return report;
  }

  private List<Kind> passesUntilTomorrow() {
    List<Kind> kinds = new CopyOnWriteArrayList<>();
    for (int pass = 0; pass < 5; pass++) {
      maintain().actions().forEach(action -> kinds.add(action.kind()));
      skip(Duration.ofMinutes(5));
    }
    return kinds;
  }

  @Test
  void aDeadServerIsStartedAgainAndHeldChatsFollowIt() {
    String id = release(serving("one"));
    Chat held = berth.chat(id);
    assertThat(maintain().actions()).isEmpty();
    servers.kill(id);

    assertThat(berth.previewMaintenance().actions(Kind.RESTARTED)).hasSize(1);
    assertThat(servers.names()).isEmpty();
    assertThat(maintain().actions(Kind.RESTARTED)).hasSize(1);

    assertThat(held.reply(HELLO).text()).isEqualTo("one");
    assertThat(berth.submissions().history(id))
        .map(StatusChange::status)
        .containsExactly(PENDING, DEPLOYED);
    berth.submissions().teardown(id, "test");
    assertThat(servers.names()).isEmpty();
  }

  @Test
  void aServerThatKeepsDyingWaitsTwiceAsLongEachTime() {
    String id = release(serving("one"));
    for (int seconds : new int[] {0, 5, 10, 20, 40, 80}) {
      skip(Duration.ofSeconds(seconds));
      servers.kill(id);
      assertThat(maintain().actions(Kind.RESTARTED)).hasSize(1);
    }
    servers.kill(id);
    skip(Duration.ofSeconds(80));

    assertThat(maintain().actions()).singleElement().asString().contains("The next restart is at");
  }

  @Test
  void aModelThatCannotComeUpFailsWithTheCauseUnlessItIsProtected() {
    String id = release(serving("one"));
    String kept = release(serving("one"));
    berth.submissions().protect(kept, "test");
    servers.names().forEach(servers::kill);
    servers.beforeDeploy =
        () -> {
          throw new DeploymentFailedException("The weights are corrupt.", null);
        };

    assertThat(passesUntilTomorrow()).containsOnlyOnce(Kind.GAVE_UP);

    assertThat(status(id)).isEqualTo(FAILED);
    assertThat(berth.submissions().history(id))
        .last()
        .extracting(StatusChange::reason)
        .asString()
        .contains("The weights are corrupt.");
    assertThat(status(kept)).isEqualTo(DEPLOYED);
    servers.beforeDeploy = () -> {};
    maintain();
    assertThat(servers.names()).containsExactly(kept);
  }

  @Test
  void notFindingOutNeverCountsAsGone() {
    String id = release(serving("one"));
    servers.busyAnswers.set(Integer.MAX_VALUE);
    servers.beforeDeploy =
        () -> {
          throw new UncheckedIOException(new ConnectException("no route to the server"));
        };
    assertThat(passesUntilTomorrow()).containsOnly(Kind.RESTARTED);

    servers.beforeProbe =
        () -> {
          throw new IllegalStateException("the cluster is away");
        };
    assertThat(maintain().actions())
        .singleElement()
        .asString()
        .contains("could not find out", "the cluster is away");

    assertThat(status(id)).isEqualTo(DEPLOYED);
    assertThat(servers.log).containsExactly("started " + id);
  }

  @Test
  void aServerThatAFailedRedeployRevivedElsewhereIsFound() {
    String id = release(serving("one"));
    servers.kill(id);
    redeploy(
            id,
            serving("one")
                .stage(
                    stage("check")
                        .run(
                            context -> {
                              throw new IOException("the check broke");
                            })))
        .await();

    maintain();

    assertThat(berth.chat(id).reply(HELLO).text()).isEqualTo("one");
    assertThat(maintain().actions()).isEmpty();
  }

  @Test
  void aStepThatTheDatabaseFailsIsReportedAndTheOthersRun() throws SQLException {
    String id = release(serving("one"));
    servers.kill(id);
    rig.execute("ALTER TABLE mb_battles RENAME TO away");
    rig.execute("ALTER TABLE mb_standings RENAME TO gone");

    MaintenanceReport report = maintain();

    assertThat(report.actions(Kind.FAILED))
        .map(MaintenanceReport.Action::subject)
        .containsExactly("ratings", "battles");
    assertThat(servers.names()).containsExactly(id);
    rig.execute("ALTER TABLE away RENAME TO mb_battles");
    rig.execute("ALTER TABLE gone RENAME TO mb_standings");
    assertThat(maintain().actions()).isEmpty();
  }

  @Test
  void anIdlePassAsksNothingOfTheStoreAndFitsNothing() {
    ArtifactStore files = ArtifactStore.folder(folder.resolve("store"));
    List<String> calls = new CopyOnWriteArrayList<>();
    InvocationHandler counting =
        (proxy, method, arguments) -> {
          calls.add(method.getName());
          return method.getName().equals("equals")
              ? proxy == arguments[0]
              : method.invoke(files, arguments);
        };
    ArtifactStore store =
        (ArtifactStore)
            Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {ArtifactStore.class}, counting);
    berth =
        rig.open(
            rig.builder()
                .retirement(
                    RetirementPolicy.builder().removeArtifactsAfter(Duration.ofDays(1)).build()));
    String left = release(serving("one").upload(Recipe.q8(), store));
    String right = release(serving("one").upload(Recipe.q8(), store));
    berth.arena().record(Vote.of("first", left, right, Winner.LEFT));
    assertThat(maintain().actions(Kind.REFITTED)).hasSize(1);
    calls.clear();

    assertThat(maintain().actions()).isEmpty();
    assertThat(calls).doesNotContain("list", "open", "abortUnfinished");

    berth.arena().record(Vote.of("second", left, right, Winner.TIE));
    assertThat(maintain().actions(Kind.REFITTED)).hasSize(1);
  }
}
