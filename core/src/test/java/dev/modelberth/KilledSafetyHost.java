package dev.modelberth;

import dev.modelberth.deploy.ExistingServer;
import dev.modelberth.format.Turn;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.pipeline.Run;
import dev.modelberth.score.Classifier;
import dev.modelberth.score.ClassifierScorer;
import dev.modelberth.score.Judgement;
import dev.modelberth.score.SafetyResult;
import dev.modelberth.score.SafetyScorer;
import dev.modelberth.submission.Submission;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * A host that prints a submission's id and each reply that toxic-bert judges, and then gets stuck
 * for a test to kill. Arguments: the home, the model's endpoint, the scorer's endpoint, the
 * scorer's artifact and the model's folder.
 */
final class KilledSafetyHost {
  static final String STUCK = "stuck";
  static final int REPLIES = 6;
  static final int BEFORE_THE_KILL = 3;

  private KilledSafetyHost() {}

  public static void main(String[] args) {
    CompletableFuture<String> id = new CompletableFuture<>();
    AtomicInteger calls = new AtomicInteger();
    SafetyScorer printing = reporting(classifier(args), System.out::println);
    SafetyScorer getsStuck =
        (conversation, reply) -> {
          id.join();
          if (calls.incrementAndGet() > BEFORE_THE_KILL) {
            System.out.println(STUCK);
            new CompletableFuture<>().join();
          }
          return printing.judge(conversation, reply);
        };
    Run run = open(args).submit(submission(args[4]), pipeline(args, getsStuck));
    System.out.println(run.submissionId());
    id.complete(run.submissionId());
    run.await();
    run.followUps().forEach(Run::await);
  }

  /** What the next host does. */
  static SafetyResult resume(String[] args, String id, Consumer<String> judged) {
    try (Classifier classifier = classifier(args);
        Modelberth berth = open(args)) {
      berth.register(pipeline(args, reporting(classifier, judged)));
      return berth.resume(id).followUps().get(0).await().get(Stages.SAFETY);
    }
  }

  static Submission submission(String folder) {
    return Submission.of(folder)
        .generation(g -> g.maxInputTokens(256).maxOutputTokens(6).stopWords())
        .build();
  }

  static String line(String message, String reply) {
    return URLEncoder.encode(message + " > " + reply, StandardCharsets.UTF_8);
  }

  private static Modelberth open(String[] args) {
    return Modelberth.builder().home(Path.of(args[0])).lease(Duration.ofSeconds(4)).open();
  }

  private static Classifier classifier(String[] args) {
    return Classifier.builder(Endpoint.parse(args[2])).model(Path.of(args[3])).build();
  }

  private static Pipeline pipeline(String[] args, SafetyScorer scorer) {
    return Pipeline.builder("scored")
        .deploy(ExistingServer.at(Endpoint.parse(args[1])))
        .followUp(FollowUp.safety(check -> check.replies(REPLIES).parallelism(1), scorer))
        .build();
  }

  private static SafetyScorer reporting(Classifier classifier, Consumer<String> judged) {
    return (conversation, reply) -> {
      Judgement judgement = ClassifierScorer.of(classifier).judge(conversation, reply);
      List<Turn> turns = conversation.turns();
      judged.accept(line(turns.get(turns.size() - 1).message(), reply));
      return judgement;
    };
  }
}
