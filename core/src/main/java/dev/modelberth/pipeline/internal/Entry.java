package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.StageResult;
import java.util.List;

/** One change to a run in the journal. */
public sealed interface Entry {
  /** An event is stored. */
  record Told(RunEvent event) implements Entry {}

  /** A stage begins. */
  record Started(String stage) implements Entry {}

  /** A resource is about to be created. */
  record Owned(String stage, Resource resource, Lifetime lifetime) implements Entry {}

  record Checkpointed(String stage, String entry) implements Entry {}

  /**
   * A stage has ended. Its checkpoints go, and its stage-long resources fall due, or all of them
   * after a skip.
   */
  record Finished(int position, StageResult result, List<StoredValue> values) implements Entry {}

  /**
   * These stages will run again. Their results and checkpoints go, and their resources fall due.
   */
  record Invalidated(List<String> stages) implements Entry {}

  /** The outcome is settled. Every resource falls due, but for a success's deployment. */
  record Settled(RunStatus status, String cause) implements Entry {}

  /** A debt is paid or, with an error, stays. */
  record Paid(Debt debt, String error) implements Entry {}

  /**
   * The run has ended. Its submission takes the outcome, and the follow-ups become runs.
   *
   * @param keepLease a stage is stuck, so the run's debts must stay with this host
   */
  record Ended(RunStatus status, String cause, List<Workflow.Branch> followUps, boolean keepLease)
      implements Entry {}
}
