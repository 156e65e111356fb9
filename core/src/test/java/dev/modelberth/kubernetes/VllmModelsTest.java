package dev.modelberth.kubernetes;

import static dev.modelberth.score.ClassifierScorer.TOXIC_BERT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.fixtures.Checkout;
import dev.modelberth.fixtures.GoldenScores;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.fixtures.vllm.Recording;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.score.Candidate;
import dev.modelberth.score.Classifier;
import dev.modelberth.score.ClassifierReward;
import dev.modelberth.submission.Submission;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Classifiers on vLLM, and a model that it can't load. See {@link VllmCluster}. */
@Tag("integration")
@Timeout(900)
class VllmModelsTest {
  @TempDir Path folder;
  @AutoClose VllmCluster cluster;

  @BeforeEach
  void start() {
    cluster = new VllmCluster(folder, false);
  }

  @Test
  void toxicBertIsWithinAHundredthOfTransformersOnEveryLabel() {
    JsonNode golden = GoldenScores.of(TOXIC_BERT);

    try (Classifier classifier = classifier(TOXIC_BERT, Checkout.model(TOXIC_BERT))) {
      assertThat(classifier.classify(golden.findValuesAsText("text")))
          .hasSize(12)
          .zipSatisfy(
              golden.findValues("probabilities"),
              (ours, theirs) ->
                  assertThat(ours.probabilities())
                      .hasSize(6)
                      .allSatisfy(
                          (label, chance) ->
                              assertThat(chance)
                                  .isCloseTo(theirs.get(label).asDouble(), within(0.01))));
    }
  }

  /** This one pads with the token that ends a turn, which transformers skips and vLLM would not. */
  @Test
  void aRewardModelGivesTheLogitsOfTransformers() {
    JsonNode golden = GoldenScores.of(Family.QWEN3_REWARD.name());
    PromptFormatter format =
        PromptFormatter.builder()
            .userTemplate("<|im_start|>user\n{message}<|im_end|>")
            .botTemplate("<|im_start|>assistant\n{message}<|im_end|>")
            .build();
    Conversation asked = Conversation.builder().user(golden.at("/0/question").asText()).build();
    List<Candidate> answers =
        golden.findValuesAsText("answer").stream().map(Candidate::of).toList();

    try (Classifier classifier =
        classifier("acme/reward", GoldenScores.rewardModel(Family.QWEN3_REWARD, folder))) {
      assertThat(ClassifierReward.of(classifier, format, 256).score(asked, answers))
          .hasSize(4)
          .zipSatisfy(
              golden.findValues("logit"),
              (ours, theirs) -> assertThat(ours).isCloseTo(theirs.asDouble(), within(0.05)));
    }
  }

  /** The CPU build has no kernel for 8-bit weights. */
  @Test
  void aModelThatCannotStartIsReportedWithTheRootCause() throws Exception {
    RunResult result =
        release("acme/broken", TinyModels.llama(folder.resolve("llama")), Recipe.w8a16());
    if (Recording.isBeingMade()) {
      Recording.saveLog("acme-broken-v1", cluster.test.logs().linesOf("kserve-container"));
    }

    assertThat(result.status()).isEqualTo(RunStatus.FAILED);
    String summary = result.cause().lines().findFirst().orElseThrow();
    assertThat(summary)
        .contains(
            "exited with code 1. Root cause: ValueError: Failed to find a kernel",
            "not supported by CPUWNA16");
    assertThat(result.cause().substring(summary.length()))
        .as("the log's last lines")
        .contains("See root cause above")
        .doesNotContain("find a kernel");
    assertThat(cluster.test.workloads()).isEmpty();
  }

  private Classifier classifier(String repository, Path model) {
    RunResult result = release(repository, model, Recipe.asIs());
    assertThat(result.status()).as(result.cause()).isEqualTo(RunStatus.SUCCEEDED);
    return cluster.berth.classifier(result.submissionId());
  }

  private RunResult release(String repository, Path model, Recipe recipe) {
    cluster.hub.serve(repository, model);
    Submission submission =
        Submission.of(repository).generation(g -> g.maxInputTokens(256)).build();
    return cluster.berth.submit(submission, cluster.pipeline(recipe).build()).await();
  }
}
