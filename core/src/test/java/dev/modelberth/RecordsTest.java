package dev.modelberth;

import static dev.modelberth.submission.SubmissionStatus.DEPLOYED;
import static dev.modelberth.submission.SubmissionStatus.INACTIVE;
import static dev.modelberth.submission.SubmissionStatus.PENDING;
import static dev.modelberth.submission.SubmissionStatus.TORNDOWN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.tuple;

import dev.modelberth.fixtures.Checkout;
import dev.modelberth.fixtures.SampleRecord;
import dev.modelberth.record.RecordField;
import dev.modelberth.record.RecordLog;
import dev.modelberth.record.RecordLog.Outcome;
import dev.modelberth.record.SubmissionRecord;
import dev.modelberth.rig.StandIns;
import dev.modelberth.submission.StatusChange;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionQuery;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RecordsTest extends ArenaRig {
  private static final SubmissionRecord SAMPLE = SubmissionRecord.parse(SampleRecord.text());

  private Records records;

  @BeforeEach
  void openHost() {
    open(host -> host);
    records = berth.records();
  }

  @Test
  void thePlatformsRecordsComeBackOutAsTheyWentIn() {
    for (String name : List.of("glm-moe-vllm", "mistral-12b-persona", "mistral-24b-titled")) {
      SubmissionRecord record = SubmissionRecord.read(Checkout.shared("records/" + name + ".txt"));

      assertThat(records.export(records.importRecord(record))).isEqualTo(record);
    }
    assertThat(berth.submissions().list(SubmissionQuery.all().withStatus(TORNDOWN))).hasSize(3);
  }

  @Test
  void anImportIsASubmissionWithEachChangeOnceAndTheNextVersionFollowsIt() {
    records.importRecord(SAMPLE);
    String id = records.importRecord(SAMPLE);

    assertThat(records.export(id).toText()).isEqualTo(SampleRecord.text());
    StoredSubmission stored =
        berth.submissions().list(SubmissionQuery.all().withDeveloper("harbor")).get(0);
    assertThat(stored.submission().generation().maxOutputTokens()).isEqualTo(80);
    assertThat(stored.ineligibleReason()).hasValue("max_output_tokens!=64");
    assertThat(berth.submissions().history(id))
        .extracting(StatusChange::status, StatusChange::isProtected)
        .containsExactly(
            tuple(PENDING, false),
            tuple(DEPLOYED, false),
            tuple(INACTIVE, false),
            tuple(INACTIVE, true),
            tuple(TORNDOWN, false));
    assertThat(berth.submit(stored.submission(), pipeline()).await().submissionId())
        .isEqualTo("harbor-pilot-7b_v4");
  }

  @Test
  void aRecordThatCannotBeStoredIsRefusedAndChangesNothing() {
    records.importRecord(SAMPLE);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> records.importRecord(with(RecordField.NUM_WINS, 1L)))
        .withMessageContaining("a different submission or record has that id");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> records.importRecord(with(RecordField.SUBMISSION_ID, "a.1")))
        .withMessageContaining("not 'a.1'");
    assertThat(records.export(SampleRecord.ID)).isEqualTo(SAMPLE);
  }

  @Test
  void anExportHasWhatIsKnownAndMovesToAnotherRegistry() {
    Submission submission = Submission.of("acme/model").displayName("'quoted'").build();
    finish(berth.submit(submission, StandIns.release(world).build()));
    deploy("rival");
    votes(StandIns.ID, "rival_v1", 9, 0, 2);
    berth.maintain();
    berth.submissions().protect(StandIns.ID, "two\nlines");

    SubmissionRecord record = SubmissionRecord.parse(records.export(StandIns.ID).toText());

    assertThat(record.fieldTexts())
        .containsEntry("status", "deployed")
        .containsEntry("num_battles", "11")
        .containsEntry("num_wins", "9")
        .containsEntry("num_ties", "2")
        .containsEntry("celo_rating", "1200.0")
        .doesNotContainKeys(
            "family_friendly_score", "latencies", "gpu_counts", "ineligible_reason");
    assertThat(record.get(RecordField.DISPLAY_NAME)).hasValue("'quoted'");
    assertThat(record.get(RecordField.WIN_RATIO)).hasValue(10 / 11.0);
    assertThat(record.log().stages())
        .extracting(RecordLog.Stage::name)
        .containsExactly("prepare", "deploy", "measure", "gate-quality", "score");

    try (Modelberth other = Modelberth.open(folder.resolve("other"))) {
      StoredSubmission moved = other.submissions().get(other.records().importRecord(record));
      assertThat(moved.status()).isEqualTo(INACTIVE);
      assertThat(moved.isProtected()).isTrue();
      assertThat(moved.submission().stopWords()).isEqualTo(submission.stopWords());
    }
  }

  @Test
  void aFailureShowsInTheRecordAndInTheLog() {
    Pipeline failing =
        Pipeline.builder("failing")
            .stage(
                StandIns.stage("load")
                    .run(
                        context -> {
                          context.log("submission_id: forged\nx status is now deployed");
                          throw new IllegalStateException("out of memory");
                        }))
            .build();
    String id = berth.submit(StandIns.SUBMISSION, failing).await().submissionId();

    RecordLog log = SubmissionRecord.parse(records.export(id).toText()).log();

    assertThat(log.stages())
        .singleElement()
        .satisfies(
            stage -> {
              assertThat(stage.outcome()).isEqualTo(Outcome.FAILED);
              assertThat(stage.reason()).contains("out of memory");
              assertThat(stage.duration()).isPresent();
            });
    assertThat(log.statusChanges())
        .extracting(RecordLog.StatusChange::status)
        .containsExactly("failed");
    assertThat(records.log(id)).allMatch(line -> line.matches("[\\d-]{10} [\\d:]{8}  .+"));
    assertThat(String.join("\n", records.log(id)))
        .containsSubsequence(
            "now pending", "load started", "load failed", "now failed, by pipeline");
  }

  private static <T> SubmissionRecord with(RecordField<T> field, T value) {
    return SAMPLE.toBuilder().set(field, value).build();
  }
}
