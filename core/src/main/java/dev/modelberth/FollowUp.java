package dev.modelberth;

import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.internal.Workflow;
import dev.modelberth.stress.Profile;
import dev.modelberth.stress.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * Work that starts when a pipeline succeeds, as a run of its own. Its stages can need the
 * pipeline's results. Its failure never undoes the pipeline's run. Immutable.
 */
public final class FollowUp {
  private final Workflow.Branch branch;

  private FollowUp(String name, List<Workflow.Step> steps, boolean exclusive, boolean required) {
    this.branch = new Workflow.Branch(new Workflow(name, steps, List.of()), exclusive, required);
  }

  /** Returns a follow-up of one stage, under that stage's name. */
  public static FollowUp of(Stage<?> stage) {
    return new FollowUp(stage.name(), List.of(Pipeline.step(stage)), false, false);
  }

  /**
   * Returns {@code profile}, which measures latency and throughput at rising concurrency with what
   * users will send, and has the endpoint to itself. Its result is {@link Stages#PROFILE}.
   */
  public static FollowUp profile(UnaryOperator<Profile.Builder> profile) {
    return of(new ProfileStage(profile)).exclusive();
  }

  /** Adds a stage. */
  public FollowUp then(Stage<?> stage) {
    List<Workflow.Step> steps = new ArrayList<>(branch.workflow().steps());
    steps.add(Pipeline.step(stage));
    return new FollowUp(name(), steps, branch.exclusive(), branch.required());
  }

  /** Adds a gate, as {@link Pipeline.Builder#gate} does. It rejects only this follow-up's run. */
  public <T> FollowUp gate(StageKey<T> key, Function<? super T, Verdict> rule) {
    return then(Gate.on(key, rule, branch.workflow().steps()));
  }

  /**
   * No other follow-up runs beside it: it waits for those added before it, and later ones for it.
   */
  public FollowUp exclusive() {
    return new FollowUp(name(), branch.workflow().steps(), true, branch.required());
  }

  /**
   * Deactivates the submission if this follow-up is rejected, fails or is cancelled, unless the
   * submission is protected. The two are recorded together, so no crash leaves it serving
   * unchecked.
   */
  public FollowUp required() {
    return new FollowUp(name(), branch.workflow().steps(), branch.exclusive(), true);
  }

  public String name() {
    return branch.workflow().name();
  }

  Workflow.Branch branch() {
    return branch;
  }

  @Override
  public String toString() {
    return name();
  }
}
