package dev.modelberth.kubernetes;

import static dev.modelberth.store.ArtifactFormat.COMPRESSED_TENSORS;
import static dev.modelberth.store.ArtifactFormat.GGUF;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.modelberth.deploy.DeploymentPlan;
import dev.modelberth.deploy.DeploymentRefusedException;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.deploy.SharedBase;
import dev.modelberth.deploy.WeightNeeds;
import dev.modelberth.fixtures.Checkout;
import dev.modelberth.fixtures.cluster.TestCluster;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.store.ArtifactFormat;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.s3.S3Location;
import dev.modelberth.store.s3.S3Store;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestInstance.Lifecycle;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;

@TestInstance(Lifecycle.PER_CLASS)
@Tag("integration")
class KServePlanTest {
  /** Mistral-Nemo's published shape. */
  private static final ModelInfo NEMO =
      new ModelInfo(
          "MistralForCausalLM",
          12_247_782_400L,
          12_247_782_400L,
          131_072,
          40,
          5120,
          32,
          8,
          128,
          false);

  private static final ArtifactStore UNREAD = ArtifactStore.folder(Path.of("unread"));
  private static final DeploymentRequest REQUEST = request("acme-nemo_v4").build();
  private static final Placement TWO_GPUS = Placement.on(Gpu.NVIDIA, 2).build();

  @AutoClose final TestCluster test = new TestCluster();

  @Test
  void rendersVllmFromTheSubmissionAndThePlacementAndCreatesNothing() throws IOException {
    Placement placement =
        TWO_GPUS.toBuilder().nodeSelector("pool", "l4").arguments("--seed=1").build();

    DeploymentPlan plan = kserve(placement).storageSecret("store").build().plan(REQUEST);

    JsonNode service = new YAMLMapper().readTree(plan.manifests().get(0));
    assertThat(service.at("/spec/predictor/model"))
        .isEqualTo(
            new YAMLMapper()
                .readTree(
                    """
                    modelFormat: {name: vLLM}
                    runtime: kserve-vllmserver
                    command: [python3, -m, vllm.entrypoints.openai.api_server]
                    storageUri: s3://models/w4a16-abc/
                    args: [--max-model-len=2128, --tensor-parallel-size=2, --seed=1]
                    resources:
                      requests: {cpu: "6", memory: 24Gi, nvidia.com/gpu: "2"}
                      limits: {cpu: "6", memory: 24Gi, nvidia.com/gpu: "2"}
                    """));
    assertThat(service.at("/metadata/name").asText()).isEqualTo("acme-nemo-v4");
    assertThat(service.at("/spec/predictor/nodeSelector/pool").asText()).isEqualTo("l4");
    assertThat(plan.manifests().get(0))
        .contains("serving.kserve.io/deploymentMode: \"Standard\"")
        .contains("serving.kserve.io/storageSecretName: \"store\"");
    assertThat(test.workloads()).isEmpty();
  }

  @Test
  void aSharedBaseFetchesItsAdaptersFromWhereThePodsSeeTheStore() throws IOException {
    S3Location location =
        new S3Location(
            "s3://models/", Optional.of(URI.create("http://127.0.0.1:1")), "us-east-1", true, true);
    AwsCredentialsProvider keys =
        StaticCredentialsProvider.create(AwsBasicCredentials.create("a", "b"));
    try (S3Store store = S3Store.builder(location).credentials(keys).build()) {
      DeploymentRequest request =
          request("base-0")
              .plannedArtifact("s3://models/w4a16-abc", store)
              .sharedBase(SharedBase.defaults(), List.of())
              .build();
      KServe kserve =
          kserve(TWO_GPUS)
              .storageSecret("store")
              .storeEndpoint(URI.create("http://minio.storage:9000"))
              .build();

      JsonNode model =
          new YAMLMapper()
              .readTree(kserve.plan(request).manifests().get(0))
              .at("/spec/predictor/model");

      assertThat(model.get("args").toString())
          .contains("--enable-lora", "--max-loras=33", "--max-lora-rank=64");
      assertThat(model.at("/command/2").asText()).contains("register_resolver");
      assertThat(model.get("env").toString())
          .contains("minio.storage:9000")
          .doesNotContain("127.0.0.1");
      assertThat(model.at("/envFrom/0/secretRef/name").asText()).isEqualTo("store");
      assertThat(kserve.whyNotShared(NEMO, COMPRESSED_TENSORS, store)).isEmpty();
      assertThat(kserve.whyNotShared(NEMO, ArtifactFormat.GGUF, store)).isPresent();
    }
  }

