package dev.modelberth.internal.stages;

import static java.util.Objects.requireNonNull;

import dev.modelberth.inference.Endpoint;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.internal.Workflow;
import dev.modelberth.stress.Verdict;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Makes the stage that lets a run on only if a rule passes an earlier result. */
public final class Gate {
  private Gate() {}

  /** A second gate on one key gets a number. */
  public static <T> Stage<Verdict> on(
      StageKey<T> key, Function<? super T, Verdict> rule, List<Workflow.Step> earlier) {
    requireNonNull(rule);
    Set<String> taken = earlier.stream().map(Workflow.Step::name).collect(Collectors.toSet());
    String name = "gate-" + key.name();
    for (int number = 2; taken.contains(name); number++) {
      name = "gate-" + key.name() + "-" + number;
    }
    return Stage.named(name)
        .needs(key)
        .produces(StageKey.of(name, Verdict.class))
        .run(
            context -> {
              Verdict verdict =
                  context
                      .find(key)
                      .<Verdict>map(rule)
                      .orElseGet(() -> Verdict.inconclusive("There is no " + key + " to judge."));
              enforce(verdict, context);
              return verdict;
            });
  }

  /** Only a pass promotes. */
  static void enforce(Verdict verdict, StageContext context) {
    if (!verdict.passed()) {
      context.reject(
          verdict.outcome() == Verdict.Outcome.FAIL
              ? verdict.reason()
              : "inconclusive. " + verdict.reason());
    }
  }

  /**
   * Unlike another stage, a check is not skipped along with its input: a skip never passes a gate.
   */
  static Endpoint toCheck(StageContext context, StageKey<Endpoint> endpoint) {
    return context
        .find(endpoint)
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "There is no endpoint to check, because its stage was skipped."));
  }
}
