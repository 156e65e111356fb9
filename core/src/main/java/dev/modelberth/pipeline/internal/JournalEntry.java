package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.StageResult;
import java.util.List;

/** One change to a run in the journal. */
public sealed interface JournalEntry {
  /** An event is stored. */
  record EventLogged(RunEvent event) implements JournalEntry {}

  /** A stage begins. */
  record Started(String stage) implements JournalEntry {}

  /** A resource is about to be created. */
  record Owned(String stage, Resource resource, Lifetime lifetime) implements JournalEntry {}

  record Checkpointed(String stage, String entry) implements JournalEntry {}

  /**
   * A stage has ended. Its checkpoints go, and its stage-long resources fall due, or all of them
   * after a skip.
   */
  record Finished(int position, StageResult result, List<StoredValue> values)
      implements JournalEntry {}

  /**
   * These stages will run again. Their results and checkpoints go, and their resources fall due,
   * but for those of the stages that adopt theirs.
   */
  record Invalidated(List<String> stages, List<String> adopting) implements JournalEntry {}

  /** The outcome is settled. Every resource falls due, but for a success's deployment. */
  record Settled(RunStatus status, String cause) implements JournalEntry {}

  /** A resource is reclaimed or, with an error, stays. */
  record Reclaimed(ResourceRecord owned, String error) implements JournalEntry {}

  /**
   * The run has ended. Its submission takes the outcome, and the follow-ups become runs.
   *
   * @param keepLease a stage is stuck, so the run's due resources must stay with this host
   */
  record Ended(RunStatus status, String cause, List<Workflow.Branch> followUps, boolean keepLease)
      implements JournalEntry {}
}
