package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.RunStatus;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A run's row in the journal.
 *
 * @param parentId the run that this one follows, or an empty string
 * @param followUp its name among the pipeline's follow-ups, or an empty string
 * @param shape see {@link WorkflowSignature}
 * @param status null until the outcome is settled, which is before the run cleans up and ends
 * @param holder the host that claimed it last and has not released it, or an empty string
 * @param leased whether the holder's lease is still running, by the database's clock
 * @param crashes how often it was taken from a silent host since it last got further
 * @param stage the stage that was started last, or an empty string
 * @param since when that stage started, or else when the run was created
 */
public record RunState(
    String id,
    String parentId,
    String pipeline,
    String followUp,
    String shape,
    @Nullable RunStatus status,
    String cause,
    boolean ended,
    String holder,
    boolean leased,
    boolean cancelRequested,
    int crashes,
    String stage,
    Instant since) {

  public String submissionId() {
    return RunIds.submissionOf(id);
  }

  /** Whether a host is working on it, as far as can be told from this machine. */
  public boolean attended() {
    return leased && !HostIds.isDead(holder);
  }
}
