package dev.modelberth;

import dev.modelberth.internal.base.Durations;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.internal.Engine;
import dev.modelberth.pipeline.internal.HostIds;
import dev.modelberth.pipeline.internal.RunState;
import dev.modelberth.registry.internal.JdbcJournal;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** For whoever is on call: the state of every host's runs. It changes nothing. Thread-safe. */
public final class Operations {
  private final JdbcJournal journal;
  private final Engine engine;
  private final Clock clock;

  Operations(JdbcJournal journal, Engine engine, Clock clock) {
    this.journal = journal;
    this.engine = engine;
    this.clock = clock;
  }

  /** The runs and follow-ups that have not ended, oldest first. */
  public List<Run> openRuns() {
    return journal.open().stream()
        .filter(run -> !run.ended())
        .map(run -> engine.watch(run.id()))
        .toList();
  }

  /**
   * Runs whose host has died, that this host can't continue, whose stage ignores an interrupt, or
   * that have been at one stage or waiting for longer than {@code patience}.
   */
  public List<StuckRun> stuckRuns(Duration patience) {
    Instant now = clock.instant();
    return journal.open().stream()
        .flatMap(
            run ->
                trouble(run, Duration.between(run.since(), now), patience)
                    .map(reason -> new StuckRun(run.id(), run.stage(), run.since(), reason))
                    .stream())
        .toList();
  }

  /** Resources that should be gone or stopped and are not, newest first. */
  public List<Leak> leaks() {
    return journal.leaks().stream().map(Leak::of).toList();
  }

  private Optional<String> trouble(RunState run, Duration age, Duration patience) {
    String holder = HostIds.describe(run.holder());
    boolean overdue = age.compareTo(patience) > 0;
    if (run.attended()) {
      if (run.ended()) {
        return Optional.of(
            "It has ended, but stage "
                + run.stage()
                + " ignores interrupts and still runs in "
                + holder
                + ".");
      }
      String where = run.stage().isEmpty() ? "planning" : "stage " + run.stage();
      return Optional.of(
              "It has been in " + where + " for " + Durations.format(age) + ", in " + holder + ".")
          .filter(unused -> overdue);
    }
    if (run.ended()) {
      return Optional.empty();
    }
    if (run.holder().isEmpty() && !overdue) {
      return Optional.empty(); // It may be in any host's queue.
    }
    String state =
        run.holder().isEmpty()
            ? "It has waited " + Durations.format(age) + " for a host, a worker or a limit."
            : "Its host, " + holder + ", is gone or silent.";
    return Optional.of(state + engine.obstacle(run).map(obstacle -> " " + obstacle).orElse(""));
  }
}