  @Test
  void kservesOwnCrdAcceptsEveryEngine() throws IOException {
    ObjectNode crd;
    Path file = Checkout.shared("kserve/serving.kserve.io_inferenceservices.yaml.gz");
    try (InputStream in = new GZIPInputStream(Files.newInputStream(file))) {
      crd = (ObjectNode) new YAMLMapper().readTree(in);
    }
    // Under another group, so that it can stand beside the small CRD that the other tests use.
    crd.withObject("/metadata").put("name", "inferenceservices.real.kserve.test");
    crd.withObject("/spec").put("group", "real.kserve.test");
    KubernetesClient admin = test.admin();
    admin.raw("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", "POST", crd);
    String services =
        "/apis/real.kserve.test/v1beta1/namespaces/" + test.namespace() + "/inferenceservices";
    Background.eventually(() -> admin.raw(services) != null);
    String strictly = services + "?dryRun=All&fieldValidation=Strict";

    for (Engine engine : Engine.values()) {
      Placement placement =
          Placement.on(Gpu.AMD, 4)
              .engine(engine)
              .image("acme/rocm:1")
              .env("A", "b")
              .nodeSelector("pool", "mi300")
              .build();
      KServe kserve =
          kserve(placement).storageSecret("s").serviceAccount("a").imagePullSecret("p").build();
      ObjectNode service =
          kserve
              .render(
                  request("pony")
                      .format(engine == Engine.LLAMA_CPP ? GGUF : COMPRESSED_TENSORS)
                      .build())
              .tree();
      service.put("apiVersion", "real.kserve.test/v1beta1");

      assertThat(admin.raw(strictly, "POST", service)).contains("acme/rocm:1");

      service.withObject("/spec/predictor/model").put("storageURL", "s3://misspelt");
      assertThatThrownBy(() -> admin.raw(strictly, "POST", service))
          .hasMessageContaining("storageURL");
    }
  }

  @Test
  void aVariantIsSkippedWhereTheClusterLacksItsHardware() {
    KServe amd = kserve(Placement.on(Gpu.AMD, 1).image("acme/rocm").build()).build();

    assertThat(amd.plan(REQUEST).skipReason()).contains("the cluster has no node with amd.com/gpu");
    assertThat(amd.needs(NEMO)).isEmpty();
    assertThat(skipReason(Placement.on(Gpu.NVIDIA, 8).build()))
        .contains("the cluster has no node with 8 nvidia.com/gpu; the largest has 2");
    assertThat(skipReason(TWO_GPUS.toBuilder().nodeSelector("pool", "h100").build()))
        .contains("the cluster has no node labelled {pool=h100} with nvidia.com/gpu");
    assertThat(skipReason(TWO_GPUS.toBuilder().maxParameters(8_000_000_000L).build()).orElseThrow())
        .endsWith("up to 8,000,000,000 parameters, and the model has 12,247,782,400");
    assertThat(skipReason(Placement.on(Gpu.NVIDIA, 8).scalesFromZero(true).build())).isEmpty();
  }

  @Test
  void aRulePicksTheGpusAndTheRecipeForEachModel() {
    KServe kserve =
        KServe.builder(test.cluster())
            .placement(
                model ->
                    Placement.on(Gpu.NVIDIA, model.parameters() > 10e9 ? 2 : 1)
                        .recipe(Recipe.fp8())
                        .build())
            .build();

    assertThat(kserve.needs(NEMO)).contains(new WeightNeeds(2, Optional.of(Recipe.fp8())));
    assertThat(kserve.plan(REQUEST).notes()).first().asString().endsWith("on 2 nvidia.com/gpu");
  }

  @Test
  void gpusBeyondTheTensorParallelSizeFormAPipeline() {
    Manifest manifest =
        kserve(Placement.on(Gpu.NVIDIA, 8).tensorParallel(4).build()).build().render(REQUEST);

    assertThat(manifest.get("/spec/predictor/model/args").orElseThrow())
        .contains("--tensor-parallel-size=4", "--pipeline-parallel-size=2");
  }

