package dev.modelberth.internal.stages;

import dev.modelberth.deploy.Deployment;
import dev.modelberth.internal.Digests;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.Values;
import dev.modelberth.serving.Serving;
import java.util.Optional;
import java.util.stream.Stream;

/** Names a stage's deployment, so that a redeploy never changes the one that serves users. */
record DeploymentNames(DeployStage stage) {
  /** A hash of all that is known of a deployment, but its name. */
  private static final StageKey<String> FINGERPRINT =
      StageKey.of("modelberth.deploy.fingerprint", String.class);

  /** Where the deployment's fingerprint is recorded. */
  StageKey<String> fingerprintKey() {
    return StageKeys.beside(stage.produces(), FINGERPRINT);
  }

  /** The name of a first deployment. */
  String usual(Values values) {
    return values.submissionId() + (stage.deployment().isEmpty() ? "" : "-" + stage.deployment());
  }

  /** A deployment that serves users is adopted if it would not change, and else is left alone. */
  String choose(Values values, String fingerprint, boolean mayAdopt) {
    Serving host = values.get(StageKeys.SERVING);
    Optional<Deployment> serving =
        stage.lifetime() == Lifetime.DEPLOYMENT
            ? host.inService(stage.deploymentKey())
            : Optional.empty();
    if (serving.isEmpty()) {
      return usual(values);
    }
    String old = serving.get().ref().name();
    if (mayAdopt && host.inService(fingerprintKey()).equals(Optional.of(fingerprint))) {
      return old;
    }
    return Stream.of("", "again")
        .map(salt -> usual(values) + "-" + Digests.sha256(fingerprint + salt).substring(0, 4))
        .filter(candidate -> !candidate.equals(old))
        .findFirst()
        .orElseThrow();
  }
}
