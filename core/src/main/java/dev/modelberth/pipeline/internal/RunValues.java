package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.Installation;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.Values;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Everything that the stages of one run can read. Thread-safe. */
final class RunValues implements Values {
  private final RunInputs inputs;
  private final Map<String, Object> facts = new ConcurrentHashMap<>();
  private final Map<String, StoredValue> results = new ConcurrentHashMap<>();
  private volatile boolean planned;

  RunValues(RunInputs inputs) {
    this.inputs = inputs;
  }

  <T> void publish(StageKey<T> key, T fact) {
    facts.put(key.name(), fact);
  }

  void add(Collection<StoredValue> values) {
    values.forEach(value -> results.put(value.key(), value));
  }

  void replaceResults(Map<String, StoredValue> stored) {
    results.clear();
    results.putAll(stored);
  }

  /** From here on, wiring guarantees that a needed result is absent only after a skip. */
  void planned() {
    planned = true;
  }

  @Override
  public String submissionId() {
    return inputs.submissionId;
  }

  @Override
  public Installation installation() {
    return inputs.installation;
  }

  @Override
  @SuppressWarnings("unchecked") // Facts and inputs go in under a key of their own type.
  public <T> Optional<T> find(StageKey<T> key) {
    // Decoded on each read, so that a stage sees the same value with and without a resume.
    StoredValue stored = results.get(key.name());
    if (stored != null) {
      return Optional.of(stored.as(key));
    }
    Object fact = facts.get(key.name());
    return Optional.ofNullable((T) (fact != null ? fact : inputs.find(key, this)));
  }

  @Override
  public <T> T get(StageKey<T> key) {
    return find(key)
        .orElseThrow(
            () ->
                planned && key.codec().isPresent()
                    ? new SkipException("there is no " + key)
                    : new IllegalStateException(key + " has no value yet."));
  }

  /** The values as one stage sees them: it may only insist on the results that it declared. */
  static class View implements Values {
    final RunValues values;
    final Stage<?> stage;

    View(RunValues values, Stage<?> stage) {
      this.values = values;
      this.stage = stage;
    }

    @Override
    public final String submissionId() {
      return values.submissionId();
    }

    @Override
    public final Installation installation() {
      return values.installation();
    }

    @Override
    public final <T> T get(StageKey<T> key) {
      if (key.codec().isPresent() && !stage.needs().contains(key)) {
        throw new IllegalStateException(
            "Stage %s reads %s without declaring it. Add the key to its needs."
                .formatted(stage.name(), key));
      }
      return values.get(key);
    }

    @Override
    public final <T> Optional<T> find(StageKey<T> key) {
      return values.find(key);
    }

    public final RuntimeException skip(String reason) {
      return new SkipException(reason);
    }
  }
}
