package dev.modelberth;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ModelChat;
import dev.modelberth.deploy.DeploymentRef;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.fixtures.RealModel;
import dev.modelberth.format.Conversation;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.stress.StressResult;
import dev.modelberth.submission.Submission;
import dev.modelberth.upload.Uploader;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("integration")
class TwoRecipesTest {
  private static final StageKey<Artifact> WEIGHTS = Stages.ARTIFACT.withName("reference.weights");
  private static final StageKey<Endpoint> REFERENCE = Stages.ENDPOINT.withName("reference");
  private static final StageKey<StressResult> CHECK = Stages.STRESS.withName("reference.stress");
  private static final StageKey<String> ANSWERS = StageKey.of("answers", String.class);
  private static final Conversation QUESTION =
      Conversation.builder()
          .botName("Bot")
          .userName("You")
          .user("What is the capital of France?")
          .build();

  @TempDir Path home;

  @Test
  void aReferenceServesBesideTheCandidateAndEndsWithTheRun() throws InterruptedException {
    ArtifactStore store = ArtifactStore.folder(home.resolve("artifacts"));
    LlamaCpp llama = LlamaCpp.local();
    Pipeline pipeline =
        Pipeline.builder("compare")
            .upload(Recipe.q8(), store)
            .stage(
                Stages.upload(
                    "upload-reference", WEIGHTS, Recipe.named("bf16"), store, Uploader.inHost()))
            .deploy(llama)
            .stage(
                Stages.deploy("deploy-reference", WEIGHTS, REFERENCE, "ref", Lifetime.RUN, llama))
            .stress(check -> check.requests(2).warmUp(0))
            .stage(
                Stages.stress(
                    "stress-reference", REFERENCE, CHECK, check -> check.requests(1).warmUp(0)))
            .stage(
                Stage.named("ask-both")
                    .needs(Stages.ENDPOINT, REFERENCE)
                    .produces(ANSWERS)
                    .run(TwoRecipesTest::askBoth))
            .build();
    Submission submission =
        Submission.of(RealModel.folder().toString())
            .generation(g -> g.maxInputTokens(64).maxOutputTokens(12).temperature(0))
            .build();

    try (Modelberth berth =
        Modelberth.builder()
            .home(home)
            .chats(chat -> chat.deadline(Duration.ofMinutes(2)))
            .open()) {
      RunResult result = berth.submit(submission, pipeline).await();

      assertThat(result.status()).as(result.toString()).isEqualTo(RunStatus.SUCCEEDED);
      assertThat(result.get(ANSWERS)).matches("(?s).*Paris.*[|].*Paris.*");
      assertThat(result.get(WEIGHTS).size()).isGreaterThan(result.get(Stages.ARTIFACT).size());
      assertThat(result.get(Stages.STRESS).requests()).isEqualTo(2);
      assertThat(result.get(CHECK).requests()).isEqualTo(1);
      DeploymentRef reference = result.get(Stages.beside(REFERENCE, Stages.DEPLOYMENT)).ref();
      assertThat(reference.name()).isEqualTo(result.submissionId() + "-ref");
      assertThat(llama.isServing(reference)).isFalse();
      assertThat(berth.chat(result.submissionId()).reply(QUESTION).text()).contains("Paris");
    }
  }

  private static String askBoth(StageContext context) {
    Chat candidate = context.get(Stages.CHAT);
    try (ModelChat reference = context.get(Stages.SERVING).openChat(context.get(REFERENCE))) {
      return reference.reply(QUESTION).text() + "|" + candidate.reply(QUESTION).text();
    }
  }
}
