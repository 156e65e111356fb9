package dev.modelberth.rig;

import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.Deployment;
import dev.modelberth.deploy.DeploymentListener;
import dev.modelberth.deploy.DeploymentPlan;
import dev.modelberth.deploy.DeploymentRef;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.inference.Endpoint;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A stand-in deployer whose deployments are things in a {@link World}, which it calls by the name
 * {@code place}.
 */
public record StandInDeployer(World world, String place, boolean endsWithHost) implements Deployer {
  private static final String PREFIX = "server-";

  public StandInDeployer(World world) {
    this(world, "here", false);
  }

  @Override
  public String kind() {
    return "stand-in";
  }

  @Override
  public boolean needsArtifact() {
    return false;
  }

  @Override
  public DeploymentPlan plan(DeploymentRequest request) {
    return DeploymentPlan.of(List.of("a stand-in server"), List.of("name: " + request.name()));
  }

  @Override
  public DeploymentRef locate(DeploymentRequest request) {
    return new DeploymentRef(kind(), request.name(), request.owner(), Map.of("place", place));
  }

  @Override
  public Deployment deploy(DeploymentRequest request, DeploymentListener listener) {
    world.note("ran deploy");
    world.create(PREFIX + request.name(), request.owner());
    return Deployment.of(locate(request), Endpoint.of("http://127.0.0.1:1", request.name()));
  }

  @Override
  public boolean isServing(DeploymentRef ref) {
    return world.exists(PREFIX + ref.name());
  }

  @Override
  public void stop(DeploymentRef ref) {
    world.note("stopped " + PREFIX + ref.name());
  }

  @Override
  public void teardown(DeploymentRef ref) {
    world.remove(PREFIX + ref.name());
  }

  @Override
  public List<DeploymentRef> list(String owner, Path workFolder) {
    return world.things().stream()
        .filter(thing -> thing.startsWith(PREFIX) && world.ownerOf(thing).equals(owner))
        .map(
            thing ->
                new DeploymentRef(
                    kind(), thing.substring(PREFIX.length()), owner, Map.of("place", place)))
        .toList();
  }
}
