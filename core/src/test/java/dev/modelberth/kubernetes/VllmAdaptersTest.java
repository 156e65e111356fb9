package dev.modelberth.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.modelberth.MaintenanceReport.Kind;
import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.Stages;
import dev.modelberth.deploy.SharedBase;
import dev.modelberth.fixtures.TinyAdapters;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyWeights;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.inference.ServedModel;
import dev.modelberth.inference.TokenChance;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.submission.Submission;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** A shared base on the real vLLM. Its servers have random names, so nothing of it is replayed. */
@EnabledIfSystemProperty(
    named = "vllm.real",
    matches = "true",
    disabledReason = "scripts/conformance kserve runs it")
@Tag("integration")
@Timeout(900)
class VllmAdaptersTest {

  @TempDir Path folder;

  @Test
  void everyPodFetchesTheAdaptersThatItIsAskedForAndKeepsFew() throws Exception {
    try (VllmCluster cluster = new VllmCluster(folder, false)) {
      Modelberth berth = cluster.berth;
      cluster.hub.serve("acme/base", TinyModels.llama(folder.resolve("base")));
      KServe kserve = KServe.builder(cluster.test.cluster()).storageSecret("store").build();
      Pipeline pipeline =
          Pipeline.builder("shared")
              .upload(Recipe.w4a16(), cluster.store)
              .deploy(kserve)
              .sharedBase(SharedBase.defaults().withCapacity(2).withMaxRank(8))
              .stress(check -> check.requests(2).warmUp(0))
              .build();
      String kept = attach(cluster, pipeline, 12);
      List<TokenChance> answer = likeliest(berth, kept);

      // The fifth adapter pushes the first one's files out.
      for (int alpha = 13; alpha <= 16; alpha++) {
        String neighbour = attach(cluster, pipeline, alpha);
        assertThat(likeliest(berth, neighbour)).isNotEqualTo(answer);
        berth.submissions().teardown(neighbour, "test");
      }
      assertThat(servedBeside(berth, kept)).isEmpty();
      assertThat(likeliest(berth, kept)).isEqualTo(answer);
      assertThat(servedBeside(berth, kept)).hasSize(1);
      assertThat(cluster.test.podsStarted()).isOne();

      // Every slot has been used by now, and none of those adapters may pass for the base.
      assertThat(submit(cluster, pipeline, "untrained", untrained()).cause())
          .contains("answers as its base does");

      // Nobody tells the new pod of any adapter. On this stand-in it has a new address too.
      cluster.test.admin().pods().inNamespace(cluster.test.namespace()).delete();
      await().until(() -> cluster.test.podsStarted() == 2);
      assertThat(berth.maintain().actions(Kind.RESTARTED)).hasSize(1);
      berth.submissions().runs(kept).forEach(Run::await);
      assertThat(likeliest(berth, kept)).isEqualTo(answer);
    }
  }

  private static TinyAdapters untrained() {
    return TinyAdapters.llama()
        .editWeights(
            weights ->
                weights.replaceAll(
                    (name, weight) ->
                        name.contains("lora_B") ? new TinyWeights.Weight(weight.shape()) : weight));
  }

  private String attach(VllmCluster cluster, Pipeline pipeline, int alpha) {
    RunResult result =
        submit(
            cluster,
            pipeline,
            "adapter" + alpha,
            TinyAdapters.llama().with("'lora_alpha': " + alpha));
    assertThat(result.succeeded()).as(result.cause()).isTrue();
    return result.submissionId();
  }

  private RunResult submit(
      VllmCluster cluster, Pipeline pipeline, String repository, TinyAdapters adapter) {
    String name = "acme/" + repository;
    cluster.hub.serve(name, adapter.write(folder.resolve(name), "acme/base"));
    Submission submission =
        Submission.of(name)
            .generation(
                it -> it.temperature(0).maxInputTokens(200).maxOutputTokens(8).stopWords(List.of()))
            .build();
    return cluster.berth.submit(submission, pipeline).await();
  }

  private static List<TokenChance> likeliest(Modelberth berth, String id) {
    try (InferenceClient client = InferenceClient.create()) {
      Endpoint endpoint = berth.submissions().result(id, Stages.ENDPOINT).orElseThrow();
      return client.nextTokens(endpoint, new int[] {72, 101, 108}, 10, VllmCluster.PATIENCE);
    }
  }

  /** The adapters that the server now holds. */
  private static List<ServedModel> servedBeside(Modelberth berth, String id) {
    try (InferenceClient client = InferenceClient.create()) {
      Endpoint endpoint = berth.submissions().result(id, Stages.ENDPOINT).orElseThrow();
      return client.models(endpoint, VllmCluster.PATIENCE).stream()
          .filter(model -> model.name().startsWith("lora-") && !model.name().equals("lora-0"))
          .toList();
    }
  }
}
