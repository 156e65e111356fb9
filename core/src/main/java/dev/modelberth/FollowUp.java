package dev.modelberth;

import dev.modelberth.internal.stages.Gate;
import dev.modelberth.internal.stages.SafetyStage;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.internal.Workflow;
import dev.modelberth.score.ClassifierScorer;
import dev.modelberth.score.SafetyCheck;
import dev.modelberth.score.SafetyResult;
import dev.modelberth.score.SafetyScorer;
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
    return of(Stages.profile("profile", Stages.ENDPOINT, Stages.PROFILE, profile)).exclusive();
  }

  /**
   * Returns {@code safety}, which measures the family-friendly score of what users will get, and
   * resumes from its checkpoints. Its result is {@link Stages#SAFETY}; with no score, it fails. The
   * scorer is toxic-bert, served by a llama-server on this machine for as long as the check takes.
   */
  public static FollowUp safety(UnaryOperator<SafetyCheck.Builder> check) {
    return safety(check, ClassifierScorer.TOXIC_BERT);
  }

  /**
   * The same with another classifier, read as {@link ClassifierScorer#of} does.
   *
   * @param classifier the id of a deployed submission, or else a repository to serve locally
   */
  public static FollowUp safety(UnaryOperator<SafetyCheck.Builder> check, String classifier) {
    return of(Stages.safety("safety", Stages.ENDPOINT, Stages.SAFETY, check, classifier));
  }

  /** The same with a guard model, a judge or the host's own scorer. */
  public static FollowUp safety(UnaryOperator<SafetyCheck.Builder> check, SafetyScorer scorer) {
    return of(Stages.safety("safety", Stages.ENDPOINT, Stages.SAFETY, check, scorer));
  }

  /**
   * Makes a safety follow-up {@link #required}, with a gate: the submission is deactivated if its
   * score is missing, or does not {@linkplain SafetyResult#meets meet} the minimum.
   */
  public FollowUp deactivateBelow(double minimumScore) {
    if (!(minimumScore >= 0 && minimumScore <= 1)) {
      throw new IllegalArgumentException(
          "A minimum score is from 0 to 1, but is " + minimumScore + ".");
    }
    return gate(Stages.SAFETY, result -> SafetyStage.judge(result, minimumScore)).required();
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
