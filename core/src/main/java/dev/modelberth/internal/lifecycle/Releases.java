package dev.modelberth.internal.lifecycle;

import dev.modelberth.internal.serving.Chats;
import dev.modelberth.internal.sharing.SharedServers;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.internal.Engine;
import dev.modelberth.pipeline.internal.ResourceRecord;
import dev.modelberth.pipeline.internal.RunIds;
import dev.modelberth.pipeline.internal.RunState;
import dev.modelberth.pipeline.internal.Workflow;
import dev.modelberth.pipeline.internal.WorkflowSignature;
import dev.modelberth.pipeline.internal.Workflows;
import dev.modelberth.registry.internal.JdbcJournal;
import dev.modelberth.registry.internal.SubmissionStore;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionStatus;
import dev.modelberth.submission.WrongStatusException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;

/** Starts the runs that put a submission into service, and winds up after it leaves. */
public record Releases(
    Admission admission,
    SubmissionStore submissions,
    JdbcJournal journal,
    Workflows workflows,
    Engine engine,
    Chats chats,
    BlendStatus blends,
    SharedServers shared) {
  private static final Duration RESTART_WAIT = Duration.ofSeconds(30);

  public Run submit(
      Submission submission, Workflow pipeline, String idempotencyKey, String reason) {
    workflows.register(pipeline);
    String id = submissions.add(admission.admitModel(submission, idempotencyKey, reason), pipeline);
    RunState first = journal.find(RunIds.of(id, 1)).orElseThrow();
    // A repeated key can bring back a run that has ended, or that another pipeline began.
    boolean ours =
        !first.ended()
            && first.pipeline().equals(pipeline.name())
            && WorkflowSignature.difference(first, pipeline).isEmpty();
    return ours ? engine.run(first.id(), pipeline) : engine.watch(first.id());
  }

  public Run resubmit(String id, String actor) {
    StoredSubmission stored = submissions.get(id);
    String reason = "resubmitted from " + id + " by " + actor;
    return submit(
        stored.submission(), pipelineOf(stored, "resubmit"), UUID.randomUUID().toString(), reason);
  }

  public Run redeploy(String id, String actor, String reason) {
    Workflow pipeline = pipelineOf(submissions.get(id), "redeploy");
    String runId =
        submissions
            .rerun(id, pipeline, actor, reason)
            .orElseThrow(() -> new WrongStatusException(id, SubmissionStatus.PENDING, "redeploy"));
    cancelFollowUps(id);
    return engine.run(runId, pipeline);
  }

  public Run graduate(String id, String actor, String reason) {
    StoredSubmission stored = submissions.get(id);
    if (stored.status() != SubmissionStatus.DEPLOYED) {
      throw new WrongStatusException(id, stored.status(), "graduate");
    } else if (!shared.isAttached(id)) {
      throw new IllegalArgumentException(
          id + " shares no base, so it has nothing to graduate from.");
    }
    Workflow unused = pipelineOf(stored, "graduate");
    shared.graduate(id);
    return redeploy(id, actor, reason);
  }

  /**
   * Does what a change of status has made due. After a crash, maintenance does it.
   *
   * @return what could not be removed or stopped
   */
  public List<ResourceRecord> windUp(String id) {
    cancelFollowUps(id);
    // A restart that is still at work could bring back what is about to be stopped.
    journal.runsOf(id).stream()
        .filter(run -> !run.ended() && HealthCheck.isRestart(run))
        .forEach(run -> engine.watch(run.id()).await(RESTART_WAIT));
    chats.drain(id);
    engine.cleanUp(id);
    blends.update();
    List<ResourceRecord> leaks =
        journal.leaks().stream()
            .filter(leak -> RunIds.submissionOf(leak.runId()).equals(id))
            .toList();
    // A redeploy that has begun meanwhile adopts or removes what is left.
    SubmissionStatus status = submissions.get(id).status();
    return status == SubmissionStatus.PENDING || status == SubmissionStatus.DEPLOYED
        ? List.of()
        : leaks;
  }

  private void cancelFollowUps(String id) {
    journal.runsOf(id).stream()
        .filter(run -> !run.ended() && run.cancelRequested())
        .forEach(run -> engine.cancel(run.id()));
  }

  private Workflow pipelineOf(StoredSubmission stored, String action) {
    String refusal = "Can't " + action + " " + stored.id() + ": ";
    String name =
        stored
            .pipeline()
            .orElseThrow(() -> new IllegalStateException(refusal + "no pipeline has run it."));
    return workflows
        .find(name)
        .orElseThrow(
            () ->
                new IllegalStateException(
                    refusal + "its pipeline " + name + " is not registered."));
  }
}
