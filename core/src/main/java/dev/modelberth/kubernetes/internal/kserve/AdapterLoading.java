package dev.modelberth.kubernetes.internal.kserve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.deploy.DeploymentRefusedException;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.deploy.SharedBase;
import dev.modelberth.kubernetes.internal.workload.PodResources;
import dev.modelberth.store.s3.S3Location;
import dev.modelberth.store.s3.S3Store;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Makes a vLLM container fetch each adapter from the store at its first request. So every replica
 * has every adapter, also after a restart or a scale-up, and the manifest never changes.
 *
 * @param storeEndpoint the store's address as pods see it, where that is not the host's
 */
record AdapterLoading(@Nullable String storageSecret, @Nullable URI storeEndpoint) {
  void writeTo(ObjectNode container, DeploymentRequest request, SharedBase shared) {
    if (!(request.store().orElse(null) instanceof S3Store s3)) {
      throw new DeploymentRefusedException("KServe's pods fetch adapters from an S3 store alone.");
    }
    S3Location store =
        storeEndpoint == null ? s3.s3Location() : s3.s3Location().withEndpoint(storeEndpoint);
    container.remove("command");
    PodResources.addWords(container, "command", List.of("python3", "-c", script()));
    PodResources.addWords(
        container,
        "args",
        List.of(
            "--enable-lora",
            // One more for the adapter of zeros that stands for the base.
            "--max-loras=" + (shared.capacity() + 1),
            "--max-lora-rank=" + shared.maxRank(),
            // A check's requests have a lower priority than users'.
            "--scheduling-policy=priority"));
    PodResources.addEnv(container, "VLLM_ALLOW_RUNTIME_LORA_UPDATING", "True");
    PodResources.addEnv(container, "MODELBERTH_ADAPTERS", store.toJson());
    if (storageSecret != null) {
      container
          .withArrayProperty("envFrom")
          .addObject()
          .putObject("secretRef")
          .put("name", storageSecret);
    }
  }

  private static String script() {
    try (InputStream in =
        requireNonNull(AdapterLoading.class.getResourceAsStream("serve_adapters.py"))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
