package dev.modelberth.internal.records;

import dev.modelberth.pipeline.Codec;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.internal.StoredValue;
import dev.modelberth.record.RecordField;
import dev.modelberth.record.RecordLog;
import dev.modelberth.record.SubmissionRecord;
import dev.modelberth.registry.internal.ImportStore;
import dev.modelberth.registry.internal.Registry;
import dev.modelberth.registry.internal.SubmissionStore;
import dev.modelberth.submission.StatusChange;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionStatus;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** Turns a record into a stored submission. */
public final class RecordImport {
  /** The record that a submission was imported from. */
  static final StageKey<SubmissionRecord> IMPORTED =
      StageKey.of("modelberth.record", Codec.of(SubmissionRecord::toJson, SubmissionRecord::parse));

  static final String ACTOR = "import";
  static final String PROTECTED = "protected";

  private final Registry registry;
  private final Instant now;
  private final SubmissionRecord record;
  private final Instant created;
  private final List<StatusChange> history = new ArrayList<>();
  private SubmissionStatus status = SubmissionStatus.PENDING;

  public RecordImport(Registry registry, SubmissionRecord record, Instant now) {
    this.registry = registry;
    this.now = now;
    this.record = record;
    this.created = record.get(RecordField.TIMESTAMP).orElse(now);
  }

  public String store() {
    String id = record.get(RecordField.SUBMISSION_ID).orElse("");
    if (!id.matches("[A-Za-z0-9][\\w-]{0,99}")) {
      throw new IllegalArgumentException(
          "A record needs a submission_id of up to 100 letters, digits, _ and -, not '"
              + id
              + "'.");
    }
    SubmissionStore.Draft draft =
        new SubmissionStore.Draft(
            submission(id),
            UUID.randomUUID().toString(),
            record.get(RecordField.INELIGIBLE_REASON).orElse(""),
            "submitted elsewhere",
            List.of(StoredValue.of(IMPORTED, record)));
    replay();
    new ImportStore(registry.database()).add(id, draft, created, history);
    if (!registry.facts().find(id, IMPORTED).equals(Optional.of(record))) {
      throw new IllegalArgumentException(
          "Can't import " + id + ": a different submission or record has that id.");
    }
    return id;
  }

  private Submission submission(String id) {
    String repository =
        record
            .get(RecordField.MODEL_REPO)
            .or(() -> record.get(RecordField.LANGUAGE_MODEL))
            .orElseThrow(
                () ->
                    new IllegalArgumentException("Can't import " + id + ": it has no model_repo."));
    Submission.Builder submission = Submission.of(repository);
    record.get(RecordField.DEVELOPER_UID).ifPresent(submission::developer);
    record
        .get(RecordField.DISPLAY_NAME)
        .or(() -> record.get(RecordField.MODEL_NAME))
        .ifPresent(submission::displayName);
    record.get(RecordField.FORMATTER).ifPresent(submission::formatter);
    record.get(RecordField.GENERATION_PARAMS).ifPresent(submission::generation);
    record.get(RecordField.REWARD_MODEL).ifPresent(submission::rewardModel);
    record
        .get(RecordField.IS_INTERNAL_DEVELOPER)
        .ifPresent(flag -> submission.label(RecordField.IS_INTERNAL_DEVELOPER.name(), "" + flag));
    return submission.build();
  }

  /** A log gives no times, so its changes all take the record's. */
  private void replay() {
    for (RecordLog.StatusChange change : record.log().statusChanges()) {
      change(change.status(), change.reason());
    }
    record
        .get(RecordField.STATUS)
        .filter(stated -> !stated.equalsIgnoreCase(status.toString()))
        .ifPresent(stated -> change(stated, "the record's status"));
    if (status == SubmissionStatus.PENDING || status == SubmissionStatus.DEPLOYED) {
      boolean isProtected = !history.isEmpty() && history.get(history.size() - 1).isProtected();
      history.add(
          new StatusChange(
              now, SubmissionStatus.INACTIVE, isProtected, ACTOR, "imported, and not served here"));
    }
  }

  /** In a record protection is a status, so any other status ends it. */
  private void change(String name, String reason) {
    boolean isProtected = name.equalsIgnoreCase(PROTECTED);
    status = isProtected ? status : SubmissionStatus.named(name);
    history.add(new StatusChange(created, status, isProtected, ACTOR, reason));
  }
}
