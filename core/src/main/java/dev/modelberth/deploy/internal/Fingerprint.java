package dev.modelberth.deploy.internal;

import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.DeploymentPlan;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.internal.Digests;
import java.util.List;

/** A hash of all that is known of a deployment before it is made. */
public final class Fingerprint {
  private Fingerprint() {}

  public static String of(Deployer deployer, DeploymentRequest request, DeploymentPlan plan) {
    return Digests.sha256(
        List.of(
                deployer.locate(request).toJson(),
                request.artifactLocation().orElse(""),
                plan.notes(),
                plan.manifests())
            .toString());
  }
}
