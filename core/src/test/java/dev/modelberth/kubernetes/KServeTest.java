package dev.modelberth.kubernetes;

import static dev.modelberth.kubernetes.Background.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.deploy.Deployment;
import dev.modelberth.deploy.DeploymentOutOfReachException;
import dev.modelberth.deploy.DeploymentRef;
import dev.modelberth.deploy.DeploymentRefusedException;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.cluster.Images;
import dev.modelberth.inference.CompletionRequest;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.inference.Input;
import dev.modelberth.kubernetes.internal.workload.OwnedObjects;
import dev.modelberth.store.ArtifactFormat;
import io.fabric8.kubernetes.api.model.Pod;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KServeTest extends KServeTestBase {
  @TempDir Path folder;

  /** KServe's own rules would make acme/vllm-rocm-cpu:1 and acme/server:1-gpu of two of these. */
  @ParameterizedTest
  @CsvSource({
    "amd.com/gpu, VLLM, acme/vllm-rocm:1",
    "amd.com/gpu, VLLM, registry.acme:5000/vllm-rocm",
    "amd.com/gpu, VLLM, acme/vllm-rocm:1@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
    "nvidia.com/gpu, HUGGING_FACE, acme/server:1"
  })
  void thePodRunsTheImageThatThePlacementNames(Gpu gpu, Engine engine, String image) {
    Placement placement = Placement.on(gpu, 1).engine(engine).image(image).build();
    DeploymentRequest forVllm =
        request.toBuilder().format(ArtifactFormat.COMPRESSED_TENSORS).build();

    test.apply(kserve().placement(placement).build().render(forVllm).toYaml().replace("---\n", ""));

    Background.eventually(() -> !test.admin().pods().list().getItems().isEmpty());
    Pod pod = test.admin().pods().list().getItems().get(0);
    assertThat(pod.getSpec().getContainers().get(0).getImage()).isEqualTo(image);
  }

  @Test
  void deploysStopsRedeploysAndTearsDown() throws InterruptedException {
    KServe kserve = kserve().build();
    DeploymentRef ref = kserve.locate(request);

    Deployment deployment = kserve.deploy(request, listener);
    assertThat(deployment)
        .isEqualTo(new Deployment(ref, deployment.endpoint(), "nvidia.com/gpu", 1));
    try (InferenceClient client = InferenceClient.create()) {
      CompletionRequest hello =
          CompletionRequest.builder(Input.text("Hi")).generation(request.generation()).build();
      assertThat(client.complete(deployment.endpoint(), hello).candidates()).hasSize(2);
    }
    assertThat(phases).last().asString().startsWith("CHECKING");
    assertThat(kserve.deploy(request, listener)).isEqualTo(deployment);
    assertThat(test.podsStarted()).isEqualTo(1);

    kserve.stop(ref);
    kserve.stop(ref);
    assertThat(test.admin().pods().list().getItems()).isEmpty();
    assertThat(kserve.isServing(ref)).isFalse();
    assertThat(kserve.list("acme", folder)).containsExactly(ref);

    kserve.deploy(request, listener);
    assertThat(kserve.isServing(DeploymentRef.parse(ref.toJson()))).isTrue();

    kserve.teardown(ref);
    assertThat(test.workloads()).isEmpty();
    kserve.teardown(ref);
    kserve.stop(ref);
    assertThat(kserve.isServing(ref)).isFalse();
  }

  @Test
  void servesAClassifier() throws InterruptedException {
    DeploymentRequest scorer =
        upload("scorer_v1", TinyModels.of(TinyModels.Family.BERT_CLASSIFIER).write(folder));
    KServe kserve = kserve().build();

    assertThat(kserve.isServing(kserve.deploy(scorer, listener).ref())).isTrue();
  }

  // https://github.com/kserve/kserve/issues/4626
  @Test
  void anUpdateIsNotReadyWhileOnlyTheOldPodServes() throws InterruptedException {
    KServeBuilder rolling =
        kserve().edit((m, r) -> m.set("/spec/predictor/deploymentStrategy/type", "RollingUpdate"));
    Deployment old = rolling.build().deploy(request, listener);
    Gate gate = new Gate(folder.resolve("go"));
    test.kserve().beforeDownloading("echo held; " + gate.await());

    Placement changed = ONE_GPU.toBuilder().env("VERSION", "2").build();
    Background<Deployment> update = start(rolling.placement(changed).build(), request);
    eventually(() -> log.contains("held"));

    assertThat(OwnedObjects.holds(test.inferenceService("pony-v1"), "Ready")).isTrue();
    assertThat(rolling.build().isServing(old.ref())).isTrue();
    assertThat(update.isDone()).isFalse();
    gate.open();
    assertThat(update.join().endpoint().url()).isNotEqualTo(old.endpoint().url());
    assertThat(phases).anyMatch(phase -> phase.startsWith("FETCHING fetching s3://"));
  }

  // https://github.com/kserve/kserve/issues/3776
  @Test
  void aSiblingThatSharesThePrefixIsNotFetched() throws InterruptedException {
    String id = request.artifact().orElseThrow().id();
    store.createIfAbsent(id + "-hf/sibling.bin", "not ours".getBytes(UTF_8));
    String withoutSlash = store.location(id);
    DeploymentRequest careless = request.toBuilder().plannedArtifact(withoutSlash, store).build();
    Gate gate = new Gate(folder.resolve("go"));
    test.kserve().afterDownloading("echo fetched; " + gate.await());

    Background<Deployment> deploy = start(kserve().build(), careless);
    eventually(() -> log.contains("fetched"));
    gate.open();
    deploy.join();

    assertThat(withoutSlash).doesNotEndWith("/");
    assertThat(log).anyMatch(line -> line.matches("cp .*model.gguf"));
    assertThat(log).noneMatch(line -> line.contains("sibling"));
  }

  @Test
  void waitsInTheQueueUntilAnotherModelFreesItsGpus() throws InterruptedException {
    KServe whole =
        kserve().placement(Placement.on(Gpu.NVIDIA, 2).image(Images.LLAMA_CPP).build()).build();
    Deployment hog = whole.deploy(named("hog_v1"), listener);

    Background<Deployment> next = start(kserve().build(), request);
    eventually(() -> phases.stream().anyMatch(phase -> phase.startsWith("QUEUED")));
    whole.stop(hog.ref());

    assertThat(next.join().gpuCount()).isEqualTo(1);
    assertThat(phases)
        .filteredOn(p -> p.startsWith("QUEUED"))
        .singleElement()
        .asString()
        .contains("Insufficient nvidia.com/gpu");
  }

  @Test
  void writesWhoseRepliesAreLostTakeEffectOnce() throws InterruptedException {
    try (FaultyNetwork network = new FaultyNetwork(test.kubeconfig())) {
      List.of("POST", "PUT", "DELETE").forEach(network::loseNextReply);
      KServe kserve = kserve(network.cluster()).build();

      DeploymentRef ref = kserve.deploy(request, listener).ref();
      kserve.stop(ref);
      kserve.teardown(ref);

      assertThat(network.allFaultsHappened()).isTrue();
      assertThat(test.podsStarted()).isEqualTo(1);
      assertThat(test.workloads()).isEmpty();
    }
  }

  @Test
  void aStrangersServiceOfTheSameNameIsNeverTouched() throws InterruptedException {
    test.apply(
        """
        apiVersion: serving.kserve.io/v1beta1
        kind: InferenceService
        metadata: {name: pony-v1}
        spec: {predictor: {model: {modelFormat: {name: sklearn}}}}
        """);
    eventually(() -> test.inferenceService("pony-v1").has("status"));
    JsonNode before = test.inferenceService("pony-v1");
    KServe kserve = kserve().build();

    assertThatThrownBy(() -> kserve.plan(request)).hasMessageContaining("not made by Modelberth");
    assertThatThrownBy(() -> kserve.deploy(request, listener))
        .isInstanceOf(DeploymentRefusedException.class);
    kserve.stop(kserve.locate(request));
    kserve.teardown(kserve.locate(request));

    assertThat(kserve.list("acme", folder)).isEmpty();
    assertThat(test.inferenceService("pony-v1")).isEqualTo(before);
  }

  @Test
  void aDeploymentOnAnotherClusterIsOutOfReachAndNotGone() {
    try (Cluster other = Cluster.builder().kubeconfig(test.kubeconfig()).name("eu").build()) {
      DeploymentRef elsewhere = kserve(other).build().locate(request);

      assertThatThrownBy(() -> kserve().build().teardown(elsewhere))
          .isInstanceOf(DeploymentOutOfReachException.class)
          .hasMessageContaining("cluster=eu");
    }
  }

  @Test
  void anInterruptedDeployLeavesTheServiceForTheNextToAdopt() throws InterruptedException {
    Gate gate = new Gate(folder.resolve("go"));
    test.kserve().beforeDownloading("echo held; " + gate.await());
    Background<Deployment> first = start(kserve().build(), request);
    eventually(() -> log.contains("held"));

    first.interrupt();
    assertThatThrownBy(first::join).hasCauseInstanceOf(InterruptedException.class);
    gate.open();
    kserve().build().deploy(request, listener);

    assertThat(test.podsStarted()).isEqualTo(1);
  }

  @Test
  void aJobAndADeploymentBothOutlastARestartOfTheApiServer() {
    Gate gate = new Gate(folder.resolve("go"));
    test.kserve().beforeDownloading("echo held; " + gate.await());
    List<String> lines = new CopyOnWriteArrayList<>();
    ContainerJob job = JobTestBase.shell("seq 50", gate.await(), "seq 51 100").build();
    Background<JobResult> run =
        new Background<>(
            () -> test.cluster().jobs("acme").run("job", job, (p, line) -> lines.add(line)));
    Background<Deployment> deploy = start(kserve().build(), request);
    eventually(() -> lines.contains("50") && log.contains("held"));

    test.controlPlane().restartApiServer(gate::open);

    run.join();
    assertThat(deploy.join().endpoint().model()).isEqualTo("pony-v1");
    assertThat(lines).isEqualTo(JobTestBase.numbers(1, 100));
    assertThat(test.podsStarted()).isEqualTo(2);
  }

  private static DeploymentRequest named(String name) {
    return DeploymentRequest.builder(name)
        .artifact(request.artifact().orElseThrow(), store)
        .generation(request.generation())
        .build();
  }
}
