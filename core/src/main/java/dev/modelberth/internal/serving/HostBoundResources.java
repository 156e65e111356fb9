package dev.modelberth.internal.serving;

import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.internal.ResourceRecord;
import dev.modelberth.registry.DatabaseException;
import dev.modelberth.registry.internal.JdbcJournal;
import dev.modelberth.registry.internal.SubmissionStore;
import dev.modelberth.submission.SubmissionStatus;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The resources that end with this host, such as a llama-server that is not detached. */
public final class HostBoundResources {
  private static final Logger LOG = LoggerFactory.getLogger(HostBoundResources.class);

  private final JdbcJournal journal;
  private final SubmissionStore submissions;
  private final Map<Resource, Bound> resources = new ConcurrentHashMap<>();

  public HostBoundResources(JdbcJournal journal, SubmissionStore submissions) {
    this.journal = journal;
    this.submissions = submissions;
  }

  /** Notes a resource that is on record, and that this host has made or adopted. */
  void add(String id, Resource resource, Reclaimer reclaimer, boolean servesUsers) {
    resources
        .values()
        .removeIf(
            bound ->
                !bound.runIds().contains(runOf(bound.id(), bound.resource()))
                    && !bound.resource().equals(resource));
    // A redeploy that fails hands the resource back to the earlier run.
    Set<String> runIds = new HashSet<>(Set.of(runOf(id, resource)));
    Optional.ofNullable(resources.get(resource))
        .ifPresent(earlier -> runIds.addAll(earlier.runIds()));
    resources.put(resource, new Bound(id, runIds, resource, reclaimer, servesUsers));
  }

  /**
   * Stops them, and records that they no longer serve. A run that had not ended deploys again.
   *
   * @param deactivated is given the id of each submission that this takes out of service
   */
  public void stopAll(Consumer<String> deactivated) {
    boolean interrupted = Thread.interrupted();
    for (Bound bound : resources.values()) {
      try {
        if (isOurs(bound)) {
          // Before any write, so that a database which is down leaves no process behind.
          bound.reclaimer().stop(bound.resource());
          if (bound.servesUsers() && deactivate(bound.id())) {
            deactivated.accept(bound.id());
          }
        }
      } catch (InterruptedException e) {
        interrupted = true;
      } catch (Exception e) {
        LOG.warn("Could not stop {}, or record that it is stopped", bound.resource(), e);
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private boolean deactivate(String id) {
    String reason = "its server ended with the host that started it";
    return submissions.move(
        id, Set.of(SubmissionStatus.DEPLOYED), SubmissionStatus.INACTIVE, false, "host", reason);
  }

  /** False if it is gone, or if another host has adopted it for the same run or a later one. */
  private boolean isOurs(Bound bound) {
    try {
      String runId = runOf(bound.id(), bound.resource());
      return bound.runIds().contains(runId)
          && journal.find(runId).filter(run -> !run.ended() && run.attended()).isEmpty();
    } catch (DatabaseException e) {
      return true;
    }
  }

  /** The run that has the resource on record, or an empty string. */
  private String runOf(String id, Resource resource) {
    return journal.resourcesOf(id).stream()
        .filter(owned -> owned.resource().equals(resource))
        .map(ResourceRecord::runId)
        .findAny()
        .orElse("");
  }

  private record Bound(
      String id, Set<String> runIds, Resource resource, Reclaimer reclaimer, boolean servesUsers) {}
}
