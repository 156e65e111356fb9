package dev.modelberth.internal.stages;

import static java.util.Objects.requireNonNull;

import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.DeploymentRef;
import dev.modelberth.internal.Digests;
import dev.modelberth.internal.Json;
import dev.modelberth.pipeline.Installation;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Resource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Stops and removes deployments, with whichever of one kind's deployers can reach each. */
public record DeploymentReclaimer(List<Deployer> deployers) implements Reclaimer {
  private static final String REF = "ref";

  public static Map<String, Reclaimer> byKind(List<Deployer> deployers) {
    Map<String, Reclaimer> reclaimers = new HashMap<>();
    deployers.stream()
        .collect(Collectors.groupingBy(Deployer::kind))
        .forEach((kind, same) -> reclaimers.put(kind, new DeploymentReclaimer(same)));
    return reclaimers;
  }

  /**
   * The name holds the place, so that one submission on two machines or clusters is two records.
   */
  static Resource resource(DeploymentRef ref) {
    String place = Digests.sha256(Json.object(ref.attributes()).toString()).substring(0, 6);
    return new Resource(ref.kind(), ref.name() + "@" + place, Map.of(REF, ref.toJson()));
  }

  @Override
  public void reclaim(Resource resource) throws InterruptedException {
    DeploymentRef ref = refOf(resource);
    reaching(ref).teardown(ref);
  }

  @Override
  public void stop(Resource resource) throws InterruptedException {
    DeploymentRef ref = refOf(resource);
    reaching(ref).stop(ref);
  }

  @Override
  public List<Resource> existing(Installation installation) {
    return deployers.stream()
        .flatMap(deployer -> deployer.list(installation.id(), installation.home()).stream())
        .map(DeploymentReclaimer::resource)
        .distinct()
        .toList();
  }

  /** Where none reaches it, the first is asked all the same, and says why it can't. */
  private Deployer reaching(DeploymentRef ref) {
    return deployers.stream()
        .filter(deployer -> deployer.reaches(ref))
        .findFirst()
        .orElse(deployers.get(0));
  }

  private static DeploymentRef refOf(Resource resource) {
    return DeploymentRef.parse(requireNonNull(resource.data().get(REF)));
  }
}
