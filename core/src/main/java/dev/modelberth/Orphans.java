package dev.modelberth;

import dev.modelberth.MaintenanceReport.Action;
import dev.modelberth.MaintenanceReport.Kind;
import dev.modelberth.internal.Failures;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Resource;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;

/**
 * Removes what carries this installation's label and has no record. A resource is recorded before
 * it is created, so one that is listed and then not found in the journal belongs to no run.
 */
final class Orphans {
  private final Host host;

  Orphans(Host host) {
    this.host = host;
  }

  /** With {@code preview}, it only says what it would remove. */
  List<Action> sweep(boolean preview) {
    List<Action> actions = new ArrayList<>();
    Set<String> seen = new HashSet<>();
    for (Map.Entry<String, Reclaimer> kind : host.reclaimers()) {
      Reclaimer reclaimer = kind.getValue();
      List<Resource> existing = new ArrayList<>();
      attempt(
          "listing of " + kind.getKey(),
          actions,
          () -> existing.addAll(reclaimer.existing(host.installation())));
      for (Resource resource : existing) {
        if (seen.add(resource.toString()) && !host.registry().journal().knows(resource)) {
          attempt(
              resource.toString(),
              actions,
              () -> {
                if (!preview) {
                  reclaimer.reclaim(resource);
                }
                return actions.add(new Action(Kind.REMOVED_ORPHAN, resource.toString(), ""));
              });
        }
      }
    }
    return actions;
  }

  private static void attempt(String subject, List<Action> actions, Callable<?> step) {
    try {
      step.call();
    } catch (Exception e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      actions.add(new Action(Kind.FAILED, subject, Failures.describe(e)));
    }
  }
}
