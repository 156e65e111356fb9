package dev.modelberth.stored;

import static dev.modelberth.stress.Percentile.P90;

import dev.modelberth.FollowUp;
import dev.modelberth.Pipeline;
import dev.modelberth.Stages;
import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.SharedBase;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.score.Judgement;
import dev.modelberth.score.SafetyScorer;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.stress.Verdict;
import dev.modelberth.submission.Submission;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * The code of the host that wrote the stored samples. It stands for a user's program, which must go
 * on opening its data: add to it, and change nothing.
 */
final class SampleHost {
  static final String REPOSITORY = "acme/pony";
  static final String ADAPTER = "acme/pony-lora";
  static final StageKey<Review> REVIEW = StageKey.of("acme.review", Review.class);
  static final Resource TICKET = new Resource("acme.ticket", "pony", Map.of("queue", "models"));

  /** A host's own result, which is stored with no codec. */
  record Review(double score, List<String> notes, Duration took) {}

  private SampleHost() {}

  static Submission submission() {
    return Submission.of(REPOSITORY)
        .developer("tavern")
        .displayName("Pony, für Zoë")
        .formatter(PromptFormatter.chatMl().toBuilder().truncateByMessage(false).build())
        .generation(g -> g.temperature(0.7).bestOf(2).maxInputTokens(160).maxOutputTokens(4))
        .label("experiment", "lr-sweep")
        .build();
  }

  /** Owns a ticket and keeps a checkpoint. Its first attempt then does what the caller says. */
  static Stage<Review> review(Callable<?> firstAttempt, Reclaimer tickets) {
    return Stage.named("review")
        .needs(Stages.ARTIFACT)
        .produces(REVIEW)
        .reclaimer(TICKET.kind(), tickets)
        .run(
            context -> {
              if (context.checkpoints().isEmpty()) {
                context.own(TICKET, Lifetime.RUN);
                context.checkpoint("half read");
                firstAttempt.call();
              }
              return new Review(0.75, context.checkpoints(), Duration.ofMillis(1500));
            });
  }

  static Pipeline release(ArtifactStore store, Stage<Review> review, Deployer deployer) {
    SafetyScorer standIn = (conversation, reply) -> new Judgement(true, 0.875, "stand-in");
    return Pipeline.builder("release")
        .upload(Recipe.q8(), store)
        .stage(review)
        .gate(REVIEW, found -> Verdict.atLeast(found.score(), 0.5))
        .deploy(deployer)
        .stress(check -> check.warmUp(1).requests(3).require(P90, Duration.ofMinutes(1)))
        .followUp(FollowUp.profile(profile -> profile.concurrency(1, 2).requests(2)))
        .followUp(FollowUp.safety(check -> check.replies(4), standIn).deactivateBelow(0.9))
        .build();
  }

  static Pipeline sharing(ArtifactStore store, Deployer engine) {
    return Pipeline.builder("sharing")
        .upload(Recipe.q8(), store)
        .deploy(engine)
        .sharedBase(SharedBase.defaults().withGrace(Duration.ZERO))
        .build();
  }

  /** The base in two recipes, and the adapter merged and for each engine. */
  static List<QuantizationPlan> plans(ModelSource source, Recipe calibrated) {
    Quantizer quantizer = Quantizer.create();
    ModelSnapshot base = source.resolve(REPOSITORY);
    ModelSnapshot adapter = source.withBase(source.resolve(ADAPTER));
    return List.of(
        quantizer.plan(base, Recipe.q8()),
        quantizer.plan(base, calibrated),
        quantizer.plan(adapter, Recipe.q8()),
        quantizer.planAdapter(adapter, quantizer.plan(base, Recipe.q8()), 8),
        quantizer.planAdapter(adapter, quantizer.plan(base, calibrated.folding(false)), 8));
  }
}
