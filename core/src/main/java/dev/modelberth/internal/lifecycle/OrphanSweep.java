package dev.modelberth.internal.lifecycle;

import dev.modelberth.internal.lifecycle.MaintenancePass.Kind;
import dev.modelberth.internal.sharing.SharedServers;
import dev.modelberth.pipeline.Installation;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.internal.Workflows;
import dev.modelberth.registry.internal.JdbcJournal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Removes what carries this installation's label and has no record. A resource is recorded before
 * it is created, so one that is listed and then not found in the journal belongs to no run.
 *
 * @param reclaimers the host's own, besides those of its pipelines
 */
public record OrphanSweep(
    Installation installation,
    JdbcJournal journal,
    Workflows workflows,
    SharedServers shared,
    Map<String, Reclaimer> reclaimers) {
  void sweep(MaintenancePass pass) {
    Set<String> seen = new HashSet<>();
    Stream<Map.Entry<String, Reclaimer>> ofPipelines =
        workflows.all().flatMap(workflow -> workflow.reclaimers().stream());
    for (Map.Entry<String, Reclaimer> kind :
        Stream.concat(ofPipelines, reclaimers.entrySet().stream()).distinct().toList()) {
      List<Resource> existing = new ArrayList<>();
      pass.attempt(
          "listing of " + kind.getKey(),
          () -> existing.addAll(kind.getValue().existing(installation)));
      for (Resource resource : existing) {
        if (seen.add(resource.toString()) && !journal.knows(resource) && !shared.knows(resource)) {
          pass.attempt(resource.toString(), () -> remove(pass, resource, kind.getValue()));
        }
      }
    }
  }

  private static void remove(MaintenancePass pass, Resource orphan, Reclaimer reclaimer)
      throws Exception {
    if (!pass.preview()) {
      reclaimer.reclaim(orphan);
    }
    pass.report(Kind.REMOVED_ORPHAN, orphan.toString(), "");
  }
}
