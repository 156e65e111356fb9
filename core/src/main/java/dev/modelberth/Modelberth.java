package dev.modelberth;

import dev.modelberth.chat.Chat;
import dev.modelberth.pipeline.PipelineChangedException;
import dev.modelberth.pipeline.Plan;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.internal.RunIds;
import dev.modelberth.pipeline.internal.RunState;
import dev.modelberth.score.Classifier;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionRefusedException;
import dev.modelberth.submission.UnknownSubmissionException;
import dev.modelberth.submission.WrongStatusException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;

/**
 * Runs pipelines on submissions, and keeps what they leave. Thread-safe: a host opens one and
 * shares it. Any number of hosts can share one database.
 *
 * <p>Its promise: a stage runs at least once, its result is recorded once, and every resource that
 * it created is in use, removed or reported.
 */
public final class Modelberth implements AutoCloseable {
  private final Host host;

  Modelberth(Host host) {
    this.host = host;
  }

  /** Opens one with the defaults, on a SQLite database in that folder. */
  public static Modelberth open(Path home) {
    return builder().home(home).open();
  }

  public static ModelberthBuilder builder() {
    return new ModelberthBuilder();
  }

  /**
   * Says what a run would do. It reads no weights and stores nothing.
   *
   * @throws RuntimeException the first refusal, by the policy or by a stage
   */
  public Plan plan(Submission submission, Pipeline pipeline) {
    return host.plan(submission, pipeline);
  }

  /**
   * Stores a new version of the submission, registers the pipeline, and starts a run in the
   * background. Once this returns, the run survives a crash.
   *
   * @throws SubmissionRefusedException if the policy refuses it
   */
  public Run submit(Submission submission, Pipeline pipeline) {
    return submit(submission, pipeline, UUID.randomUUID().toString());
  }

  /**
   * As {@link #submit(Submission, Pipeline)}, but a key that any host has seen before gives that
   * submission's first run, and stores nothing.
   *
   * @param idempotencyKey up to 200 characters
   * @throws SubmissionRefusedException also if the key was used for a different submission
   */
  public Run submit(Submission submission, Pipeline pipeline, String idempotencyKey) {
    if (idempotencyKey.isEmpty() || idempotencyKey.length() > 200) {
      throw new IllegalArgumentException(
          "An idempotency key has 1 to 200 characters, not " + idempotencyKey.length() + ".");
    }
    return host.submit(submission, pipeline, idempotencyKey, "submitted");
  }

  /**
   * Stores a new version of a {@linkplain Submission#blend blend}, and returns its id. It needs no
   * pipeline, and is deployed at once.
   *
   * @throws SubmissionRefusedException if the policy refuses it, or a member is not a deployed
   *     model
   */
  public String submitBlend(Submission blend) {
    return new Blends(host).submit(blend);
  }

  /** Registers a pipeline, in place of any of that name. Runs that are under way keep theirs. */
  public void register(Pipeline pipeline) {
    host.register(pipeline);
  }

  /**
   * Finds a run, from any host, to wait for or cancel.
   *
   * @param id a run's id, or a submission's for its newest run that is not a follow-up
   */
  public Run run(String id) {
    return host.engine().watch(state(id).id());
  }

  /**
   * Continues a run with the registered pipeline. Finished stages that are still valid are not
   * repeated. If a live host holds the run, awaiting it follows that host, and takes over should
   * its lease run out. For a run that has ended, its open follow-ups are continued.
   *
   * @param id as for {@link #run}
   * @throws PipelineChangedException if the pipeline is not registered, or differs from the one
   *     that the run began with
   */
  public Run resume(String id) {
    RunState run = state(id);
    host.registry().journal().followUps(run.id()).forEach(host.engine()::resume);
    return host.engine().resume(run);
  }

  /**
   * Returns the client for a deployed submission. Keep it: its replies read no database. Ask again
   * after it, a member or its reward model has been redeployed.
   *
   * @throws WrongStatusException if the submission is not deployed
   */
  public Chat chat(String submissionId) {
    return host.chats().of(submissionId);
  }

  /**
   * Opens a client for a deployed {@code …ForSequenceClassification} model. The caller closes it.
   *
   * @throws WrongStatusException if the submission is not deployed
   */
  public Classifier classifier(String submissionId) {
    return Classifiers.open(host, submissionId);
  }

  /** Finds submissions, and changes their status. */
  public Submissions submissions() {
    return new Submissions(host, "host");
  }

  /** Holds battles, takes votes and shows the ratings. */
  public Arena arena() {
    return new Arena(host);
  }

  /** Imports and exports submissions as records. */
  public Records records() {
    return new Records(host);
  }

  /** Shows what needs a person's attention. */
  public Operations operations() {
    return new Operations(host);
  }

  /**
   * Makes one pass, for the host to schedule: it takes over abandoned runs, finishes clean-ups,
   * refits the ratings, applies the retirement policy and removes orphans. The runs go on in the
   * background. Hosts may call it at the same time.
   */
  public MaintenanceReport maintain() {
    return new Maintenance(host, false).run();
  }

  /** Says what {@link #maintain} would do now, and changes nothing. */
  public MaintenanceReport previewMaintenance() {
    return new Maintenance(host, true).run();
  }

  /**
   * Interrupts the runs on this host and releases them, to be resumed by any host. Local servers
   * that it started end, unless they are detached.
   */
  @Override
  public void close() {
    host.close();
  }

  private RunState state(String id) {
    String submissionId = RunIds.submissionOf(id);
    List<RunState> runs = host.registry().journal().runsOf(submissionId);
    if (runs.isEmpty() && host.registry().submissions().find(submissionId).isEmpty()) {
      throw new UnknownSubmissionException(id);
    }
    return runs.stream()
        .filter(run -> id.equals(submissionId) ? run.parentId().isEmpty() : run.id().equals(id))
        .reduce((older, newer) -> newer)
        .orElseThrow(() -> new IllegalArgumentException("There is no run " + id + "."));
  }
}
