package dev.modelberth;

import dev.modelberth.MaintenanceReport.Action;
import dev.modelberth.MaintenanceReport.Kind;
import dev.modelberth.pipeline.internal.Entry;
import java.util.ArrayList;
import java.util.List;

/** One pass of maintenance. A step that fails is reported, and the others go on. */
final class Maintenance {
  private final Host host;
  private final List<Action> actions = new ArrayList<>();

  Maintenance(Host host) {
    this.host = host;
  }

  MaintenanceReport run() {
    host.engine()
        .takeOverAbandoned()
        .forEach(runId -> actions.add(new Action(Kind.TOOK_OVER, runId, "")));
    for (Entry.Paid paid : host.engine().cleanUp(null)) {
      actions.add(
          new Action(
              paid.error().isEmpty() ? Kind.RECLAIMED : Kind.FAILED,
              paid.debt().resource().toString(),
              paid.error()));
    }
    actions.addAll(new Orphans(host).sweep(false));
    return new MaintenanceReport(actions);
  }
}
