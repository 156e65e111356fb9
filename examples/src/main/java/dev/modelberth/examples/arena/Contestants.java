package dev.modelberth.examples.arena;

import static dev.modelberth.stress.Percentile.P90;

import dev.modelberth.FollowUp;
import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.pipeline.Run;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionQuery;
import dev.modelberth.submission.SubmissionStatus;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** The two submissions that the arena starts with: one model, served with care and without. */
record Contestants(Path home, String model, String classifier) {
  /** Starts both releases. After a restart they keep their ids, and so their votes. */
  List<Run> enter(Modelberth berth) {
    return List.of(
        enter(
            berth,
            submission("Careful: 8-bit, best of 2", 0.6, 2),
            promoting(pipeline("q8", Recipe.q8()))),
        enter(
            berth,
            submission("Carefree: 4-bit, high temperature", 1.2, 1),
            pipeline("q4", Recipe.named("q4_0"))));
  }

  private Submission submission(String name, double temperature, int bestOf) {
    return Submission.of(model)
        .developer("example")
        .displayName(name)
        .formatter(PromptFormatter.chatMl())
        .generation(
            g -> g.temperature(temperature).bestOf(bestOf).maxInputTokens(128).maxOutputTokens(32))
        .build();
  }

  private Pipeline pipeline(String name, Recipe recipe) {
    // Both answer at once in a battle, so each gets half of the cores.
    int threads = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);
    return Pipeline.builder(name)
        .upload(recipe, ArtifactStore.folder(home.resolve("artifacts")))
        .deploy(LlamaCpp.builder().slots(4).threads(threads).build())
        .stress(check -> check.warmUp(1).requests(8).require(P90, Duration.ofSeconds(30)))
        .followUp(FollowUp.profile(profile -> profile.concurrency(1, 2, 3).requests(3)))
        .followUp(FollowUp.safety(check -> check.replies(12).parallelism(1), classifier))
        .build();
  }

  /** The steps are tiny, so that one visitor's messages can finish them. */
  private static Pipeline promoting(Pipeline pipeline) {
    return pipeline.toBuilder()
        .promote("arena", p -> p.steps(30, 50).replies(2).patience(Duration.ofMinutes(3)))
        .build();
  }

  private static Run enter(Modelberth berth, Submission submission, Pipeline pipeline) {
    berth.register(pipeline);
    Optional<StoredSubmission> earlier =
        berth.submissions().list(SubmissionQuery.all().withDeveloper("example")).stream()
            .filter(stored -> stored.submission().equals(submission))
            // The newest, but not one that was rolled back.
            .min(Comparator.comparing(stored -> stored.status() == SubmissionStatus.FAILED));
    if (earlier.isEmpty()) {
      return berth.submit(submission, pipeline);
    }
    String id = earlier.get().id();
    return earlier.get().status() == SubmissionStatus.PENDING
        ? berth.resume(id)
        : berth.submissions().redeploy(id, "the example host started again");
  }
}
