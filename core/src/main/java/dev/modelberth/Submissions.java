package dev.modelberth;

import static dev.modelberth.submission.SubmissionStatus.DEPLOYED;
import static dev.modelberth.submission.SubmissionStatus.INACTIVE;
import static dev.modelberth.submission.SubmissionStatus.TORNDOWN;
import static java.util.Objects.requireNonNull;

import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.internal.RunIds;
import dev.modelberth.pipeline.internal.Workflow;
import dev.modelberth.registry.internal.SubmissionStore;
import dev.modelberth.submission.StatusChange;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.SubmissionQuery;
import dev.modelberth.submission.SubmissionStatus;
import dev.modelberth.submission.UnknownSubmissionException;
import dev.modelberth.submission.WrongStatusException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/**
 * The stored submissions. Thread-safe. A method that takes an id throws {@link
 * UnknownSubmissionException} if no submission has it, but for {@link #find}.
 */
public final class Submissions {
  private final Host host;
  private final SubmissionStore store;
  private final String actor;

  Submissions(Host host, String actor) {
    this.host = host;
    this.store = host.registry().submissions();
    this.actor = actor;
  }

  /** Returns a view whose changes are recorded under this name, in place of {@code host}. */
  public Submissions as(String actor) {
    return new Submissions(host, requireNonNull(actor));
  }

  public Optional<StoredSubmission> find(String id) {
    return store.find(id);
  }

  public StoredSubmission get(String id) {
    return store.get(id);
  }

  public List<StoredSubmission> list(SubmissionQuery query) {
    return store.list(query);
  }

  /**
   * A result of the submission's newest run or follow-up that has one, such as {@link
   * Stages#PROFILE}.
   */
  public <T> Optional<T> result(String id, StageKey<T> key) {
    return host.registry().facts().find(known(id), key);
  }

  /** Each change of status or protection, oldest first. */
  public List<StatusChange> history(String id) {
    return store.history(known(id));
  }

  /** The stored events of its runs and follow-ups, from every host, oldest first. */
  public List<RunEvent> events(String id) {
    return host.registry().journal().eventsOf(known(id));
  }

  /** Its runs and follow-ups, oldest first. */
  public List<Run> runs(String id) {
    return host.registry().journal().runsOf(known(id)).stream()
        .map(run -> host.engine().watch(run.id()))
        .toList();
  }

  /** Keeps every automatic action off it. A host's own calls still apply. */
  public void protect(String id, String reason) {
    store.protect(id, true, actor, reason);
  }

  public void unprotect(String id, String reason) {
    store.protect(id, false, actor, reason);
  }

  /**
   * Takes it out of service: its follow-ups are cancelled, and its deployment is stopped but kept.
   * Idempotent.
   *
   * @throws WrongStatusException unless it is deployed or inactive
   * @throws ResourceLeakException if the deployment could not be stopped
   */
  public void deactivate(String id, String reason) {
    if (!store.move(id, Set.of(DEPLOYED), INACTIVE, false, actor, reason)) {
      SubmissionStatus status = get(id).status();
      if (status != INACTIVE) {
        throw new WrongStatusException(id, status, "deactivate");
      }
    }
    windUp(id);
  }

  /**
   * Removes its deployment, and returns when that is gone. Idempotent. Runs and follow-ups that are
   * under way are cancelled and waited for. That leaves a pending submission failed, and a failed
   * one stays so.
   *
   * @throws ResourceLeakException if something could not be removed
   */
  public void teardown(String id, String reason) {
    List<Run> open =
        host.registry().journal().runsOf(known(id)).stream()
            .filter(run -> !run.ended())
            .map(run -> host.engine().watch(run.id()))
            .toList();
    // First, so that a required follow-up which is cancelled has nothing left to deactivate.
    store.move(id, Set.of(DEPLOYED, INACTIVE), TORNDOWN, false, actor, reason);
    open.forEach(Run::cancel);
    open.forEach(Run::await);
    // Again, since a run may have succeeded before it heard of the cancellation.
    store.move(id, Set.of(DEPLOYED, INACTIVE), TORNDOWN, false, actor, reason);
    windUp(id);
  }

  /**
   * Runs its pipeline again under the same id and at the same commit, so that it keeps its battles.
   * It is pending meanwhile, and is checked again before it serves.
   *
   * @throws WrongStatusException if it is pending
   * @throws IllegalStateException if its pipeline is not registered
   */
  public Run redeploy(String id, String reason) {
    Workflow pipeline = pipelineOf(get(id), "redeploy").workflow();
    String runId =
        store
            .rerun(id, pipeline, actor, reason)
            .orElseThrow(() -> new WrongStatusException(id, SubmissionStatus.PENDING, "redeploy"));
    cancelFollowUps(id);
    return host.engine().run(runId, pipeline);
  }

  /**
   * Submits the same thing as a new version, which reads the repository afresh.
   *
   * @throws IllegalStateException if its pipeline is not registered
   */
  public Run resubmit(String id) {
    StoredSubmission stored = get(id);
    return host.submit(
        stored.submission(),
        pipelineOf(stored, "resubmit"),
        UUID.randomUUID().toString(),
        "resubmitted from " + id + " by " + actor);
  }

  /** Does what a change of status has made due. After a crash, maintenance does it. */
  void windUp(String id) {
    cancelFollowUps(id);
    host.chats().forget(id);
    host.engine().cleanUp(id);
    List<Leak> leaks =
        new Operations(host)
            .leaks().stream().filter(leak -> RunIds.submissionOf(leak.runId()).equals(id)).toList();
    // A redeploy that has begun meanwhile adopts or removes what is left.
    if (!leaks.isEmpty()
        && !Set.of(SubmissionStatus.PENDING, DEPLOYED).contains(get(id).status())) {
      throw new ResourceLeakException(leaks);
    }
  }

  private void cancelFollowUps(String id) {
    host.registry().journal().runsOf(id).stream()
        .filter(run -> !run.ended() && run.cancelRequested())
        .forEach(run -> host.engine().cancel(run.id()));
  }

  private Pipeline pipelineOf(StoredSubmission stored, String action) {
    String name =
        stored
            .pipeline()
            .orElseThrow(
                () ->
                    new IllegalStateException(
                        "Can't " + action + " " + stored.id() + ": no pipeline has run it."));
    return host.pipeline(name)
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "Can't "
                        + action
                        + " "
                        + stored.id()
                        + ": its pipeline "
                        + name
                        + " is not registered."));
  }

  private String known(String id) {
    return get(id).id();
  }
}
