package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.StageKey;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds everything that is wrong with how a workflow's stages fit together. */
public final class WiringCheck {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][\\w.-]{0,62}");

  private final List<String> faults = new ArrayList<>();

  private WiringCheck() {}

  /**
   * Returns a sentence for each fault. RunInputs and facts are known only when a run is planned.
   */
  public static List<String> faults(Workflow workflow) {
    WiringCheck wiring = new WiringCheck();
    wiring.check(workflow, new HashMap<>());
    return wiring.faults;
  }

  private void check(Workflow workflow, Map<String, StageKey<?>> known) {
    checkName(workflow.name());
    if (workflow.steps().isEmpty()) {
      faults.add(workflow.name() + " has no stage.");
    }
    Set<String> names = new HashSet<>();
    for (Workflow.Step step : workflow.steps()) {
      checkName(step.name());
      if (!names.add(step.name())) {
        faults.add("Two stages are named " + step.name() + ".");
      }
      step.stage().needs().stream()
          .filter(need -> need.codec().isPresent())
          .sorted(Comparator.comparing(StageKey::name))
          .forEach(need -> checkNeed(workflow, step, need, known.get(need.name())));
      StageKey<?> product = step.stage().produces();
      if (product.codec().isEmpty()) {
        faults.add(step.name() + " produces " + product + ", which is an unstored key.");
      } else if (known.put(product.name(), product) != null) {
        faults.add(step.name() + " produces " + product + ", which an earlier stage produces too.");
      }
    }
    Set<String> followUps = new HashSet<>();
    for (Workflow.Branch branch : workflow.followUps()) {
      if (!followUps.add(branch.workflow().name())) {
        faults.add("Two follow-ups are named " + branch.workflow().name() + ".");
      }
      check(branch.workflow(), new HashMap<>(known));
    }
  }

  private void checkNeed(
      Workflow workflow, Workflow.Step step, StageKey<?> need, @Nullable StageKey<?> known) {
    String needs = step.name() + " needs " + need;
    if (known == null) {
      faults.add(
          workflow.steps().stream()
              .filter(other -> other.stage().produces().equals(need))
              .map(other -> needs + ", which " + other.name() + " produces only later.")
              .findFirst()
              .orElse(needs + ", which no stage produces."));
    } else if (known.version() != need.version()) {
      faults.add(needs + ", but is given version " + known.version() + ".");
    }
  }

  private void checkName(String name) {
    if (!NAME.matcher(name).matches()) {
      faults.add(
          "'"
              + name
              + "' is not a name: use up to 63 letters, digits, dots, hyphens and underscores.");
    }
  }
}
