package dev.modelberth.kubernetes;

import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.inference.Credentials;
import dev.modelberth.kubernetes.internal.kserve.ServiceAddress;
import dev.modelberth.kubernetes.internal.kserve.ServiceTemplate;
import dev.modelberth.source.ModelInfo;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** What a {@link KServeBuilder} collected. */
record KServeOptions(
    Cluster cluster,
    Function<Optional<ModelInfo>, Placement> placement,
    ServiceTemplate template,
    BiConsumer<Manifest, DeploymentRequest> hook,
    ServiceAddress route,
    Credentials credentials,
    Duration deadline,
    Duration queueDeadline) {}
