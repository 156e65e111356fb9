package dev.modelberth.internal.sharing;

import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.Deployment;
import dev.modelberth.deploy.DeploymentFailedException;
import dev.modelberth.deploy.DeploymentListener;
import dev.modelberth.deploy.DeploymentListener.Phase;
import dev.modelberth.deploy.DeploymentPlan;
import dev.modelberth.deploy.DeploymentRef;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.deploy.SharedBase;
import dev.modelberth.deploy.SharingDeployer;
import dev.modelberth.deploy.internal.AdapterCheck;
import dev.modelberth.deploy.internal.Fingerprint;
import dev.modelberth.deploy.internal.Readiness;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceException;
import dev.modelberth.registry.internal.SharedServerStore.Attachment;
import dev.modelberth.registry.internal.SharedServerStore.Server;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.Artifacts;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * Deploys one submission's adapter by attaching it to a server of its base. What it locates, stops
 * and removes is the attachment.
 */
record AttachingDeployer(SharedServers shared, String submissionId, SharingDeployer engine)
    implements Deployer {
  static final String KIND = "adapter";

  /** The attribute that has the engine's own kind, beside the attributes of its references. */
  private static final String ENGINE = "engine";

  private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(90);

  @Override
  public String kind() {
    return KIND;
  }

  @Override
  public boolean endsWithHost() {
    return engine.endsWithHost();
  }

  @Override
  public DeploymentPlan plan(DeploymentRequest request) {
    return engine.plan(anyServer(request));
  }

  @Override
  public DeploymentRef locate(DeploymentRequest request) {
    Map<String, String> attributes = new HashMap<>(engine.locate(request).attributes());
    attributes.put(ENGINE, engine.kind());
    return new DeploymentRef(KIND, request.name(), request.owner(), attributes);
  }

  @Override
  public Deployment deploy(DeploymentRequest request, DeploymentListener listener)
      throws InterruptedException {
    DeploymentRef ref = locate(request);
    Attachment attachment = shared.store().find(ref.toJson()).orElseGet(() -> attach(ref, request));
    Server server = attachment.server();
    listener.onPhase(Phase.STARTING, attachment.adapter() + " on " + server.name());
    Endpoint address = engine.deploy(serverRequest(server, request), listener).endpoint();
    shared.store().answered(server.name(), address.toJson());
    Endpoint endpoint = engine.adapterEndpoint(address, server.started(), attachment.adapter());
    listener.onPhase(
        Phase.CHECKING,
        AdapterCheck.require(engine.baseEndpoint(address), endpoint, shared.credentials()));
    return Deployment.of(ref, endpoint);
  }

  private Attachment attach(DeploymentRef ref, DeploymentRequest request) {
    SharedBase options = request.sharedBase().orElseThrow();
    String adapter = request.adapters().get(0).id();
    String base = Fingerprint.of(engine, anyServer(request), plan(request));
    String name = "base-" + UUID.randomUUID().toString().substring(24);
    // Only a server that another adapter could join is worth keeping.
    Duration grace =
        engine.loadsWhileServing() && !engine.endsWithHost() ? options.grace() : Duration.ZERO;
    Server fresh =
        new Server(
            name,
            engine.locate(request.toBuilder().name(name).build()).toJson(),
            base,
            name,
            List.of(request.artifact().orElseThrow().id()),
            "",
            grace);
    Set<String> damaged = engine.loadsWhileServing() ? Set.of() : damagedAdapters(base, request);
    ServerChoice choice =
        new ServerChoice(
            adapter,
            fresh,
            options.capacity(),
            engine.loadsWhileServing(),
            id -> !damaged.contains(id));
    return shared.store().attach(ref.toJson(), submissionId, adapter, base, choice);
  }

  private Set<String> damagedAdapters(String base, DeploymentRequest request) {
    Artifacts artifacts = Artifacts.in(request.store().orElseThrow());
    return shared.store().attachments().stream()
        .filter(attached -> attached.server().base().equals(base))
        .map(Attachment::adapter)
        .filter(id -> artifacts.find(id).isEmpty())
        .collect(Collectors.toSet());
  }

  /** The same for all the adapters that can share a server. */
  private static DeploymentRequest anyServer(DeploymentRequest request) {
    return request.toBuilder()
        .name("base-000000000000")
        .sharedBase(request.sharedBase().orElseThrow(), List.of())
        .build();
  }

  private static DeploymentRequest serverRequest(Server server, DeploymentRequest request) {
    Artifacts artifacts = Artifacts.in(request.store().orElseThrow());
    List<Artifact> adapters = new ArrayList<>();
    for (String id : server.started()) {
      adapters.add(
          artifacts
              .find(id)
              .orElseThrow(
                  () ->
                      new DeploymentFailedException(
                          "%s starts with %s, which is missing or damaged. Redeploy."
                              .formatted(server.name(), artifacts.location(id)),
                          null)));
    }
    return request.toBuilder()
        .name(server.name())
        .sharedBase(request.sharedBase().orElseThrow(), adapters)
        .build();
  }

  /** False too where a neighbour has restarted the server at another address than users have. */
  @Override
  public boolean isServing(DeploymentRef ref) throws InterruptedException {
    Attachment attachment = shared.store().find(ref.toJson()).orElse(null);
    if (attachment == null
        || attachment.server().endpoint().isEmpty()
        || !engine.isServing(DeploymentRef.parse(attachment.server().ref()))) {
      return false;
    }
    Endpoint endpoint = SharedServers.endpointOn(attachment.server(), attachment, engine);
    if (shared
        .inService(attachment)
        .filter(known -> !known.endpoint().equals(endpoint))
        .isPresent()) {
      return false;
    }
    try (Readiness readiness = new Readiness(shared.credentials())) {
      readiness.answer(endpoint, false, 1, ANSWER_TIMEOUT);
      return true;
    } catch (InferenceException notServing) {
      return false;
    }
  }

  /** An attachment has no definition to keep. */
  @Override
  public void stop(DeploymentRef ref) throws InterruptedException {
    teardown(ref);
  }

  @Override
  public void teardown(DeploymentRef ref) throws InterruptedException {
    shared.detach(ref);
  }

  @Override
  public boolean reaches(DeploymentRef ref) {
    Map<String, String> attributes = new HashMap<>(ref.attributes());
    String kind = attributes.remove(ENGINE);
    return ref.kind().equals(KIND)
        && kind != null
        && engine.reaches(new DeploymentRef(kind, ref.name(), ref.owner(), attributes));
  }

  @Override
  public List<DeploymentRef> list(String owner, Path workFolder) {
    return shared.store().attachments().stream()
        .map(attached -> DeploymentRef.parse(attached.ref()))
        .toList();
  }
}
