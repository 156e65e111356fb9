package dev.modelberth.pipeline.internal;

import static java.util.Objects.requireNonNull;

import dev.modelberth.pipeline.Installation;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.Values;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The values that one run is given. Each is made when it is first asked for, and then kept. */
public final class RunInputs {
  private final Map<StageKey<?>, Lazy> values = new HashMap<>();

  final String submissionId;
  final Installation installation;

  public RunInputs(String submissionId, Installation installation) {
    this.submissionId = submissionId;
    this.installation = installation;
  }

  /** Adds an input, which may be made from the run's other values. */
  public <T> RunInputs provide(StageKey<T> key, Function<Values, T> maker) {
    values.put(key, new Lazy(maker));
    return this;
  }

  @Nullable Object find(StageKey<?> key, Values others) {
    Lazy lazy = values.get(key);
    return lazy == null ? null : lazy.get(others);
  }

  private static final class Lazy {
    private final Function<Values, ?> maker;
    private @Nullable Object value;

    Lazy(Function<Values, ?> maker) {
      this.maker = maker;
    }

    synchronized Object get(Values others) {
      if (value == null) {
        value = requireNonNull(maker.apply(others));
      }
      return value;
    }
  }
}
