package dev.modelberth.pipeline.internal;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.Json;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** What is stored of a workflow in place of its code: enough to notice that it has changed. */
public final class WorkflowSignature {
  private WorkflowSignature() {}

  /** A JSON object with a line of description for each stage, in order. */
  public static String of(Workflow workflow) {
    ObjectNode stages = Json.object();
    for (Workflow.Step step : workflow.steps()) {
      Stage<?> stage = step.stage();
      String needs =
          stage.needs().stream()
              .filter(key -> key.codec().isPresent())
              .map(StageKey::toString)
              .sorted()
              .collect(Collectors.joining(", ", "[", "]"));
      stages.put(
          stage.name(), (needs + " -> " + stage.produces() + " " + stage.settings()).strip());
    }
    return stages.toString();
  }

  /** How a pipeline differs from the one that a run began with, or empty if it can resume it. */
  public static Optional<String> difference(RunState run, Workflow pipeline) {
    return pipeline
        .part(run.followUp())
        .map(part -> differences(run.shape(), of(part)))
        .or(() -> Optional.of(List.of("follow-up " + run.followUp() + " was removed")))
        .filter(found -> !found.isEmpty())
        .map(
            found ->
                "Pipeline %s has changed since run %s began: %s. Resume it with the old pipeline, or cancel it and submit again."
                    .formatted(pipeline.name(), run.id(), String.join("; ", found)));
  }

  private static List<String> differences(String stored, String current) {
    if (stored.equals(current)) {
      return List.of();
    }
    Map<String, String> before = Json.strings(Json.parse(stored));
    Map<String, String> after = Json.strings(Json.parse(current));
    List<String> found = new ArrayList<>();
    before.forEach(
        (name, was) -> {
          String is = after.get(name);
          if (is == null) {
            found.add("stage " + name + " was removed");
          } else if (!is.equals(was)) {
            found.add("stage " + name + " was '" + was + "' and is now '" + is + "'");
          }
        });
    after.keySet().stream()
        .filter(name -> !before.containsKey(name))
        .forEach(name -> found.add("stage " + name + " was added"));
    if (found.isEmpty()) {
      found.add("the order was " + before.keySet() + " and is now " + after.keySet());
    }
    return found;
  }
}
