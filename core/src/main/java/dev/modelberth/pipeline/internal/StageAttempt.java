package dev.modelberth.pipeline.internal;

import static java.util.Objects.requireNonNull;

import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.StageResult;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The context of one attempt at a stage. It refuses to record anything once that attempt is over.
 */
final class StageAttempt extends RunValues.View implements StageContext {
  private final Journal journal;
  private final RunLog log;
  private final Supervisor supervisor;
  private final List<StoredValue> attached = new CopyOnWriteArrayList<>();
  private volatile boolean over;
  private volatile boolean reused;
  private volatile @Nullable String rejection;

  StageAttempt(
      RunValues values, Stage<?> stage, Journal journal, RunLog log, Supervisor supervisor) {
    super(values, stage);
    this.journal = journal;
    this.log = log;
    this.supervisor = supervisor;
  }

  /** Runs the stage, and returns its result with what it attached. */
  List<StoredValue> run() throws Exception {
    StoredValue result = produce(stage);
    return Stream.concat(attached.stream(), Stream.of(result)).toList();
  }

  private <O> StoredValue produce(Stage<O> typed) throws Exception {
    O result = typed.run(this);
    if (result == null) {
      throw new IllegalStateException(
          "The stage returned null. Return a value, or throw context.skip(reason).");
    }
    return StoredValue.of(typed.produces(), result);
  }

  void end() {
    // Waits for a write in progress, so that none lands after the stage's end.
    log.inOrder(() -> over = true);
  }

  StageResult.Outcome outcome() {
    if (rejection != null) {
      return StageResult.Outcome.REJECTED;
    }
    return reused ? StageResult.Outcome.REUSED : StageResult.Outcome.SUCCEEDED;
  }

  String reason() {
    return Objects.requireNonNullElse(rejection, "");
  }

  @Override
  public String runId() {
    return log.lease().runId();
  }

  @Override
  public void own(Resource resource, Lifetime lifetime) {
    if (supervisor.isStopping()) {
      throw new CancellationException(
          "Stage " + stage.name() + " was told to stop, so it can't create " + resource + ".");
    }
    write(
        new JournalEntry.Owned(stage.name(), resource, lifetime),
        log.event(RunEvent.Type.RESOURCE_OWNED, stage.name(), resource.toString()));
  }

  @Override
  public void checkpoint(String entry) {
    write(new JournalEntry.Checkpointed(stage.name(), entry));
  }

  @Override
  public List<String> checkpoints() {
    return log.guarded(() -> journal.checkpoints(runId(), stage.name()));
  }

  @Override
  public <T> void attach(StageKey<T> key, T value) {
    attached.add(StoredValue.of(key, value));
  }

  @Override
  public void progress(long done, long total, String unit) {
    unlessOver(() -> log.progress(stage.name(), new RunEvent.Progress(done, total, unit)));
  }

  @Override
  public void log(String line) {
    unlessOver(() -> log.note(RunEvent.Type.LOG, stage.name(), line));
  }

  @Override
  public boolean isCancelled() {
    return over || supervisor.isStopping();
  }

  @Override
  public void reused() {
    reused = true;
  }

  @Override
  public void reject(String reason) {
    rejection = requireNonNull(reason);
  }

  private void write(JournalEntry... entries) {
    log.inOrder(
        () -> {
          if (over) {
            throw new CancellationException(
                "Stage "
                    + stage.name()
                    + " of run "
                    + runId()
                    + " is over, and can record nothing more.");
          }
          log.write(entries);
        });
  }

  private void unlessOver(Runnable action) {
    log.inOrder(
        () -> {
          if (!over) {
            action.run();
          }
        });
  }
}
