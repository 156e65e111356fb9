package dev.modelberth.internal.sharing;

import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.Deployment;
import dev.modelberth.deploy.DeploymentRef;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.deploy.SharingDeployer;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.internal.stages.DeployStage;
import dev.modelberth.internal.stages.DeploymentReclaimer;
import dev.modelberth.internal.stages.StageKeys;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.RunListener;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.internal.StoredValue;
import dev.modelberth.pipeline.internal.Workflows;
import dev.modelberth.registry.internal.FactStore;
import dev.modelberth.registry.internal.SharedServerStore;
import dev.modelberth.registry.internal.SharedServerStore.Attachment;
import dev.modelberth.registry.internal.SharedServerStore.Server;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Looks after the servers that adapters share. A server is on record before it exists, and is
 * closed to new adapters before it is removed, so any host can finish what another began.
 *
 * @param drain waits for submissions' replies, on every host, at the addresses that they have left
 */
public record SharedServers(
    SharedServerStore store,
    FactStore facts,
    Workflows workflows,
    Credentials credentials,
    Consumer<List<String>> drain)
    implements RunListener {
  private static final StageKey<Boolean> GRADUATED =
      StageKey.of("modelberth.graduated", Boolean.class);

  /** A deployer of that submission's adapter. */
  public Deployer attaching(String submissionId, SharingDeployer engine) {
    return new AttachingDeployer(this, submissionId, engine);
  }

  /** Removes any engine's attachments, whichever pipeline made them. */
  public Map<String, Reclaimer> reclaimers() {
    return DeploymentReclaimer.byKind(List.of(attaching("", LlamaCpp.local())));
  }

  public OptionalInt neighbours(DeploymentRef ref) {
    return store.find(ref.toJson()).stream()
        .mapToInt(
            own ->
                (int)
                    store.inLineage(own.server().lineage()).stream()
                        .map(Attachment::submissionId)
                        .filter(id -> !id.equals(own.submissionId()))
                        .distinct()
                        .count())
        .findFirst();
  }

  public boolean isAttached(String submissionId) {
    return !store.of(submissionId).isEmpty();
  }

  /** From now on the submission is merged and deployed alone. */
  public void graduate(String submissionId) {
    facts.putIfAbsent(submissionId, GRADUATED, true);
  }

  public boolean hasGraduated(String submissionId) {
    return facts.find(submissionId, GRADUATED).isPresent();
  }

  /** Whether a deployment that its deployer lists is one of these servers. */
  public boolean knows(Resource resource) {
    return store.servers().stream()
        .anyMatch(server -> resource.name().startsWith(server.name() + "@"));
  }

  /** Whether a server would need the artifact to start again. */
  public boolean needs(String artifactId) {
    return store.servers().stream().anyMatch(server -> server.artifacts().contains(artifactId));
  }

  /** A server takes over from those before it once its own adapter's checks are over. */
  @Override
  public void onEvent(RunEvent event) {
    if (event.type() == RunEvent.Type.RUN_ENDED) {
      try {
        for (Attachment attachment : store.of(event.submissionId())) {
          consolidate(attachment.server().lineage());
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** The lineages whose first server has had a successor, and so may have adapters to move. */
  public List<String> scattered() {
    return store.servers().stream()
        .filter(server -> !server.name().equals(server.lineage()))
        .map(Server::lineage)
        .distinct()
        .toList();
  }

  /** Moves each adapter to the newest server that has it and runs no check, and drains the old. */
  public void consolidate(String lineage) throws InterruptedException {
    List<Attachment> attachments = store.inLineage(lineage);
    List<Server> servers = attachments.stream().map(Attachment::server).distinct().toList();
    List<Attachment> moved = new ArrayList<>();
    for (int newer = servers.size() - 1; newer > 0; newer--) {
      Server target = servers.get(newer);
      List<Server> older = servers.subList(0, newer);
      List<Attachment> movable =
          attachments.stream()
              .filter(it -> older.contains(it.server()) && !it.busy() && !moved.contains(it))
              .filter(it -> target.started().contains(it.adapter()))
              .toList();
      boolean quiet = attachments.stream().noneMatch(it -> it.server().equals(target) && it.busy());
      if (quiet && !movable.isEmpty() && !target.endpoint().isEmpty()) {
        moved.addAll(move(movable, target));
      }
    }
    if (moved.isEmpty()) {
      return;
    }
    drain.accept(moved.stream().map(Attachment::submissionId).toList());
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    for (Server left : moved.stream().map(Attachment::server).distinct().toList()) {
      store.drained(left.name());
      removeIfExpired(left);
    }
  }

  /** Returns those that were moved. */
  private List<Attachment> move(List<Attachment> movable, Server target)
      throws InterruptedException {
    SharingDeployer engine = engineOf(target).orElse(null);
    if (engine == null || !engine.isServing(DeploymentRef.parse(target.ref()))) {
      return List.of();
    }
    List<Attachment> moved = new ArrayList<>();
    for (Attachment attachment : movable) {
      Endpoint endpoint = endpointOn(target, attachment, engine);
      List<StoredValue> results =
          List.of(
              StoredValue.of(StageKeys.ENDPOINT, endpoint),
              StoredValue.of(
                  StageKeys.DEPLOYMENT,
                  Deployment.of(DeploymentRef.parse(attachment.ref()), endpoint)));
      if (inService(attachment).isPresent() && store.move(attachment, target, results)) {
        moved.add(attachment);
      }
    }
    return moved;
  }

  void detach(DeploymentRef ref) throws InterruptedException {
    Attachment leaving = store.find(ref.toJson()).orElse(null);
    if (leaving == null) {
      return;
    }
    store.detach(leaving.ref());
    Server server = leaving.server();
    Optional<SharingDeployer> engine = engineOf(server);
    if (engine.isPresent()
        && !removeIfExpired(server)
        && !server.endpoint().isEmpty()
        && store.inLineage(server.lineage()).stream()
            .noneMatch(it -> it.adapter().equals(leaving.adapter()))) {
      engine.get().unload(Endpoint.parse(server.endpoint()), leaving.adapter());
    }
  }

  /** Whether it was removed. One that this host can't reach is left for a host that can. */
  public boolean removeIfExpired(Server server) throws InterruptedException {
    Optional<SharingDeployer> engine = engineOf(server);
    if (engine.isEmpty() || !store.close(server.name())) {
      return false;
    }
    engine.get().teardown(DeploymentRef.parse(server.ref()));
    store.removed(server.name());
    return true;
  }

  /** What users are given for the attachment's submission, if it is that attachment. */
  Optional<Deployment> inService(Attachment attachment) {
    return facts
        .findInService(attachment.submissionId(), StageKeys.DEPLOYMENT)
        .filter(deployment -> deployment.ref().toJson().equals(attachment.ref()));
  }

  static Endpoint endpointOn(Server server, Attachment attachment, SharingDeployer engine) {
    return engine.adapterEndpoint(
        Endpoint.parse(server.endpoint()), server.started(), attachment.adapter());
  }

  private Optional<SharingDeployer> engineOf(Server server) {
    DeploymentRef ref = DeploymentRef.parse(server.ref());
    Stream<Deployer> registered =
        workflows
            .all()
            .flatMap(pipeline -> pipeline.stages(DeployStage.class).stream())
            .flatMap(deploy -> deploy.deployers().stream());
    return Stream.concat(registered, Stream.of(LlamaCpp.local()))
        .filter(deployer -> deployer instanceof SharingDeployer && deployer.reaches(ref))
        .map(SharingDeployer.class::cast)
        .findFirst();
  }
}
