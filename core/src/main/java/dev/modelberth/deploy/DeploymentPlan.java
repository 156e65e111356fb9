package dev.modelberth.deploy;

import java.util.List;
import java.util.Optional;

/**
 * What a deployer would do.
 *
 * @param skipReason why the deployer does not apply here, such as "not an AMD cluster"
 * @param notes lines for a person to read
 * @param manifests the rendered documents that it would apply
 */
public record DeploymentPlan(
    Optional<String> skipReason, List<String> notes, List<String> manifests) {

  /** Copies the lists. */
  public DeploymentPlan {
    notes = List.copyOf(notes);
    manifests = List.copyOf(manifests);
  }

  /** A plan to deploy. */
  public static DeploymentPlan of(List<String> notes, List<String> manifests) {
    return new DeploymentPlan(Optional.empty(), notes, manifests);
  }

  /** A plan to do nothing. */
  public static DeploymentPlan skip(String reason) {
    return new DeploymentPlan(Optional.of(reason), List.of(), List.of());
  }
}
