package dev.modelberth;

import static dev.modelberth.rig.StandIns.ID;
import static dev.modelberth.rig.StandIns.SERVER;
import static dev.modelberth.rig.StandIns.SUBMISSION;
import static dev.modelberth.rig.StandIns.THING;
import static dev.modelberth.rig.StandIns.noting;
import static dev.modelberth.rig.StandIns.release;
import static dev.modelberth.rig.StandIns.stage;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.pipeline.Installation;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.rig.OnEachDatabase;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionQuery;
import dev.modelberth.submission.SubmissionRefusedException;
import dev.modelberth.submission.SubmissionStatus;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("integration")
class ManyHostsTest extends OnEachDatabase {
  @Test
  void hostsThatRaceWithOneKeyMakeOneSubmissionAndOneRun() {
    List<Modelberth> hosts = List.of(rig.open(), rig.open(), rig.open());

    List<String> ids =
        together(
            6,
            i ->
                finish(hosts.get(i % 3).submit(SUBMISSION, release(world).build(), "request 7"))
                    .submissionId());

    assertThat(ids).containsOnly(ID);
    assertThat(world.log("ran")).containsExactly("prepare", "deploy", "measure", "score");
    assertThatThrownBy(
            () ->
                hosts
                    .get(0)
                    .submit(
                        Submission.of("acme/other").build(), release(world).build(), "request 7"))
        .isInstanceOf(SubmissionRefusedException.class)
        .hasMessageContaining("was used for " + ID);
  }

  @Test
  void aLimitHoldsAcrossHosts() {
    AtomicInteger inside = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    Stage<String> limited =
        stage("quantize")
            .options(options -> options.withLimit("cpu", Lifetime.STAGE))
            .run(
                context -> {
                  most.accumulateAndGet(inside.incrementAndGet(), Math::max);
                  for (int i = 0; i < 5; i++) {
                    context.checkpoint("some work");
                  }
                  return "left " + inside.decrementAndGet();
                });
    Pipeline pipeline = Pipeline.builder("release").stage(limited).build();
    List<Modelberth> hosts =
        Stream.generate(() -> rig.open(rig.builder().limit("cpu", 2).lease(Duration.ofSeconds(6))))
            .limit(3)
            .toList();

    List<RunResult> results =
        together(12, i -> hosts.get(i % 3).submit(SUBMISSION, pipeline).await());

    assertThat(results)
        .allMatch(RunResult::succeeded)
        .extracting(RunResult::submissionId)
        .doesNotHaveDuplicates();
    assertThat(most.get()).isBetween(1, 2);
  }

  @Test
  void aRunWaitsForAGpuWithoutAWorkerUntilADeploymentIsStopped() {
    Modelberth berth = rig.open(rig.builder().workers(1));
    finish(berth.submit(SUBMISSION, release(world).build()));
    Run waiting = berth.submit(SUBMISSION, release(world).build());

    assertThat(
            berth
                .submit(SUBMISSION, Pipeline.builder("other").stage(noting(world, "other")).build())
                .await()
                .succeeded())
        .isTrue();
    assertThat(berth.submissions().events(waiting.submissionId()))
        .last()
        .asString()
        .isEqualTo("run suspended: waiting for a place under the limit gpu");

    berth.submissions().deactivate(ID, "make room");
    assertThat(waiting.await().succeeded()).isTrue();
    assertThat(world.log())
        .containsSubsequence("stopped " + SERVER, "created server-acme-model_v2");
  }

  @Test
  void aPipelineWithAnUnknownLimitIsRefusedAtOnce() {
    Pipeline pipeline =
        release(world)
            .options("measure", options -> options.withLimit("tpu", Lifetime.RUN))
            .build();

    assertThatThrownBy(() -> rig.open().submit(SUBMISSION, pipeline))
        .hasMessageContaining("Set it with limit(\"tpu\", n)");
  }

  @Test
  void aRollingRestartLosesNothing() {
    Semaphore passes = new Semaphore(0);
    Pipeline pipeline =
        release(world)
            .insertAfter(
                "deploy",
                stage("wait")
                    .run(
                        context -> {
                          passes.acquire();
                          return "";
                        }))
            .build();
    Supplier<Modelberth> start =
        () -> rig.open(rig.builder().pipeline(pipeline).limit("gpu", 100).workers(2).maxCrashes(1));
    Deque<Modelberth> pods = new ArrayDeque<>(List.of(start.get(), start.get()));
    pods.forEach(pod -> IntStream.range(0, 6).forEach(i -> pod.submit(SUBMISSION, pipeline)));

    for (int restart = 0; restart < 4; restart++) {
      soon().until(() -> passes.getQueueLength() >= 2);
      passes.release(2);
      pods.add(start.get());
      pods.remove().close();
      pods.forEach(Modelberth::maintain);
    }
    passes.release(1000);

    soon()
        .until(
            () -> {
              pods.forEach(Modelberth::maintain);
              return pods.element().operations().openRuns().isEmpty();
            });
    assertThat(pods.element().submissions().list(SubmissionQuery.all()))
        .hasSize(12)
        .allMatch(stored -> stored.status() == SubmissionStatus.DEPLOYED);
    assertThat(world.things()).hasSize(12).allMatch(thing -> thing.startsWith("server-"));
    assertThat(world.log("created")).filteredOn(thing -> thing.startsWith("server-")).hasSize(12);
  }

  @Test
  void sweepsOnlyOrphansOfOurOwnAndNothingAfterAFailedListing() throws SQLException {
    AtomicBoolean listable = new AtomicBoolean();
    Reclaimer unsure =
        new Reclaimer() {
          @Override
          public void reclaim(Resource resource) {
            world.remove(resource.name());
          }

          @Override
          public List<Resource> existing(Installation installation) throws IOException {
            if (!listable.get()) {
              throw new IOException("403 on the second page");
            }
            return List.of(Resource.of(THING, "dns-lost"));
          }
        };
    Modelberth berth = rig.open(rig.builder().limit("gpu", 2).reclaimer(THING, unsure));
    finish(berth.submit(SUBMISSION, release(world).build()));
    finish(berth.submit(SUBMISSION, release(world).build()));
    berth.submissions().protect("acme-model_v2", "anchor");
    String ours = rig.query("SELECT installation FROM mb_schema").get(0);
    world.create("server-lost", ours);
    world.create("dns-lost", ours);
    world.create("server-foreign", "another installation");

    assertThat(berth.maintain().actions(MaintenanceReport.Kind.FAILED))
        .map(Object::toString)
        .containsExactly("failed listing of thing: 403 on the second page");
    assertThat(world.things())
        .containsExactly("dns-lost", SERVER, "server-acme-model_v2", "server-foreign");

    listable.set(true);
    berth.maintain();
    assertThat(world.things()).containsExactly(SERVER, "server-acme-model_v2", "server-foreign");
  }
}
