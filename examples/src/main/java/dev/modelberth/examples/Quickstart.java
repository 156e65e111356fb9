package dev.modelberth.examples;

import static dev.modelberth.stress.Percentile.P90;

import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.Stages;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.pipeline.RunListener;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.stress.Report;
import dev.modelberth.submission.Submission;
import java.nio.file.Path;
import java.time.Duration;

/**
 * Takes a small chat model from the Hub to a checked local endpoint behind a route, and talks to
 * it.
 */
public final class Quickstart {
  private Quickstart() {}

  public static void main(String[] args) {
    Submission submission =
        Submission.of("HuggingFaceTB/SmolLM2-135M-Instruct")
            .formatter(PromptFormatter.chatMl())
            .generation(g -> g.temperature(0.3).maxInputTokens(256).maxOutputTokens(16))
            .build();

    Pipeline release =
        Pipeline.builder("release")
            .upload(Recipe.q8(), ArtifactStore.folder(Path.of(".modelberth/artifacts")))
            .deploy(LlamaCpp.local())
            .stress(check -> check.requests(30).require(P90, Duration.ofSeconds(10)))
            .promote("guide")
            .build();

    Conversation conversation =
        Conversation.builder()
            .botName("Ada")
            .memory("Ada is a helpful tour guide.")
            .user("What is the capital of France?")
            .build();

    RunListener log = event -> event.result().ifPresent(System.out::println);
    try (Modelberth berth = Modelberth.builder().listener(log).open()) {
      RunResult result = berth.submit(submission, release).await();
      System.out.println(Report.of(result.get(Stages.STRESS)).text());
      System.out.println("Ada: " + berth.chat("guide").reply(conversation).text());
    }
  }
}
