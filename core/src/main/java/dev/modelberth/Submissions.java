package dev.modelberth;

import static dev.modelberth.submission.SubmissionStatus.DEPLOYED;
import static dev.modelberth.submission.SubmissionStatus.INACTIVE;
import static dev.modelberth.submission.SubmissionStatus.TORNDOWN;
import static java.util.Objects.requireNonNull;

import dev.modelberth.internal.lifecycle.Releases;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.internal.Engine;
import dev.modelberth.registry.internal.Registry;
import dev.modelberth.registry.internal.SubmissionStore;
import dev.modelberth.route.RouteConflictException;
import dev.modelberth.submission.StatusChange;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.SubmissionQuery;
import dev.modelberth.submission.SubmissionStatus;
import dev.modelberth.submission.UnknownSubmissionException;
import dev.modelberth.submission.WrongStatusException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The stored submissions. Thread-safe. A method that takes an id throws {@link
 * UnknownSubmissionException} if no submission has it, but for {@link #find}.
 */
public final class Submissions {
  private final Registry registry;
  private final SubmissionStore store;
  private final Engine engine;
  private final Releases releases;
  private final String actor;

  Submissions(Registry registry, Engine engine, Releases releases, String actor) {
    this.registry = registry;
    this.store = registry.submissions();
    this.engine = engine;
    this.releases = releases;
    this.actor = actor;
  }

  /** Returns a view whose changes are recorded under this name, in place of {@code host}. */
  public Submissions as(String actor) {
    return new Submissions(registry, engine, releases, requireNonNull(actor));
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
    return registry.facts().find(known(id), key);
  }

  /** Each change of status or protection, oldest first. */
  public List<StatusChange> history(String id) {
    return store.history(known(id));
  }

  /** The stored events of its runs and follow-ups, from every host, oldest first. */
  public List<RunEvent> events(String id) {
    return registry.journal().eventsOf(known(id));
  }

  /** Its runs and follow-ups, oldest first. */
  public List<Run> runs(String id) {
    return registry.journal().runsOf(known(id)).stream()
        .map(run -> engine.watch(run.id()))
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
   * @throws RouteConflictException if a route uses it, or keeps it for a rollback
   * @throws ResourceLeakException if the deployment could not be stopped
   */
  public void deactivate(String id, String reason) {
    if (!store.retire(id, Set.of(DEPLOYED), INACTIVE, false, actor, reason)) {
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
   * @throws RouteConflictException if a route uses it, or keeps it for a rollback
   * @throws ResourceLeakException if something could not be removed
   */
  public void teardown(String id, String reason) {
    List<Run> open =
        registry.journal().runsOf(known(id)).stream()
            .filter(run -> !run.ended())
            .map(run -> engine.watch(run.id()))
            .toList();
    // First, so that a required follow-up which is cancelled has nothing left to deactivate.
    store.retire(id, Set.of(DEPLOYED, INACTIVE), TORNDOWN, false, actor, reason);
    open.forEach(Run::cancel);
    open.forEach(Run::await);
    // Again, since a run may have succeeded before it heard of the cancellation.
    store.retire(id, Set.of(DEPLOYED, INACTIVE), TORNDOWN, false, actor, reason);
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
    return releases.redeploy(id, actor, reason);
  }

  /**
   * Redeploys an adapter that is on a {@linkplain Pipeline.Builder#sharedBase shared base}, merged
   * and on a server of its own. It keeps its id, and so its routes and rating, and answers
   * throughout.
   *
   * @throws WrongStatusException if it is not deployed
   * @throws IllegalArgumentException if it shares no base
   */
  public Run graduate(String id, String reason) {
    return releases.graduate(id, actor, reason);
  }

  /**
   * Submits the same thing as a new version, which reads the repository afresh.
   *
   * @throws IllegalStateException if its pipeline is not registered
   */
  public Run resubmit(String id) {
    return releases.resubmit(id, actor);
  }

  /** Does what a change of status has made due. */
  private void windUp(String id) {
    List<Leak> leaks = releases.windUp(id).stream().map(Leak::of).toList();
    if (!leaks.isEmpty()) {
      throw new ResourceLeakException(leaks);
    }
  }

  private String known(String id) {
    return get(id).id();
  }
}
