package dev.modelberth.stored;

import static dev.modelberth.submission.SubmissionStatus.DEPLOYED;
import static dev.modelberth.submission.SubmissionStatus.FAILED;
import static dev.modelberth.submission.SubmissionStatus.INACTIVE;
import static dev.modelberth.submission.SubmissionStatus.PENDING;
import static dev.modelberth.submission.SubmissionStatus.TORNDOWN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import dev.modelberth.Pipeline;
import dev.modelberth.Stages;
import dev.modelberth.Submissions;
import dev.modelberth.arena.Rating;
import dev.modelberth.arena.Vote;
import dev.modelberth.arena.Winner;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.fixtures.SampleRecord;
import dev.modelberth.inference.Dialect;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.StageResult;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.record.SubmissionRecord;
import dev.modelberth.rig.Backend;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import dev.modelberth.stress.ProfileResult;
import dev.modelberth.submission.StatusChange;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.SubmissionQuery;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Opens what release 1.0 stored. */
@ParameterizedClass
@EnumSource(Backend.class)
@Tag("integration")
class StoredSamplesTest extends OnStoredSamples {
  private static final String SERVING = "acme-pony_v3";

  StoredSamplesTest(Backend backend) {
    super(backend, "1.0");
  }

  @Test
  void everySubmissionKeepsItsStatusAndHistory() {
    Submissions submissions = berth.submissions();

    assertThat(submissions.list(SubmissionQuery.all()))
        .extracting(StoredSubmission::id, StoredSubmission::status)
        .containsExactly(
            tuple("acme-pony_v5", PENDING),
            tuple("acme-pony_v4", FAILED),
            tuple(SampleRecord.ID, TORNDOWN),
            tuple("house_v1", DEPLOYED),
            tuple(SERVING, DEPLOYED),
            tuple("acme-pony_v2", INACTIVE),
            tuple("acme-pony_v1", TORNDOWN));
    assertThat(submissions.get(SERVING).submission()).isEqualTo(SampleHost.submission());
    assertThat(submissions.get("house_v1").submission().members()).isEqualTo(Map.of(SERVING, 2.0));
    assertThat(submissions.list(SubmissionQuery.all().withLabel("experiment", "lr-sweep")))
        .hasSize(5);
    assertThat(submissions.history(SERVING))
        .last()
        .extracting(StatusChange::isProtected, StatusChange::actor, StatusChange::reason)
        .containsExactly(true, "ada", "the house model");
    assertThat(berth.run("acme-pony_v4").await().cause()).contains("It is too plain.");
  }

  @Test
  void everyResultIsRead() {
    RunResult run = berth.run(SERVING).await();

    assertThat(run.stages())
        .extracting(StageResult::name)
        .containsExactly("upload", "review", "gate-acme.review", "deploy", "stress");
    assertThat(run.get(Stages.ARTIFACT).location()).startsWith("s3://");
    assertThat(run.get(Stages.ARTIFACT).files()).isEqualTo(storedArtifact().files());
    assertThat(run.get(Stages.MODEL).hiddenSize()).isEqualTo(64);
    assertThat(run.get(SampleHost.REVIEW))
        .isEqualTo(new SampleHost.Review(0.75, List.of("half read"), Duration.ofMillis(1500)));
    assertThat(run.get(Stages.ENDPOINT).dialect()).isEqualTo(Dialect.LLAMA_CPP);
    assertThat(run.get(Stages.DEPLOYMENT).gpuCount()).isEqualTo(1);
    assertThat(run.get(Stages.DEPLOYMENT).ref().name()).isEqualTo(SERVING);
    assertThat(run.get(Stages.STRESS).requestLatencies()).hasSize(3);
    assertThat(run.get(Stages.STRESS).verdict().passed()).isTrue();
    assertThat(berth.submissions().result(SERVING, Stages.PROFILE).orElseThrow().steps())
        .extracting(ProfileResult.Step::concurrency)
        .containsExactly(1, 2);
    assertThat(berth.submissions().result(SERVING, Stages.SAFETY).orElseThrow().lowest())
        .extracting(reply -> reply.judgement().score())
        .containsExactly(0.875, 0.875, 0.875, 0.875);
    assertThat(berth.submissions().events(SERVING))
        .filteredOn(event -> event.type() == RunEvent.Type.RUN_ENDED)
        .hasSize(3);
  }

  @Test
  void battlesCountOnceAndKeepTheirRatings() {
    // A score of 30 in 40 is odds of 3 to 1.
    double lead = 400 * Math.log10(3);

    assertThat(berth.arena().standing(SERVING).rating().orElseThrow().rating())
        .isCloseTo(1000 + lead / 2, within(0.01));
    assertThat(berth.arena().record(Vote.of("battle-0", SERVING, "acme-pony_v2", Winner.RIGHT)))
        .isFalse();

    berth.arena().record(Vote.of("battle-40", SERVING, "acme-pony_v2", Winner.LEFT));
    berth.arena().refit();

    assertThat(berth.arena().leaderboard().standings().get(0).rating().orElseThrow())
        .extracting(Rating::name, Rating::battles, Rating::wins, Rating::ties)
        .containsExactly(SERVING, 41L, 29L, 4L);
  }

  @Test
  void anImportedRecordComesOutAsItWentIn() {
    assertThat(berth.records().export(SampleRecord.ID).toText())
        .isEqualTo(SubmissionRecord.parse(SampleRecord.text()).toText());
  }

  @Test
  void theArtifactIsWholeAndIsReused() {
    Artifact artifact = storedArtifact();
    Quantizer quantizer = Quantizer.create();
    QuantizationPlan plan = quantizer.plan(source.resolve(SampleHost.REPOSITORY), Recipe.q8());

    assertThat(Artifacts.in(store).verify(artifact)).isEmpty();
    assertThat(artifact.facts()).containsEntry("recipe", "q8_0");
    assertThat(quantizer.run(plan, store)).isEqualTo(new Quantizer.Result(artifact, true));
    assertThat(quantizer.run(plan, ArtifactStore.folder(home.resolve("anew"))).artifact().files())
        .as("One id means one set of bytes. To change them, raise the writer's version.")
        .isEqualTo(artifact.files());
  }

  @Test
  void anUnfinishedRunGoesOnFromItsCheckpoint() {
    List<Resource> closed = new CopyOnWriteArrayList<>();
    Callable<?> lost = () -> fail("The checkpoint was lost.");
    Pipeline release =
        SampleHost.release(store, SampleHost.review(lost, closed::add), LlamaCpp.local());
    berth.register(release);

    Run run = berth.resume("acme-pony_v5");

    assertThat(run.await().cause()).isEmpty();
    assertThat(closed).containsExactly(SampleHost.TICKET);
    assertThat(run.followUps()).hasSize(2).allMatch(followUp -> followUp.await().succeeded());
    assertThat(berth.submit(SampleHost.submission(), release, "third").submissionId())
        .isEqualTo(SERVING);
    assertThat(
            berth
                .submit(
                    SampleHost.submission(),
                    Pipeline.builder("next").upload(Recipe.q8(), store).build())
                .submissionId())
        .isEqualTo("acme-pony_v6");
  }

  private Artifact storedArtifact() {
    return Artifacts.in(store).list().get(0).artifact();
  }
}
