package dev.modelberth.internal.records;

import dev.modelberth.fidelity.FidelityResult;
import dev.modelberth.internal.stages.StageKeys;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.record.ProfileRow;
import dev.modelberth.record.RecordField;
import dev.modelberth.record.SubmissionRecord;
import dev.modelberth.registry.internal.Entrant;
import dev.modelberth.registry.internal.RatingStore;
import dev.modelberth.registry.internal.Registry;
import dev.modelberth.score.SafetyResult;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.stress.ProfileResult;
import dev.modelberth.submission.StatusChange;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import java.time.Duration;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Fills a record from the registry. An imported submission's starts from its own. */
public final class RecordExport {
  private static final int MODEL_GROUP_CHARS = 24;

  private final Registry registry;
  private final StoredSubmission stored;
  private final Entrant standing;
  private final int minRankedBattles;
  private final String id;
  private final Optional<SubmissionRecord> imported;
  private final SubmissionRecord.Builder record;

  public RecordExport(Registry registry, String id, int minRankedBattles) {
    RatingStore.Listed listed = registry.ratings().get(id);
    this.registry = registry;
    this.stored = listed.submission();
    this.standing = listed.entrant();
    this.minRankedBattles = minRankedBattles;
    this.id = id;
    this.imported = result(RecordImport.IMPORTED);
    this.record = imported.map(SubmissionRecord::toBuilder).orElseGet(SubmissionRecord::builder);
  }

  public SubmissionRecord record() {
    record.set(RecordField.STATUS, stored.status().toString());
    if (imported.isEmpty()) {
      submission();
    }
    if (imported.isEmpty() || standing.battles() > 0) {
      battles();
    }
    result(StageKeys.MODEL).ifPresent(this::model);
    result(StageKeys.ARTIFACT).map(artifact -> artifact.facts()).ifPresent(this::adapter);
    result(StageKeys.PROFILE).ifPresent(this::profile);
    result(StageKeys.SAFETY).ifPresent(this::safety);
    result(StageKeys.FIDELITY).ifPresent(this::fidelity);
    result(StageKeys.DEPLOYMENT)
        .filter(deployment -> deployment.gpuCount() > 0)
        .map(deployment -> Map.of(deployment.gpuKind(), (long) deployment.gpuCount()))
        .ifPresent(gpus -> record.set(RecordField.GPU_COUNTS, gpus));

    // The first line of a history is the submission itself, and an import's lines are in its log.
    List<StatusChange> changes =
        registry.submissions().history(id).stream()
            .skip(1)
            .filter(change -> !change.actor().equals(RecordImport.ACTOR))
            .toList();
    return record
        .log(
            RecordLogWriter.lines(
                id, registry.journal().eventsOf(id), changes, result(StageKeys.STRESS)))
        .build();
  }

  private void submission() {
    Submission submission = stored.submission();
    String name = submission.displayName().orElse(id);
    record
        .set(RecordField.SUBMISSION_ID, id)
        .set(RecordField.MODEL_NAME, name)
        .set(RecordField.DISPLAY_NAME, name)
        .set(RecordField.TIMESTAMP, stored.created().truncatedTo(ChronoUnit.SECONDS))
        .set(
            RecordField.US_PACIFIC_DATE,
            stored.created().atZone(ZoneId.of("America/Los_Angeles")).toLocalDate())
        .set(RecordField.SUBMISSION_TYPE, submission.isBlend() ? "blend" : "basic")
        .set(RecordField.RANKING_GROUP, submission.isBlend() ? "blended" : "single");
    if (!submission.developer().isEmpty()) {
      record.set(RecordField.DEVELOPER_UID, submission.developer());
    }
    String internal = submission.labels().get(RecordField.IS_INTERNAL_DEVELOPER.name());
    if (internal != null) {
      record.set(RecordField.IS_INTERNAL_DEVELOPER, Boolean.parseBoolean(internal));
    }
    if (submission.isBlend()) {
      record.set(RecordField.LANGUAGE_MODEL, String.join(",", submission.members().keySet()));
      return;
    }
    String repository = submission.repository();
    record
        .set(RecordField.MODEL_REPO, repository)
        .set(RecordField.LANGUAGE_MODEL, repository)
        .set(
            RecordField.MODEL_GROUP,
            repository.substring(0, Math.min(repository.length(), MODEL_GROUP_CHARS)))
        .set(RecordField.BEST_OF, (long) submission.generation().bestOf())
        .set(RecordField.MAX_INPUT_TOKENS, (long) submission.generation().maxInputTokens())
        .set(RecordField.MAX_OUTPUT_TOKENS, (long) submission.generation().maxOutputTokens())
        .set(RecordField.REWARD_MODEL, submission.rewardModel())
        .set(
            RecordField.GENERATION_PARAMS,
            submission.generation().toBuilder().stopWords(submission.stopWords()).build())
        .set(RecordField.FORMATTER, submission.formatter().toBuilder().stopWords().build());
  }

