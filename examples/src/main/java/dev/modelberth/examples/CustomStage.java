package dev.modelberth.examples;

import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.Stages;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.format.Conversation;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.stress.Verdict;
import dev.modelberth.submission.Submission;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * Adds a stage of the host's own to a release: a quiz, with a scratch file that is removed however
 * the run ends, and a gate on the score.
 *
 * <p>Arguments, both optional: the score that passes, and the model's repository or folder.
 */
public final class CustomStage {
  static final StageKey<Double> SCORE = StageKey.of("acme.quiz", Double.class);

  private static final String WORKSHEET = "acme.worksheet";
  private static final List<Map.Entry<String, String>> CAPITALS =
      List.of(
          Map.entry("France", "Paris"), Map.entry("Japan", "Tokyo"), Map.entry("Italy", "Rome"));

  private CustomStage() {}

  static Stage<Double> quiz() {
    return Stage.named("quiz")
        .needs(Stages.ENDPOINT)
        .produces(SCORE)
        .reclaimer(WORKSHEET, worksheet -> Files.deleteIfExists(Path.of(worksheet.name())))
        .options(options -> options.withTimeout(Duration.ofMinutes(2)))
        .run(CustomStage::ask);
  }

  private static double ask(StageContext context) throws IOException {
    Path home = Files.createDirectories(context.installation().home());
    Path worksheet = home.resolve(context.runId() + ".quiz");
    context.own(Resource.of(WORKSHEET, worksheet.toString()), Lifetime.STAGE); // Before it exists.

    // After a crash, the questions that have a checkpoint are not asked again.
    for (int i = context.checkpoints().size(); i < CAPITALS.size(); i++) {
      String question = "What is the capital of " + CAPITALS.get(i).getKey() + "?";
      String answer =
          context.get(Stages.CHAT).reply(Conversation.builder().user(question).build()).text();
      Files.writeString(worksheet, question + "\n" + answer + "\n");
      context.log(question + " " + answer);
      context.checkpoint(answer.contains(CAPITALS.get(i).getValue()) ? "right" : "wrong");
    }
    return Collections.frequency(context.checkpoints(), "right") / (double) CAPITALS.size();
  }

  public static void main(String[] args) {
    double passMark = args.length > 0 ? Double.parseDouble(args[0]) : 0.6;
    Submission submission =
        Submission.of(args.length > 1 ? args[1] : "HuggingFaceTB/SmolLM2-135M-Instruct")
            .generation(g -> g.temperature(0).maxInputTokens(256).maxOutputTokens(16))
            .build();
    Pipeline release =
        Pipeline.builder("quizzed-release")
            .upload(Recipe.q8(), ArtifactStore.folder(Path.of(".modelberth/artifacts")))
            .deploy(LlamaCpp.local())
            .stage(quiz())
            .gate(SCORE, score -> Verdict.atLeast(score, passMark))
            .build();

    try (Modelberth berth = Modelberth.builder().listener(CustomStage::show).open()) {
      String id = berth.submit(submission, release).await().submissionId();
      System.out.println(id + " is " + berth.submissions().get(id).status());
    }
  }

  private static void show(RunEvent event) {
    if (event.progress().isEmpty() && event.stage().contains("quiz")) {
      System.out.println(event);
    }
  }
}
