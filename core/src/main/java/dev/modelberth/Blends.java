package dev.modelberth;

import dev.modelberth.chat.Blend;
import dev.modelberth.chat.ChatException;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionRefusedException;
import dev.modelberth.submission.SubmissionStatus;
import dev.modelberth.submission.WrongStatusException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/** Stores blends, and makes their chats out of their members'. */
record Blends(Host host) {
  String submit(Submission blend) {
    if (!blend.isBlend()) {
      throw new SubmissionRefusedException(blend, "it is a model, so it needs a pipeline.");
    }
    List<String> faults =
        blend.members().keySet().stream().flatMap(id -> fault(id).stream()).toList();
    if (!faults.isEmpty()) {
      throw new SubmissionRefusedException(
          blend,
          "its members must be deployed chat models, but " + String.join(", ", faults) + ".");
    }
    return host.registry()
        .submissions()
        .add(host.admit(blend, UUID.randomUUID().toString(), "submitted"), null);
  }

  private Optional<String> fault(String id) {
    Optional<StoredSubmission> member = host.registry().submissions().find(id);
    if (member.isEmpty()) {
      return Optional.of(id + " does not exist");
    }
    if (member.get().submission().isBlend()) {
      return Optional.of(id + " is a blend");
    }
    if (Classifiers.isClassifier(host, id)) {
      return Optional.of(id + " is a classifier");
    }
    SubmissionStatus status = member.get().status();
    return status == SubmissionStatus.DEPLOYED
        ? Optional.empty()
        : Optional.of(id + " is " + status.name().toLowerCase(Locale.ROOT));
  }

  /** A blend of the members that are still deployed. */
  Blend chat(StoredSubmission stored) {
    Blend.Builder blend = Blend.builder(stored.id());
    Map<String, Double> members = stored.submission().members();
    List<String> gone = new ArrayList<>();
    members.forEach(
        (id, weight) -> {
          try {
            blend.member(host.chats().of(id), weight);
          } catch (WrongStatusException e) {
            gone.add(id);
          }
        });
    if (gone.size() == members.size()) {
      throw new ChatException(
          ChatException.Reason.NO_MEMBER,
          "No member of " + stored.id() + " is still deployed: " + String.join(", ", gone) + ".",
          null);
    }
    return host.settings().blends.apply(blend).build();
  }
}
