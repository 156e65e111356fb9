package dev.modelberth.metrics;

import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.RunListener;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Counts and times this host's runs. No tag holds a submission's id, so the number of series stays
 * small. Thread-safe.
 *
 * <ul>
 *   <li>{@code modelberth.stage}, a timer with the tags {@code stage} and {@code outcome}
 *   <li>{@code modelberth.runs.ended}, a counter with the tag {@code status}
 *   <li>{@code modelberth.runs.resumed}, a counter
 *   <li>{@code modelberth.runs.active}, a gauge
 *   <li>{@code modelberth.reclaims.failed}, a counter of failed tries
 * </ul>
 */
public final class MicrometerListener implements RunListener {
  private final MeterRegistry registry;
  private final Set<String> active = ConcurrentHashMap.newKeySet();

  public MicrometerListener(MeterRegistry registry) {
    this.registry = registry;
    Gauge.builder("modelberth.runs.active", active, Set::size).register(registry);
  }

  @Override
  public void onEvent(RunEvent event) {
    event
        .result()
        .ifPresent(
            stage ->
                registry
                    .timer(
                        "modelberth.stage", "stage", stage.name(), "outcome", tag(stage.outcome()))
                    .record(stage.duration()));
    event
        .status()
        .ifPresent(
            status -> registry.counter("modelberth.runs.ended", "status", tag(status)).increment());
    switch (event.type()) {
      case RUN_STARTED -> active.add(event.runId());
      case RUN_RESUMED -> {
        active.add(event.runId());
        registry.counter("modelberth.runs.resumed").increment();
      }
      case RUN_SUSPENDED, RUN_ENDED -> active.remove(event.runId());
      case RESOURCE_LEAKED -> registry.counter("modelberth.reclaims.failed").increment();
      default -> {}
    }
  }

  static String tag(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}
