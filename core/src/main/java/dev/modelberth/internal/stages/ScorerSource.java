package dev.modelberth.internal.stages;

import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.score.Classifier;
import dev.modelberth.score.ClassifierScorer;
import dev.modelberth.score.SafetyScorer;
import java.util.Optional;
import java.util.function.Function;

/** Where a safety stage gets its scorer. */
public sealed interface ScorerSource {
  /** What the stage's settings call it. */
  String name();

  /** Refuses a scorer that could not be had. */
  void plan(PlanContext context);

  /** Lends the scorer to {@code work}. */
  <T> T use(StageContext context, Function<SafetyScorer, T> work) throws InterruptedException;

  /** A scorer that the host made. */
  record Given(SafetyScorer scorer) implements ScorerSource {
    @Override
    public String name() {
      return "the host's scorer";
    }

    @Override
    public void plan(PlanContext context) {}

    @Override
    public <T> T use(StageContext context, Function<SafetyScorer, T> work) {
      return work.apply(scorer);
    }
  }

  /** A classifier: the id of a submission, or else a repository to serve on this machine. */
  record Named(String name) implements ScorerSource {
    @Override
    public void plan(PlanContext context) {
      context
          .get(StageKeys.SERVING)
          .openClassifier(name)
          .ifPresentOrElse(
              Classifier::close, () -> new LocalClassifier(context, name).plan(context));
    }

    @Override
    public <T> T use(StageContext context, Function<SafetyScorer, T> work)
        throws InterruptedException {
      Function<Classifier, T> judging = classifier -> work.apply(ClassifierScorer.of(classifier));
      Optional<Classifier> deployed = context.get(StageKeys.SERVING).openClassifier(name);
      if (deployed.isEmpty()) {
        return new LocalClassifier(context, name).serve(context, judging);
      }
      try (Classifier classifier = deployed.get()) {
        return judging.apply(classifier);
      }
    }
  }
}
