package dev.modelberth.deploy;

import dev.modelberth.inference.Endpoint;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.store.ArtifactFormat;
import dev.modelberth.store.ArtifactStore;
import java.util.List;
import java.util.Optional;

/**
 * A deployer whose servers can apply adapters beside one base. Such a server is deployed like any
 * other, from a request with a {@link DeploymentRequest#sharedBase}.
 */
public interface SharingDeployer extends Deployer {
  /** Why a server of this model, from weights in that format and store, can't take adapters. */
  Optional<String> whyNotShared(ModelInfo model, ArtifactFormat format, ArtifactStore store);

  /**
   * Whether every replica answers for any adapter in the store. If not, a server has just the
   * {@link DeploymentRequest#adapters} that it was started with, and each new adapter gets a new
   * server.
   */
  boolean loadsWhileServing();

  /**
   * Where an adapter answers. Sends nothing.
   *
   * @param started the ids of the adapters in the server's request, in order
   * @param adapter the id of the adapter's artifact
   */
  Endpoint adapterEndpoint(Endpoint server, List<String> started, String adapter);

  /** Where the base answers with no adapter, to compare one with. Sends nothing. */
  default Endpoint baseEndpoint(Endpoint server) {
    return server;
  }

  /** Frees what a server holds of an adapter that nobody uses. It may fail in silence. */
  default void unload(Endpoint server, String adapter) {}
}
