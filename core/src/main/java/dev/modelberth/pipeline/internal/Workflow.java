package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageOptions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A pipeline as the engine sees it: steps in order, and the follow-ups that its success starts. */
public record Workflow(
    String name, List<Step> steps, List<Branch> followUps, Optional<Workflow> restart) {
  /** Names the follow-up that starts a dead deployment again. It is begun by maintenance alone. */
  public static final String RESTART = "modelberth.restart";

  public Workflow(String name, List<Step> steps, List<Branch> followUps) {
    this(name, steps, followUps, Optional.empty());
  }

  public Workflow {
    steps = List.copyOf(steps);
    followUps = List.copyOf(followUps);
  }

  /** The follow-up of that name, or this workflow for an empty name. */
  public Optional<Workflow> part(String followUp) {
    if (followUp.equals(RESTART)) {
      return restart;
    }
    return followUp.isEmpty()
        ? Optional.of(this)
        : followUps.stream().map(Branch::workflow).filter(w -> w.name.equals(followUp)).findFirst();
  }

  /** The reclaimer that one of its stages, or of its follow-ups' stages, gives for a kind. */
  public Optional<Reclaimer> reclaimer(String kind) {
    return reclaimers().stream()
        .filter(entry -> entry.getKey().equals(kind))
        .map(Map.Entry::getValue)
        .findFirst();
  }

  /** Every reclaimer of its stages and its follow-ups' stages, with its kind. */
  public List<Map.Entry<String, Reclaimer>> reclaimers() {
    return allSteps().flatMap(step -> step.stage().reclaimers().entrySet().stream()).toList();
  }

  /** Its stages and its follow-ups' stages of one class. */
  public <T> List<T> stages(Class<T> type) {
    return allSteps().map(Step::stage).filter(type::isInstance).map(type::cast).toList();
  }

  Stream<Step> allSteps() {
    return Stream.concat(
        steps.stream(), followUps.stream().flatMap(branch -> branch.workflow().allSteps()));
  }

  /** A stage with the options that its pipeline runs it under. */
  public record Step(Stage<?> stage, StageOptions options) {
    public String name() {
      return stage.name();
    }
  }

  /**
   * A follow-up.
   *
   * @param exclusive no other follow-up of the same run goes on beside it
   * @param required the submission is deactivated unless it succeeds
   */
  public record Branch(Workflow workflow, boolean exclusive, boolean required) {}
}
