package dev.modelberth.pipeline.internal;

import dev.modelberth.internal.Failures;
import dev.modelberth.pipeline.Plan;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageKey;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Asks stages what they would do. */
public final class Planner {
  private Planner() {}

  /** Plans a workflow and its follow-ups. The first refusal is thrown as it is, if unchecked. */
  public static Plan plan(Workflow workflow, RunInputs inputs) {
    RunValues values = new RunValues(inputs);
    List<Plan.Step> steps = new ArrayList<>();
    for (Map.Entry<String, Stage<?>> stage : stagesOf(workflow).entrySet()) {
      try {
        steps.add(plan(stage.getKey(), stage.getValue(), values));
      } catch (RuntimeException e) {
        throw e;
      } catch (Exception e) {
        if (e instanceof InterruptedException) {
          Thread.currentThread().interrupt();
        }
        throw new IllegalStateException(stage.getKey() + " refused: " + Failures.describe(e), e);
      }
    }
    return new Plan(steps);
  }

  /** Every stage that gets a say before a run starts, in order, by its name in the plan. */
  static Map<String, Stage<?>> stagesOf(Workflow workflow) {
    Map<String, Stage<?>> stages = new LinkedHashMap<>();
    workflow.steps().forEach(step -> stages.put(step.name(), step.stage()));
    for (Workflow.Branch branch : workflow.followUps()) {
      Workflow followUp = branch.workflow();
      followUp
          .steps()
          .forEach(step -> stages.put(followUp.name() + "/" + step.name(), step.stage()));
    }
    return stages;
  }

  static Plan.Step plan(String name, Stage<?> stage, RunValues values) throws Exception {
    Context context = new Context(values, stage);
    Optional<String> skipReason = Optional.empty();
    try {
      stage.plan(context);
    } catch (SkipException skip) {
      skipReason = Optional.of(skip.reason());
    }
    return new Plan.Step(
        name, skipReason, context.notes, context.warnings, context.bytes, context.manifests);
  }

  private static final class Context extends RunValues.View implements PlanContext {
    private final List<String> notes = new ArrayList<>();
    private final List<String> warnings = new ArrayList<>();
    private final Map<String, String> manifests = new LinkedHashMap<>();
    private final String stageName;
    private long bytes;

    Context(RunValues values, Stage<?> stage) {
      super(values, stage);
      this.stageName = stage.name();
    }

    @Override
    public <T> void publish(StageKey<T> key, T fact) {
      if (key.codec().isPresent()) {
        throw new IllegalArgumentException(
            key + " can't carry a fact: make it with StageKey.unstored.");
      }
      values.publish(key, fact);
    }

    @Override
    public void takeTurns(String name) {
      values.publish(Permits.turnOf(stageName), name);
    }

    @Override
    public void note(String line) {
      notes.add(line);
    }

    @Override
    public void warn(String line) {
      warnings.add(line);
    }

    @Override
    public void bytes(long count) {
      bytes += count;
    }

    @Override
    public void manifest(String name, String text) {
      manifests.put(name, text);
    }
  }
}