  @Test
  void aHookEditsTheManifestButCannotDisownIt() {
    KServe kserve =
        kserve(TWO_GPUS)
            .edit(
                (manifest, request) ->
                    manifest.set("/spec/predictor/priorityClassName", request.owner()))
            .edit((manifest, request) -> manifest.merge("metadata: {labels: null}"))
            .build();

    assertThat(kserve.plan(REQUEST).manifests().get(0))
        .contains("priorityClassName: \"acme\"", "app.kubernetes.io/managed-by");
    refusedEdit("metadata: {name: other}").hasMessageContaining("A hook changed");
  }

  @Test
  void anEditThatCouldNeverWorkIsRefusedByName() {
    refusedEdit("spec: {predictor: {minReplica: 1}}")
        .hasMessageContaining("unknown field \"spec.predictor.minReplica\"");
    refusedEdit("spec: {predictor: {minReplicas: -1}}").hasMessageContaining("minReplicas");
    refusedEdit("spec: {predictor: {model: null}}").hasMessageContaining("needs a model");
    refusedEdit("metadata: {annotations: {serving.kserve.io/deploymentMode: Knative}}")
        .hasMessageContaining("Standard");
  }

  // https://github.com/kserve/kserve/issues/4807
  @Test
  void aNameTooLongForItsNamespaceIsRefusedWithTheLengthAllowed() {
    try (Cluster cluster =
        Cluster.builder().kubeconfig(test.kubeconfig()).namespace("n".repeat(45)).build()) {
      KServe kserve = KServe.builder(cluster).build();

      assertThat(kserve.render(request("seven-7").build()).name()).hasSize(7);
      assertThatThrownBy(() -> kserve.render(request("eight-88").build()))
          .hasMessageContainingAll("has 8 characters", "KServe allows 7");
    }
    refused(TWO_GPUS, request("a".repeat(49))).hasMessageContaining("has 49 characters");
  }

  @Test
  void whatTheEngineCouldNeverServeIsRefused() {
    Placement.Builder anywhere = Placement.on(Gpu.AMD, 1).scalesFromZero(true);

    refused(anywhere.build(), request("a")).hasMessageContaining("ROCm");
    refused(TWO_GPUS, request("a").format(GGUF)).hasMessageContaining("llama-server");
    refused(anywhere.engine(Engine.VLLM).build(), request("a").format(GGUF))
        .hasMessageContaining("w4a16");
    refused(Placement.on(Gpu.NVIDIA, 3).scalesFromZero(true).build(), request("a"))
        .hasMessageContaining(
            "32 attention heads and 8 key-value heads of MistralForCausalLM over 3");
    refused(TWO_GPUS.toBuilder().contextLength(2048).build(), request("a"))
        .hasMessageContaining("2048 tokens, too small for 2048 in and 80 out");
    refused(TWO_GPUS, request("a").plannedArtifact("/home/me/artifacts/a", UNREAD))
        .hasMessageContaining("Upload to an S3 store");
  }

  private static DeploymentRequest.Builder request(String name) {
    return DeploymentRequest.builder(name)
        .owner("acme")
        .model(NEMO)
        .format(COMPRESSED_TENSORS)
        .plannedArtifact("s3://models/w4a16-abc", UNREAD)
        .generation(GenerationParams.builder().maxInputTokens(2048).maxOutputTokens(80).build());
  }

  private KServeBuilder kserve(Placement placement) {
    return KServe.builder(test.cluster()).placement(placement);
  }

  private Optional<String> skipReason(Placement placement) {
    return kserve(placement).build().plan(REQUEST).skipReason();
  }

  private AbstractThrowableAssert<?, ?> refused(
      Placement placement, DeploymentRequest.Builder request) {
    return assertThatThrownBy(() -> kserve(placement).build().plan(request.build()))
        .isInstanceOf(DeploymentRefusedException.class);
  }

  private AbstractThrowableAssert<?, ?> refusedEdit(String patch) {
    KServe kserve = kserve(TWO_GPUS).edit((manifest, request) -> manifest.merge(patch)).build();
    return assertThatThrownBy(() -> kserve.plan(REQUEST))
        .isInstanceOf(DeploymentRefusedException.class);
  }
}
