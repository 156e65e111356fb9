package dev.modelberth.pipeline;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Builds a {@link Stage} from lambdas. Its methods stand for those of the interface. */
public final class StageBuilder<O> {
  private final Start start;
  private final StageKey<O> produces;
  private final Map<String, Reclaimer> reclaimers = new LinkedHashMap<>();
  private Planning planning = context -> {};
  private Validity<O> validity = (result, values) -> true;
  private StageOptions options = StageOptions.defaults();
  private String settings = "";

  private StageBuilder(Start start, StageKey<O> produces) {
    this.start = start;
    this.produces = produces;
  }

  /** See {@link Stage#plan}. */
  public StageBuilder<O> plan(Planning planning) {
    this.planning = requireNonNull(planning);
    return this;
  }

  /** See {@link Stage#isValid}. */
  public StageBuilder<O> validIf(Validity<O> validity) {
    this.validity = requireNonNull(validity);
    return this;
  }

  /** Says how to remove the resources of one kind that the stage owns. */
  public StageBuilder<O> reclaimer(String kind, Reclaimer reclaimer) {
    reclaimers.put(kind, requireNonNull(reclaimer));
    return this;
  }

  /** Changes the options: {@code options(o -> o.withTimeout(ofMinutes(5)))}. */
  public StageBuilder<O> options(UnaryOperator<StageOptions> change) {
    options = change.apply(options);
    return this;
  }

  /** See {@link Stage#settings}. */
  public StageBuilder<O> settings(String settings) {
    this.settings = requireNonNull(settings);
    return this;
  }

  /** Returns the stage that does this work. */
  public Stage<O> run(Work<O> work) {
    return new Built<>(
        start.name,
        Set.copyOf(start.needs),
        produces,
        Map.copyOf(reclaimers),
        options,
        settings,
        planning,
        validity,
        requireNonNull(work));
  }

  /** A stage that has a name and does not yet know what it produces. */
  public static final class Start {
    private final String name;
    private final Set<StageKey<?>> needs = new LinkedHashSet<>();

    Start(String name) {
      this.name = requireNonNull(name);
    }

    /** Adds results of earlier stages that it reads. */
    public Start needs(StageKey<?>... keys) {
      needs.addAll(List.of(keys));
      return this;
    }

    /** Names its result. */
    public <O> StageBuilder<O> produces(StageKey<O> key) {
      return new StageBuilder<>(this, requireNonNull(key));
    }
  }

  /** The body of {@link Stage#run}. */
  @FunctionalInterface
  public interface Work<O> {
    O run(StageContext context) throws Exception;
  }

  /** The body of {@link Stage#plan}. */
  @FunctionalInterface
  public interface Planning {
    void plan(PlanContext context) throws Exception;
  }

  /** The body of {@link Stage#isValid}. */
  @FunctionalInterface
  public interface Validity<O> {
    boolean isValid(O result, Values values) throws Exception;
  }

  private record Built<O>(
      String name,
      Set<StageKey<?>> needs,
      StageKey<O> produces,
      Map<String, Reclaimer> reclaimers,
      StageOptions options,
      String settings,
      Planning planning,
      Validity<O> validity,
      Work<O> work)
      implements Stage<O> {
    @Override
    public void plan(PlanContext context) throws Exception {
      planning.plan(context);
    }

    @Override
    public O run(StageContext context) throws Exception {
      return work.run(context);
    }

    @Override
    public boolean isValid(O result, Values values) throws Exception {
      return validity.isValid(result, values);
    }

    @Override
    public String toString() {
      return name;
    }
  }
}
