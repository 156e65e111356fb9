package dev.modelberth;

import static dev.modelberth.rig.StandIns.ID;
import static dev.modelberth.rig.StandIns.SERVER;
import static dev.modelberth.rig.StandIns.SUBMISSION;
import static dev.modelberth.rig.StandIns.THING;
import static dev.modelberth.rig.StandIns.make;
import static dev.modelberth.rig.StandIns.stage;
import static dev.modelberth.submission.SubmissionStatus.DEPLOYED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.format.PromptFormatter;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.rig.OnEachDatabase;
import dev.modelberth.rig.StandInDeployer;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionPolicy;
import dev.modelberth.submission.SubmissionQuery;
import dev.modelberth.submission.SubmissionRefusedException;
import dev.modelberth.submission.UnknownSubmissionException;
import dev.modelberth.submission.WrongStatusException;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SubmissionsTest extends OnEachDatabase {
  private Pipeline quick() {
    return Pipeline.builder("quick").deploy(new StandInDeployer(world)).build();
  }

  @Test
  void storesEveryFieldAndCountsVersions() {
    Submission submission =
        Submission.of("Acme/Model")
            .revision("v2")
            .developer("dév'; --")
            .displayName("<b>Ada</b>")
            .formatter(PromptFormatter.llama3())
            .generation(g -> g.bestOf(8).stopWords("\n", "####"))
            .label("team", "a=b")
            .build();
    Modelberth berth = rig.open();

    assertThat(
            Stream.of(SUBMISSION, submission)
                .map(each -> berth.submit(each, quick()).await().submissionId()))
        .containsExactly(ID, "acme-model_v2");
    assertThat(rig.open().submissions().get("acme-model_v2").submission()).isEqualTo(submission);
  }

  @Test
  void queriesByStatusDeveloperAndLabelAPageAtATime() {
    Modelberth berth = rig.open();
    for (int i = 1; i <= 6; i++) {
      berth
          .submit(
              Submission.of("m")
                  .developer(i % 2 == 0 ? "even" : "odd")
                  .label("big", String.valueOf(i > 2))
                  .build(),
              quick())
          .await();
    }
    Submissions submissions = berth.submissions();
    submissions.deactivate("m_v6", "");
    Function<SubmissionQuery, List<String>> ids =
        query -> submissions.list(query).stream().map(StoredSubmission::id).toList();

    assertThat(ids.apply(SubmissionQuery.all().withLimit(2))).containsExactly("m_v6", "m_v5");
    assertThat(ids.apply(SubmissionQuery.all().withLimit(2).withAfter("m_v5")))
        .containsExactly("m_v4", "m_v3");
    assertThat(
            ids.apply(
                SubmissionQuery.all()
                    .withStatus(DEPLOYED)
                    .withDeveloper("even")
                    .withLabel("big", "true")))
        .containsExactly("m_v4");
  }

  @Test
  void aPolicyRefusesOrMarksIneligible() {
    Modelberth berth =
        rig.open(
            rig.builder()
                .policy(
                    submission ->
                        submission.developer().isEmpty()
                            ? SubmissionPolicy.Decision.refuse("no developer")
                            : SubmissionPolicy.Decision.ineligible("test account")));

    assertThatThrownBy(() -> berth.submit(SUBMISSION, quick()))
        .isInstanceOf(SubmissionRefusedException.class)
        .hasMessage("acme/model is refused: no developer");
    berth.submit(SUBMISSION.toBuilder().developer("tester").build(), quick()).await();
    assertThat(berth.submissions().get(ID))
        .extracting(StoredSubmission::status, StoredSubmission::ineligibleReason)
        .containsExactly(DEPLOYED, Optional.of("test account"));
  }

  @Test
  void recordsEachChangeOnceWithItsActorAndReason() {
    Modelberth berth = rig.open();
    berth.submit(SUBMISSION, quick()).await();
    Submissions ops = berth.submissions().as("ops");

    for (int i = 0; i < 2; i++) {
      ops.protect(ID, "anchor");
      ops.deactivate(ID, "night");
    }
    ops.redeploy(ID, "morning").await();
    ops.teardown(ID, "done");
    ops.teardown(ID, "again");

    assertThat(ops.history(ID))
        .map(change -> change.status() + " " + change.actor() + " " + change.reason())
        .containsExactly(
            "pending host submitted",
            "deployed pipeline passed pipeline quick",
            "deployed ops anchor",
            "inactive ops night",
            "pending ops morning",
            "deployed pipeline passed pipeline quick",
            "torndown ops done");
    assertThat(world.log())
        .containsExactly(
            "ran deploy",
            "created " + SERVER,
            "stopped " + SERVER,
            "ran deploy",
            "removed " + SERVER);
    assertThatThrownBy(() -> berth.chat(ID))
        .isInstanceOf(WrongStatusException.class)
        .hasMessage("Can't chat with acme-model_v1: it is torndown.");
  }

  @Test
  void aFailedRedeployRemovesTheStoppedDeploymentToo() {
    AtomicBoolean broken = new AtomicBoolean();
    Modelberth berth = rig.open();
    berth
        .submit(
            SUBMISSION,
            quick().toBuilder()
                .insertBefore("deploy", stage("fetch").run(context -> broken.get() ? null : ""))
                .build())
        .await();
    berth.submissions().deactivate(ID, "");
    broken.set(true);

    assertThat(berth.submissions().redeploy(ID, "").await().status()).isEqualTo(RunStatus.FAILED);
    assertThat(world.things()).isEmpty();
  }

  @Test
  void teardownSaysWhatIsStillThereAndFinishesLater() {
    AtomicBoolean down = new AtomicBoolean(true);
    Stage<String> dns =
        stage("dns")
            .reclaimer(
                THING,
                resource -> {
                  if (down.get()) {
                    throw new IOException("the DNS API is down");
                  }
                  world.remove(resource.name());
                })
            .run(
                context -> {
                  make(world, context, "kept-dns", Lifetime.DEPLOYMENT);
                  return "";
                });
    Modelberth berth = rig.open();
    berth.submit(SUBMISSION, quick().toBuilder().stage(dns).build()).await();

    assertThatThrownBy(() -> berth.submissions().teardown(ID, ""))
        .isInstanceOf(ResourceLeakException.class)
        .hasMessageContaining("the DNS API is down");
    assertThat(world.things()).containsExactly("kept-dns-" + ID);
    down.set(false);
    berth.submissions().teardown(ID, "");
    assertThat(world.things()).isEmpty();
  }

  @Test
  void teardownCancelsARunThatIsUnderWay() {
    Modelberth berth = rig.open();
    Run run =
        berth.submit(
            SUBMISSION, quick().toBuilder().stage(stage("slow").run(context -> hang())).build());
    soon().until(() -> world.exists(SERVER));

    berth.submissions().teardown(ID, "");

    assertThat(run.await().status()).isEqualTo(RunStatus.CANCELLED);
    assertThat(world.things()).isEmpty();
  }

  @Test
  void resubmitMakesTheNextVersionAndAnUnknownIdIsNamed() {
    Modelberth berth = rig.open();
    berth.submit(SUBMISSION, quick()).await();

    assertThat(berth.submissions().resubmit(ID).await().submissionId()).isEqualTo("acme-model_v2");
    assertThatThrownBy(() -> berth.resume("nobody_v1"))
        .isInstanceOf(UnknownSubmissionException.class)
        .hasMessage("There is no submission nobody_v1.");
  }
}
