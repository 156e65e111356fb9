package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.RunListener;
import dev.modelberth.pipeline.StageOptions;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the engine is given by its host.
 *
 * @param inputs gives a run's inputs from its submission's id
 * @param pipelines finds a registered pipeline by name
 * @param reclaimers for the kinds that a resource's own pipeline has none for
 * @param grace how long interrupted work is waited for
 * @param maxCrashes a run fails once it has been taken from a dead host this often at one stage
 * @param drain returns when this host has stopped using what a submission no longer serves from
 */
public record EngineConfig(
    Journal journal,
    Clock clock,
    Function<String, RunInputs> inputs,
    Function<String, Optional<Workflow>> pipelines,
    Map<String, Reclaimer> reclaimers,
    Consumer<String> drain,
    List<RunListener> listeners,
    int workers,
    Map<String, Integer> limits,
    Duration lease,
    Duration grace,
    int maxCrashes) {

  private static final Logger LOG = LoggerFactory.getLogger(EngineConfig.class);

  /** The time, to the precision that the journal keeps. */
  Instant now() {
    return Instant.ofEpochMilli(clock.millis());
  }

  /** The places under a limit, or 0 if this host has no such limit. */
  int places(String limit) {
    return limit.startsWith(StageOptions.ONE_AT_A_TIME) ? 1 : limits.getOrDefault(limit, 0);
  }

  void tell(RunEvent event) {
    for (RunListener listener : listeners) {
      try {
        listener.onEvent(event);
      } catch (RuntimeException | AssertionError | LinkageError e) {
        LOG.warn("A listener threw on '{}' of run {}", event, event.runId(), e);
      }
    }
  }
}
