package dev.modelberth.pipeline;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;

/** What a run would do, found without moving any weights or changing anything. */
public record Plan(List<Step> steps) {
  public Plan {
    steps = List.copyOf(steps);
  }

  /** The warnings of every step. */
  public List<String> warnings() {
    return steps.stream().flatMap(step -> step.warnings().stream()).toList();
  }

  /** The bytes that the steps would store. */
  public long bytes() {
    return steps.stream().mapToLong(Step::bytes).sum();
  }

  /** The steps as text for people, without their manifests. */
  @Override
  public String toString() {
    StringJoiner lines = new StringJoiner("\n");
    for (Step step : steps) {
      lines.add(
          step.name() + step.skipReason().map(reason -> " (skipped: " + reason + ")").orElse(""));
      step.notes().forEach(note -> lines.add("  " + note));
      step.warnings().forEach(warning -> lines.add("  warning: " + warning));
    }
    return lines.toString();
  }

  /**
   * What one stage said in {@link Stage#plan}.
   *
   * @param name the stage's name; for a follow-up's stage, after the follow-up's name and a slash
   * @param manifests the documents that it would apply, by name
   */
  public record Step(
      String name,
      Optional<String> skipReason,
      List<String> notes,
      List<String> warnings,
      long bytes,
      Map<String, String> manifests) {
    public Step {
      notes = List.copyOf(notes);
      warnings = List.copyOf(warnings);
      manifests = Collections.unmodifiableMap(new LinkedHashMap<>(manifests));
    }
  }
}
