package dev.modelberth.examples;

import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.chat.Chat;
import dev.modelberth.chat.Reply;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.Turn;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.score.RewardModel;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.submission.Submission;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;

/**
 * Deploys one model in two moods, blends them and chats. Halfway through, a member is taken out of
 * service, and the blend goes on with the other.
 *
 * <p>Arguments, both optional: the model's repository or folder, and the home folder.
 */
public final class ChatWithBlend {
  private ChatWithBlend() {}

  public static void main(String[] args) {
    String model = args.length > 0 ? args[0] : "HuggingFaceTB/SmolLM2-135M-Instruct";
    Path home = Path.of(args.length > 1 ? args[1] : ".modelberth");
    Pipeline serve =
        Pipeline.builder("serve")
            .upload(Recipe.q8(), ArtifactStore.folder(home.resolve("artifacts")))
            .deploy(LlamaCpp.local())
            .build();
    RewardModel prefersQuestions =
        (conversation, candidates) ->
            candidates.stream().map(each -> each.text().contains("?") ? 1.0 : 0.0).toList();

    try (Modelberth berth =
        Modelberth.builder()
            .home(home)
            .rewardModel("curious", prefersQuestions)
            .chats(chat -> chat.deadline(Duration.ofMinutes(1))) // A CPU is slow.
            .blends(blend -> blend.deadline(Duration.ofMinutes(2)))
            .open()) {
      Submission calm =
          Submission.of(model)
              .generation(g -> g.temperature(0.3).maxInputTokens(256).maxOutputTokens(16))
              .build();
      Submission curious =
          calm.toBuilder()
              .generation(g -> g.temperature(1).bestOf(4))
              .rewardModel("curious")
              .build();
      String calmId = deployed(berth.submit(calm, serve).await());
      String curiousId = deployed(berth.submit(curious, serve).await());

      Map<String, Double> weights = Map.of(calmId, 1.0, curiousId, 3.0);
      Chat blend = berth.chat(berth.submitBlend(Submission.blend("moods", weights).build()));

      Conversation conversation =
          Conversation.builder().botName("Pip").memory("A robot who runs a bakery.").build();
      conversation = say(blend, conversation, "Good morning! What is fresh today?");
      conversation = say(blend, conversation, "I need a cake for my sister.");
      berth.submissions().deactivate(curiousId, "to show that the blend goes on");
      say(blend, conversation, "She likes lemon.");
    }
  }

  private static String deployed(RunResult result) {
    if (!result.succeeded()) {
      throw new IllegalStateException(result.cause());
    }
    return result.submissionId();
  }

  private static Conversation say(Chat chat, Conversation conversation, String message) {
    Conversation asked = conversation.with(Turn.user(message));
    Reply reply = chat.reply(asked);
    System.out.printf(
        "You: %s%nPip: %s%n     (%s, best of %d)%n",
        message, reply.text(), reply.model(), reply.candidates().size());
    return asked.with(Turn.bot(reply.text()));
  }
}
