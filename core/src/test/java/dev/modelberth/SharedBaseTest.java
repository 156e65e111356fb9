package dev.modelberth;

import static dev.modelberth.rig.StandIns.stage;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.MaintenanceReport.Kind;
import dev.modelberth.arena.RetirementPolicy;
import dev.modelberth.arena.Vote;
import dev.modelberth.arena.Winner;
import dev.modelberth.chat.Chat;
import dev.modelberth.chat.Reply;
import dev.modelberth.deploy.SharedBase;
import dev.modelberth.fixtures.TinyAdapters;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.rig.Backend;
import dev.modelberth.rig.Commits;
import dev.modelberth.rig.StandInEngine;
import dev.modelberth.rig.World;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import dev.modelberth.stress.Report;
import dev.modelberth.stress.StressResult;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionQuery;
import dev.modelberth.submission.SubmissionStatus;
import dev.modelberth.upload.Uploader;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The life of a shared base, on a stand-in engine. SharedLlamaTest has a real one. */
class SharedBaseTest extends ServingRig {
  private final List<String> uploads = new CopyOnWriteArrayList<>();
  private final Uploader counting =
      (context, upload) -> {
        uploads.add(upload.plan().artifactId());
        Uploader.inHost(1).upload(context, upload);
      };
  @AutoClose StandInEngine.Front front;
  private ArtifactStore store;

