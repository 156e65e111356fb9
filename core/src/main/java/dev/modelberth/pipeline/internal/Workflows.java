package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.StageOptions;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The pipelines that a host has registered, by name. Thread-safe. */
public final class Workflows {
  private final Set<String> limits;
  private final Map<String, Workflow> byName = new ConcurrentHashMap<>();

  /** Takes the names of the host's limits. */
  public Workflows(Set<String> limits) {
    this.limits = Set.copyOf(limits);
  }

  public void register(Workflow workflow) {
    for (Workflow.Step step : workflow.allSteps().toList()) {
      String limit = step.options().limit().map(StageOptions.Limit::name).orElse(null);
      if (limit != null
          && !limits.contains(limit)
          && !limit.startsWith(StageOptions.ONE_AT_A_TIME)) {
        throw new IllegalArgumentException(
            "Stage %s of pipeline %s runs under the limit %s, which this host lacks. Set it with limit(\"%s\", n)."
                .formatted(step.name(), workflow.name(), limit, limit));
      }
    }
    byName.put(workflow.name(), workflow);
  }

  public Optional<Workflow> find(String name) {
    return Optional.ofNullable(byName.get(name));
  }

  public Stream<Workflow> all() {
    return byName.values().stream();
  }
}