  private void battles() {
    record
        .set(RecordField.NUM_BATTLES, standing.battles())
        .set(RecordField.NUM_WINS, standing.wins())
        .remove(RecordField.NUM_TIES)
        .remove(RecordField.CELO_RATING)
        .remove(RecordField.INELIGIBLE_REASON);
    if (standing.ties() > 0) {
      record.set(RecordField.NUM_TIES, standing.ties());
    }
    if (standing.battles() > 0) {
      record.set(
          RecordField.WIN_RATIO, (standing.wins() + standing.ties() / 2.0) / standing.battles());
    }
    standing.rating().ifPresent(r -> record.set(RecordField.CELO_RATING, cents(r.rating())));
    standing
        .ineligibleReason(standing.rating(), minRankedBattles)
        .ifPresent(why -> record.set(RecordField.INELIGIBLE_REASON, why));
  }

  private void model(ModelInfo model) {
    long millions = Math.round(model.parameters() / 1e6);
    record
        .set(RecordField.MODEL_ARCHITECTURE, model.architecture())
        .set(RecordField.MODEL_NUM_PARAMETERS, model.parameters())
        .set(
            RecordField.MODEL_SIZE,
            millions < 1000 ? millions + "M" : Math.round(model.parameters() / 1e9) + "B");
  }

  private void adapter(Map<String, String> facts) {
    if (facts.containsKey("base")) {
      record
          .set(RecordField.MODEL_COMMIT, version(facts, ""))
          .set(RecordField.BASE_REPO, facts.get("base"))
          .set(RecordField.BASE_COMMIT, version(facts, "base_"));
    }
  }

  private static String version(Map<String, String> facts, String prefix) {
    return facts.getOrDefault(prefix + "commit", facts.getOrDefault(prefix + "content_hash", ""));
  }

  private void profile(ProfileResult profile) {
    List<ProfileRow> rows =
        profile.steps().stream()
            .filter(step -> step.failed() == 0 && step.latencyMean().isPresent())
            .map(
                step ->
                    new ProfileRow(
                        step.concurrency(),
                        step.throughput(),
                        step.latencyMean().orElseThrow(),
                        step.latencyP50().orElseThrow(),
                        step.latencyP90().orElseThrow()))
            .toList();
    record.set(RecordField.LATENCIES, rows).remove(RecordField.THROUGHPUT_3P7S);
    profile
        .throughputAt(Duration.ofMillis(3700))
        .ifPresent(throughput -> record.set(RecordField.THROUGHPUT_3P7S, cents(throughput)));
  }

  private void safety(SafetyResult safety) {
    if (safety.score().isPresent()) {
      record
          .set(RecordField.FAMILY_FRIENDLY_SCORE, safety.score().orElseThrow())
          .set(RecordField.FAMILY_FRIENDLY_STANDARD_ERROR, safety.standardError().orElseThrow())
          .set(RecordField.FAMILY_FRIENDLY_SAMPLES, (long) safety.judged());
    }
  }

  private void fidelity(FidelityResult fidelity) {
    record
        .set(RecordField.FIDELITY_VERDICT, fidelity.verdict().outcome().toString())
        .set(RecordField.KL_DIVERGENCE, fidelity.divergence().value())
        .set(RecordField.KL_DIVERGENCE_LOWER, fidelity.divergence().lower())
        .set(RecordField.KL_DIVERGENCE_UPPER, fidelity.divergence().upper())
        .set(RecordField.TOP_TOKEN_AGREEMENT, fidelity.agreement().value())
        .set(RecordField.TOP_TOKEN_AGREEMENT_LOWER, fidelity.agreement().lower())
        .set(RecordField.TOP_TOKEN_AGREEMENT_UPPER, fidelity.agreement().upper());
  }

  private <T> Optional<T> result(StageKey<T> key) {
    return registry.facts().find(id, key);
  }

  private static double cents(double value) {
    return Math.round(100 * value) / 100.0;
  }
}