  @BeforeEach
  void openTheEngine() throws IOException {
    front = new StandInEngine.Front(world);
    store = ArtifactStore.folder(folder.resolve("store"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void hostsThatStartTogetherUploadOneBaseAndEndOnOneServer(boolean loadsWhileServing) {
    Pipeline pipeline = sharing(loadsWhileServing).build();
    List<Modelberth> hosts = List.of(quickHost(), quickHost());
    List<Submission> adapters = Stream.of(1, 2, 3, 4).map(this::adapter).toList();

    List<String> ids = together(4, i -> passed(hosts.get(i % 2).submit(adapters.get(i), pipeline)));
    hosts.get(0).maintain();

    assertThat(uploads).hasSize(1);
    assertThat(world.things()).hasSize(1);
    assertThat(Artifacts.in(store).list()).hasSize(5);
    ids.forEach(this::assertAnswersAsItself);
    assertThat(berth.submissions().result(ids.get(0), Stages.BASE).orElseThrow().facts())
        .containsEntry("folding", "false");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aFullServerMakesAnotherAndAFreedPlaceIsTaken(boolean loadsWhileServing) {
    Pipeline pipeline =
        sharing(loadsWhileServing).sharedBase(SharedBase.defaults().withCapacity(2)).build();
    List<String> ids = Stream.of(1, 2, 3, 4).map(rank -> attach(rank, pipeline)).toList();
    assertThat(world.things()).hasSize(2);

    berth.submissions().deactivate(ids.get(0), "test");
    String fifth = attach(5, pipeline);

    assertThat(world.things()).hasSize(2);
    Stream.concat(ids.stream().skip(1), Stream.of(fifth)).forEach(this::assertAnswersAsItself);
  }

  @Test
  void aBaseOutlivesItsLastAdapterByTheGracePeriod() {
    Pipeline pipeline = sharing(true).build();
    String first = attach(1, pipeline);
    String twin = attach(1, pipeline);
    berth.submissions().teardown(first, "test");
    assertThat(world.log("unloaded")).isEmpty();
    berth.submissions().teardown(twin, "test");
    assertThat(world.log("unloaded")).containsExactly(artifactOf(twin));

    skip(Duration.ofMinutes(9));
    assertThat(berth.maintain().actions()).isEmpty();
    String later = attach(2, pipeline);
    skip(Duration.ofHours(1));
    assertThat(berth.maintain().actions()).isEmpty();
    assertThat(world.log("created")).hasSize(1);

    berth.submissions().teardown(later, "test");
    skip(Duration.ofMinutes(11));
    assertThat(berth.previewMaintenance().actions(Kind.RECLAIMED)).hasSize(1);
    assertThat(world.things()).hasSize(1);
    assertThat(berth.maintain().actions(Kind.RECLAIMED)).hasSize(1);
    assertThat(world.things()).isEmpty();
  }

  @Test
  void neighboursMoveOnlyAfterANewServersChecksAndFinishTheirReplies() throws Exception {
    String neighbour = attach(1, sharing(false).build());
    Chat chat = berth.chat(neighbour);
    Endpoint before = endpointOf(neighbour);
    Semaphore checked = new Semaphore(0);
    Stage<String> check =
        stage("check")
            .run(
                context -> {
                  checked.acquire();
                  return "";
                });
    Run run = berth.submit(adapter(2), sharing(false).stage(check).build());
    soon().until(checked::hasQueuedThreads);
    berth.maintain();
    assertThat(endpointOf(neighbour)).isEqualTo(before);

    Semaphore slow = new Semaphore(0);
    front.beforeReply = slow::acquire;
    CompletableFuture<Reply> inProgress = CompletableFuture.supplyAsync(() -> chat.reply(HELLO));
    soon().until(slow::hasQueuedThreads);
    front.beforeReply = () -> {};
    checked.release();
    soon().until(() -> !endpointOf(neighbour).equals(before));
    host(sharing(false).build()).maintain();
    assertThat(world.things()).hasSize(2);

    slow.release();
    assertThat(inProgress.get().text()).isEqualTo(artifactOf(neighbour));
    passed(run);
    soon().until(() -> world.things().size() == 1);
    assertThat(chat.reply(HELLO).text()).isEqualTo(artifactOf(neighbour));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anAdapterThatAnswersAsItsBaseFailsAndDisturbsNobody(boolean loadsWhileServing) {
    String neighbour = attach(1, sharing(loadsWhileServing).build());
    List<String> before = world.things();
    front.appliesAdapters = false;

    RunResult result = berth.submit(adapter(2), sharing(loadsWhileServing).build()).await();

    assertThat(result.cause()).contains("answers as its base does", "by 0.0000");
    assertThat(world.things()).isEqualTo(before);
    assertAnswersAsItself(neighbour);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aDeadServerIsStartedAgainForAllItsAdapters(boolean loadsWhileServing) {
    Pipeline pipeline = sharing(loadsWhileServing).build();
    List<String> ids = List.of(attach(1, pipeline), attach(2, pipeline));
    world.things().forEach(world::lose);

    assertThat(berth.maintain().actions(Kind.RESTARTED)).isNotEmpty();
    ids.forEach(id -> berth.submissions().runs(id).forEach(Run::await));

    assertThat(world.things()).hasSize(1);
    ids.forEach(this::assertAnswersAsItself);
  }

  @Test
  void aStressCheckCountsItsNeighboursAndYieldsToThem() {
    attach(1, sharing(true).build());
    attach(2, sharing(true).build());

    String id = attach(3, sharing(true).stress(check -> check.requests(4).warmUp(0)).build());
    assertAnswersAsItself(id);

    StressResult result = berth.submissions().result(id, Stages.STRESS).orElseThrow();
    assertThat(result.neighbours()).isEqualTo(2);
    assertThat(Report.of(result).text()).containsPattern("Neighbours +2");
    assertThat(front.yielding).hasSize(4);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aWinnerGraduatesWithItsRatingAndNoFailedReply(boolean loadsWhileServing) throws Exception {
    Pipeline pipeline = sharing(loadsWhileServing).build();
    String winner = attach(1, pipeline);
    String loser = attach(2, pipeline);
    berth.arena().record(Vote.of("battle", winner, loser, Winner.LEFT));
    passed(berth.submissions().redeploy(winner, "unchanged"));
    Chat chat = berth.chat(winner);
    CompletableFuture<?> user =
        CompletableFuture.runAsync(
            () -> {
              soon().until(() -> !chat.reply(HELLO).text().startsWith("lora-"));
            });

    passed(berth.submissions().graduate(winner, "it won"));
    user.get();
    berth.maintain();

    assertThat(chat.reply(HELLO).text()).startsWith("w4a16-").isEqualTo(artifactOf(winner));
    assertThat(berth.arena().standing(winner).rating()).isPresent();
    assertThat(world.things()).hasSize(2);
    assertAnswersAsItself(loser);
    assertThatThrownBy(() -> berth.submissions().graduate(winner, "again"))
        .hasMessageContaining("shares no base");
  }

  @Test
  void artifactsStayWhileAServerWouldNeedThemToStart() {
    RetirementPolicy policy =
        RetirementPolicy.builder().removeArtifactsAfter(Duration.ZERO).build();
    berth = rig.open(rig.builder().retirement(policy));
    Pipeline pipeline = sharing(false).build();
    List<String> ids = List.of(attach(1, pipeline), attach(2, pipeline));

    berth.submissions().teardown(ids.get(0), "test");
    berth.maintain();
    assertThat(Artifacts.in(store).list()).hasSize(3);

    berth.submissions().teardown(ids.get(1), "test");
    soon().until(() -> !berth.maintain().actions(Kind.REMOVED_ARTIFACT).isEmpty());
    assertThat(Artifacts.in(store).list()).isEmpty();
  }

  /** The host loses its database and its engine for good, at each commit and call in turn. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  @Tag("integration")
  void aHostThatIsCutOffAnywhereRemovesNothingInUseAndLeaksNothing(boolean loadsWhileServing)
      throws SQLException {
    Pipeline pipeline = sharing(loadsWhileServing).build();
    String neighbour = attach(1, pipeline);
    Submission visitor = adapter(2);
    AtomicInteger pointsLeft = new AtomicInteger();
    int point = 0;
    do {
      pointsLeft.set(Integer.MAX_VALUE);
      Runnable alive =
          () -> {
            if (pointsLeft.decrementAndGet() < 0) {
              throw new IllegalStateException("The host is cut off.");
            }
          };
      StandInEngine engine =
          new StandInEngine(new World(folder, call -> alive.run()), front.url(), loadsWhileServing);
      DataSource watched = Commits.watch(rig.dataSource(), committed -> alive.run());
      try (Modelberth doomed =
          rig.builder().dataSource(watched).lease(Duration.ofHours(1)).open()) {
        // The databases take turns, by pairs of points: before a commit and after it.
        pointsLeft.set(point % 2 + point / 2 * 4 + (backend == Backend.SQLITE ? 0 : 2));
        releaseAndTearDown(doomed, visitor, sharing(engine).build(), pointsLeft);
      }
      assertAnswersAsItself(neighbour);

      rig.execute("UPDATE mb_runs SET lease_until = 0");
      rig.execute("UPDATE mb_resources SET paying_until = 0");
      berth.maintain();
      berth.operations().openRuns().forEach(Run::await);
      berth.submissions().list(SubmissionQuery.all().withStatus(SubmissionStatus.DEPLOYED)).stream()
          .map(StoredSubmission::id)
          .filter(id -> !id.equals(neighbour))
          .forEach(id -> berth.submissions().teardown(id, "test"));
      skip(Duration.ofHours(1));
      berth.maintain();

      assertThat(world.things()).as("servers after point %d", point).hasSize(1);
      assertThat(rig.query("SELECT submission_id FROM mb_attachments")).containsExactly(neighbour);
      assertThat(berth.operations().leaks()).isEmpty();
      assertAnswersAsItself(neighbour);
      point++;
    } while (pointsLeft.get() < 0);
    assertThat(point).isGreaterThan(15);
  }

  private static void releaseAndTearDown(
      Modelberth host, Submission model, Pipeline pipeline, AtomicInteger pointsLeft) {
    try {
      Run run = host.submit(model, pipeline);
      soon().until(() -> pointsLeft.get() < 0 || run.await(Duration.ofMillis(1)).isPresent());
      if (pointsLeft.get() >= 0) {
        host.submissions().teardown(run.submissionId(), "test");
      }
    } catch (RuntimeException e) {
      assertThat(pointsLeft).as(e.toString()).hasNegativeValue();
    }
  }

  private Modelberth quickHost() {
    // A run that waits for another host's turn is woken by the heartbeat.
    return rig.open(rig.builder().lease(Duration.ofSeconds(6)));
  }

  private Pipeline.Builder sharing(boolean loadsWhileServing) {
    return sharing(new StandInEngine(world, front.url(), loadsWhileServing));
  }

  private Pipeline.Builder sharing(StandInEngine engine) {
    return Pipeline.builder("release")
        .upload(Recipe.w4a16(), store, counting)
        .deploy(engine)
        .sharedBase();
  }

  private Submission adapter(int rank) {
    TinyAdapters adapter =
        TinyAdapters.on(TinyModels.of(TinyModels.Family.LLAMA))
            .with("'r': " + rank)
            .lora(rank, "v_proj");
    return Submission.of(
            adapter.write(folder.resolve("adapter" + rank), model.repository()).toString())
        .generation(it -> it.maxInputTokens(200).maxOutputTokens(8))
        .build();
  }

  private String attach(int rank, Pipeline pipeline) {
    return passed(berth.submit(adapter(rank), pipeline));
  }

  private static String passed(Run run) {
    RunResult result = run.await();
    assertThat(result.succeeded()).as(result.cause()).isTrue();
    return result.submissionId();
  }

  private void assertAnswersAsItself(String id) {
    assertThat(berth.chat(id).reply(HELLO).text()).startsWith("lora-").isEqualTo(artifactOf(id));
  }

  private String artifactOf(String id) {
    return berth.submissions().result(id, Stages.ARTIFACT).orElseThrow().id();
  }

  private Endpoint endpointOf(String id) {
    return berth.submissions().result(id, Stages.ENDPOINT).orElseThrow();
  }
}
