package dev.modelberth.internal.stages;

import dev.modelberth.chat.ModelChat;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.Prompt;
import dev.modelberth.inference.CompletionRequest;
import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.Values;
import dev.modelberth.stress.Progress;
import dev.modelberth.stress.StressCheck;
import dev.modelberth.submission.Submission;
import java.util.List;
import java.util.OptionalInt;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The load that users will put on a submission: full prompts that share no long prefix. */
final class UserLoad {
  private static final int MAX_WARM_UP_REQUESTS = 15;
  private static final int WORDS_PER_SENTENCE = 7;
  private static final List<List<String>> SLOTS =
      Stream.of(
              "I We You They Friends People Neighbours Children Sailors Teachers Travellers Cooks",
              "often never always sometimes rarely once still quietly really usually gladly soon",
              "found painted wanted carried watched followed visited opened missed built sold lost",
              "the a that this our your every another some their one my",
              "old green quiet strange small bright famous broken warm distant wooden secret",
              "garden boat letter house market story river piano window road castle kitchen",
              "today. yesterday. again. together. outside. there. tonight. early. alone. first.")
          .map(words -> List.of(words.split(" ", -1)))
          .toList();

  private UserLoad() {}

  /** A check that sends what the chat would, for the host to adjust. */
  static StressCheck.Builder check(Values values, ModelChat chat) {
    CompletionRequest sample = chat.request(conversation(0, 0));
    int budget = sample.generation().maxInputTokens();
    // A new seed each time: a server that has seen a prompt answers it from its cache.
    long seed = ThreadLocalRandom.current().nextLong();

    return withoutChat(values)
        .generation(sample.generation())
        .stopTokenIds(sample.stopTokenIds())
        .logProbabilities(sample.logProbabilities())
        .inputs(index -> chat.request(conversation(budget, seed + index)).input());
  }

  /** How many others share the base of the deployment at that endpoint, if it is shared. */
  static OptionalInt neighbours(Values values, StageKey<Endpoint> endpoint) {
    return values
        .find(StageKeys.beside(endpoint, StageKeys.DEPLOYMENT))
        .map(values.get(StageKeys.SERVING)::neighbours)
        .orElse(OptionalInt.empty());
  }

  /**
   * A shared vLLM takes users' requests before a check's. A shared llama-server has no users yet.
   */
  static Endpoint yielding(Endpoint target, OptionalInt neighbours) {
    return neighbours.isPresent() && target.dialect() == Dialect.VLLM
        ? target.toBuilder().field("priority", "1").build()
        : target;
  }

  /** What a plan can know of the check, before there is an endpoint to chat with. */
  static StressCheck.Builder withoutChat(Values values) {
    return StressCheck.builder()
        .generation(values.get(StageKeys.SUBMISSION).generation())
        .credentials(values.get(StageKeys.SERVING).credentials())
        .warmUpUntilSettled(MAX_WARM_UP_REQUESTS);
  }

  /** A seeded chat that is longer than a budget of that many tokens. */
  private static Conversation conversation(int budget, long seed) {
    SplittableRandom random = new SplittableRandom(seed);

    Conversation.Builder chat =
        Conversation.builder()
            .botName("Robin")
            .userName("You")
            .memory(sentence(random))
            .prompt(sentence(random));
    for (int words = 0; words <= budget; words += 2 * WORDS_PER_SENTENCE) {
      chat.bot(sentence(random)).user(sentence(random));
    }
    return chat.build();
  }

  private static String sentence(SplittableRandom random) {
    return SLOTS.stream()
        .map(words -> words.get(random.nextInt(words.size())))
        .collect(Collectors.joining(" "));
  }

  /**
   * Refuses now what would fail every request later, such as a budget too small for the templates.
   * Skips the stage for a model that takes no such load.
   */
  static void rehearse(PlanContext context) {
    if (UploadStage.plansClassifier(context)) {
      throw context.skip("a classifier writes no replies");
    }
    Submission submission = context.get(StageKeys.SUBMISSION);
    int budget = submission.generation().maxInputTokens();
    Prompt unused =
        submission
            .formatter()
            .format(conversation(budget, 0), context.get(StageKeys.TOKENIZER), budget);
  }

  /** Passes a check's progress on to the run's listeners. */
  static Consumer<Progress> relay(StageContext context) {
    return progress -> {
      String prefix = progress.phase().equals("warm-up") ? "warm-up " : "";
      context.progress(progress.done(), progress.total(), prefix + progress.unit());
    };
  }
}
