package dev.modelberth.kubernetes.internal.kserve;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.kubernetes.Engine;
import dev.modelberth.kubernetes.internal.workload.OwnedObjects;
import java.net.URI;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How this host reaches InferenceServices. */
public record ServiceAddress(
    boolean inCluster, @Nullable URI gateway, @Nullable String credential) {
  /** Empty until KServe has given the service an address. */
  public Optional<Endpoint> endpoint(JsonNode service) {
    String url =
        service.at(inCluster && gateway == null ? "/status/address/url" : "/status/url").asText();
    if (url.isEmpty()) {
      return Optional.empty();
    }
    Engine engine = Engine.valueOf(OwnedObjects.annotation(service, ServiceTemplate.ENGINE));
    Endpoint.Builder endpoint =
        Endpoint.builder(
                gateway == null ? url : gateway.toString(), service.at("/metadata/name").asText())
            .dialect(engine == Engine.LLAMA_CPP ? Dialect.LLAMA_CPP : Dialect.VLLM)
            .pathPrefix(engine == Engine.HUGGING_FACE ? "/openai" : "");
    if (gateway != null) {
      endpoint.header("Host", URI.create(url).getAuthority());
    }
    if (credential != null) {
      endpoint.credential(credential);
    }
    return Optional.of(endpoint.build());
  }
}
