package dev.modelberth.internal.lifecycle;

import dev.modelberth.internal.serving.Classifiers;
import dev.modelberth.internal.serving.RewardModels;
import dev.modelberth.registry.internal.SubmissionStore;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionPolicy;
import dev.modelberth.submission.SubmissionRefusedException;
import dev.modelberth.submission.SubmissionStatus;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** Decides whether a submission may come in, and stores it. */
public record Admission(
    SubmissionPolicy policy,
    SubmissionStore submissions,
    RewardModels rewards,
    Classifiers classifiers) {
  /** Refuses a model that no pipeline could make a chat of, or that the policy refuses. */
  public SubmissionStore.Draft admitModel(
      Submission submission, String idempotencyKey, String reason) {
    if (submission.isBlend()) {
      throw new SubmissionRefusedException(
          submission, "a blend takes no pipeline. Use submitBlend.");
    }
    rewards.check(submission);
    return review(submission, idempotencyKey, reason);
  }

  /** Stores a blend, and returns its id. */
  public String addBlend(Submission blend) {
    if (!blend.isBlend()) {
      throw new SubmissionRefusedException(blend, "it is a model, so it needs a pipeline.");
    }
    List<String> faults =
        blend.members().keySet().stream().flatMap(id -> memberFault(id).stream()).toList();
    if (!faults.isEmpty()) {
      throw new SubmissionRefusedException(
          blend,
          "its members must be deployed chat models, but " + String.join(", ", faults) + ".");
    }
    return submissions.add(review(blend, UUID.randomUUID().toString(), "submitted"), null);
  }

  private Optional<String> memberFault(String id) {
    Optional<StoredSubmission> member = submissions.find(id);
    if (member.isEmpty()) {
      return Optional.of(id + " does not exist");
    }
    if (member.get().submission().isBlend()) {
      return Optional.of(id + " is a blend");
    }
    if (classifiers.isClassifier(id)) {
      return Optional.of(id + " is a classifier");
    }
    return Optional.of(member.get().status())
        .filter(status -> status != SubmissionStatus.DEPLOYED)
        .map(status -> id + " is " + status);
  }

  private SubmissionStore.Draft review(
      Submission submission, String idempotencyKey, String reason) {
    SubmissionPolicy.Decision decision = policy.review(submission);
    if (decision.kind() == SubmissionPolicy.Decision.Kind.REFUSE) {
      throw new SubmissionRefusedException(submission, decision.reason());
    }
    return new SubmissionStore.Draft(
        submission, idempotencyKey, decision.reason(), reason, List.of());
  }
}
