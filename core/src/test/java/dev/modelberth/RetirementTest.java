package dev.modelberth;

import static dev.modelberth.submission.SubmissionStatus.DEPLOYED;
import static dev.modelberth.submission.SubmissionStatus.INACTIVE;
import static dev.modelberth.submission.SubmissionStatus.TORNDOWN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.modelberth.MaintenanceReport.Action;
import dev.modelberth.MaintenanceReport.Kind;
import dev.modelberth.arena.BradleyTerry;
import dev.modelberth.arena.RetirementPolicy;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.rig.StandInDeployer;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactFormat;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.ArtifactUpload;
import dev.modelberth.store.Artifacts;
import dev.modelberth.submission.StatusChange;
import dev.modelberth.submission.Submission;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RetirementTest extends ArenaRig {
  private static final RetirementPolicy KEEP_BEST = RetirementPolicy.builder().keepTop(1).build();

  @Test
  void anUnderperformerIsPreviewedThenDeactivatedOnceThenTornDownAfterItsGrace() {
    open(host -> host.retirement(KEEP_BEST));
    deploy("a", "b", "weak");
    votes("a_v1", "b_v1", 5, 5, 0);
    votes("a_v1", "weak_v1", 12, 1, 0);
    votes("b_v1", "weak_v1", 12, 1, 0);

    MaintenanceReport preview = berth.previewMaintenance();
    assertThat(status("weak_v1")).isEqualTo(DEPLOYED);
    assertThat(berth.arena().leaderboard().fitted()).isEmpty();
    assertThat(berth.maintain()).isEqualTo(preview);
    assertThat(retired(preview)).containsExactly("weak_v1");
    assertThat(retired(berth.maintain())).isEmpty();
    assertThat(world.log("stopped")).containsExactly("server-weak_v1");

    open(host -> host.clock(daysAhead(2)));
    assertThat(berth.maintain().actions(Kind.TORE_DOWN)).isEmpty();
    open(host -> host.clock(daysAhead(4)));
    MaintenanceReport later = berth.previewMaintenance();
    assertThat(world.exists("server-weak_v1")).isTrue();
    assertThat(berth.maintain()).isEqualTo(later);
    assertThat(world.things()).containsOnly("server-a_v1", "server-b_v1");

    List<StatusChange> history = berth.submissions().history("weak_v1");
    assertThat(history.subList(2, history.size()))
        .extracting(StatusChange::status, StatusChange::actor)
        .containsExactly(tuple(INACTIVE, "maintain"), tuple(TORNDOWN, "maintain"));
    assertThat(history.get(2).reason()).startsWith("underperforming");
  }

  @Test
  void losingToAStrongOpponentAsExpectedIsNoEvidence() {
    open(
        host ->
            host.retirement(RetirementPolicy.builder().keepTop(1).bar(1000).build())
                .ratings(BradleyTerry.builder().anchor("strong_v1", 1390).build()));
    deploy("strong", "probe", "average");
    votes("strong_v1", "probe_v1", 1, 1, 0);
    berth.maintain();
    votes("strong_v1", "average_v1", 40, 4, 0);

    assertThat(retired(berth.maintain())).isEmpty();
    assertThat(berth.arena().standing("average_v1").rating().orElseThrow().rating())
        .isLessThan(1000);
  }

  @Test
  void aSpentBudgetSparesTheTopTheAnchorTheProtectedAndABlendsMembers() {
    RetirementPolicy policy = RetirementPolicy.builder().keepTop(1).battleBudget(3).build();
    open(
        host ->
            host.retirement(policy)
                .ratings(BradleyTerry.builder().anchor("anchor_v1", 1114).build()));
    deploy("top", "anchor", "guarded", "member", "other", "spent");
    berth.submissions().protect("guarded_v1", "a baseline");
    String blend =
        berth.submitBlend(
            Submission.blend("mix", Map.of("member_v1", 1.0, "other_v1", 1.0)).build());
    for (String name : List.of("anchor", "guarded", "member", "spent")) {
      votes("top_v1", name + "_v1", 2, 1, 0);
    }

    assertThat(berth.maintain().actions(Kind.DEACTIVATED))
        .extracting(Action::subject, Action::detail)
        .containsExactly(tuple("spent_v1", "battle budget spent: rated 1114 after 3 battles"));

    berth.submissions().deactivate(blend, "done");
    berth.submissions().unprotect("guarded_v1", "done");
    assertThat(retired(berth.maintain())).containsOnly("member_v1", "guarded_v1");
  }

  @Test
  void aRedeployedModelKeepsItsBattlesAndStartsANewTrial() {
    open(host -> host.retirement(KEEP_BEST));
    deploy("a", "weak");
    votes("a_v1", "weak_v1", 25, 1, 0);
    assertThat(retired(berth.maintain())).containsExactly("weak_v1");

    berth.submissions().redeploy("weak_v1", "a second chance").await();
    assertThat(retired(berth.maintain())).isEmpty();
    votes("a_v1", "weak_v1", 1, 0, 0);

    assertThat(retired(berth.maintain())).isEmpty();
    assertThat(berth.arena().standing("weak_v1").battles()).isEqualTo(27);
  }

  @Test
  void aProtectedModelOutstaysItsGracePeriod() {
    open(host -> host);
    deploy("kept");
    berth.submissions().deactivate("kept_v1", "resting");
    berth.submissions().protect("kept_v1", "needed later");

    open(host -> host.clock(daysAhead(30)));

    assertThat(berth.maintain().actions()).isEmpty();
    assertThat(status("kept_v1")).isEqualTo(INACTIVE);
  }

  @Test
  void anArtifactGoesOnceItsLastUserHasBeenGoneForTheSetTimeAndAStrangersStays() {
    ArtifactStore store = ArtifactStore.folder(folder.resolve("artifacts"));
    ArtifactUpload strangers = Artifacts.in(store).upload("strangers");
    strangers.write("model.gguf", new byte[8]);
    strangers.commit(ArtifactFormat.GGUF, List.of("model.gguf"), Map.of());
    Pipeline release =
        Pipeline.builder("upload")
            .upload(Recipe.q8(), store)
            .deploy(new StandInDeployer(world))
            .build();
    RetirementPolicy policy =
        RetirementPolicy.builder().removeArtifactsAfter(Duration.ofDays(7)).build();
    Submission tiny = Submission.of(TinyModels.llama(folder.resolve("tiny")).toString()).build();
    open(host -> host);
    Artifact shared = berth.submit(tiny, release).await().get(Stages.ARTIFACT);
    berth.submit(tiny, release).await();
    berth.submissions().teardown("tiny_v1", "done");

    open(host -> host.pipeline(release).retirement(policy).clock(daysAhead(10)));
    assertThat(berth.maintain().actions()).as("while the second version serves").isEmpty();
    berth.submissions().teardown("tiny_v2", "done");
    assertThat(berth.maintain().actions()).as("just after it has gone").isEmpty();

    open(host -> host.pipeline(release).retirement(policy).clock(daysAhead(18)));
    assertThat(berth.previewMaintenance().actions())
        .extracting(Action::kind, Action::subject)
        .containsExactly(tuple(Kind.REMOVED_ARTIFACT, shared.location()));
    assertThat(Artifacts.in(store).list()).hasSize(2);
    berth.maintain();
    assertThat(Artifacts.in(store).list())
        .extracting(entry -> entry.artifact().id())
        .containsExactly("strangers");
    assertThat(berth.submissions().redeploy("tiny_v1", "back").await().get(Stages.ARTIFACT))
        .isEqualTo(shared);
  }

  private static List<String> retired(MaintenanceReport report) {
    assertThat(report.actions(Kind.FAILED)).isEmpty();
    return report.actions(Kind.DEACTIVATED).stream().map(Action::subject).toList();
  }
}
