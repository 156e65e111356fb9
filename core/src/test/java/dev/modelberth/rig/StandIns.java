package dev.modelberth.rig;

import dev.modelberth.FollowUp;
import dev.modelberth.Pipeline;
import dev.modelberth.Stages;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageBuilder;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.stress.Verdict;
import dev.modelberth.submission.Submission;

/** Quick stand-in stages, and a release of them that uses each feature of the engine once. */
public final class StandIns {
  public static final Submission SUBMISSION = Submission.of("acme/model").build();
  public static final String ID = "acme-model_v1";
  public static final String SERVER = "server-" + ID;
  public static final String THING = "thing";
  public static final StageKey<String> PREPARED = StageKey.of("prepared", String.class);
  public static final StageKey<Double> QUALITY = StageKey.of("quality", Double.class);
  public static final StageKey<Double> SCORE = StageKey.of("score", Double.class);

  private StandIns() {}

  /** A stage whose result is its name, under a key of that name. */
  public static StageBuilder<String> stage(String name) {
    return Stage.named(name).produces(key(name));
  }

  public static StageKey<String> key(String name) {
    return StageKey.of(name, String.class);
  }

  /** A stage that notes that it ran, and does nothing else. */
  public static Stage<String> noting(World world, String name) {
    return stage(name)
        .run(
            context -> {
              world.note("ran " + name);
              return name;
            });
  }

  /** Records a thing, then creates it. */
  public static void make(World world, StageContext context, String name, Lifetime lifetime) {
    String thing = name + "-" + context.submissionId();
    context.own(Resource.of(THING, thing), lifetime);
    world.create(thing, context.installation().id());
  }

  public static Reclaimer remover(World world) {
    return resource -> world.remove(resource.name());
  }

  /**
   * {@code prepare}, {@code deploy}, {@code measure} and a gate, then the follow-up {@code score}.
   */
  public static Pipeline.Builder release(World world) {
    Stage<String> prepare =
        Stage.named("prepare")
            .produces(PREPARED)
            .reclaimer(THING, remover(world))
            .run(
                context -> {
                  world.note("ran prepare");
                  make(world, context, "lock", Lifetime.RUN);
                  make(world, context, "scratch", Lifetime.STAGE);
                  for (int part = context.checkpoints().size(); part < 2; part++) {
                    context.checkpoint("part " + part);
                  }
                  return String.join(", ", context.checkpoints());
                });
    return Pipeline.builder("release")
        .stage(prepare)
        .deploy(new StandInDeployer(world))
        .options("deploy", options -> options.withLimit("gpu", Lifetime.DEPLOYMENT))
        .stage(measuring(world, "measure", QUALITY))
        .gate(QUALITY, quality -> Verdict.atLeast(quality, 0.5))
        .followUp(FollowUp.of(measuring(world, "score", SCORE)));
  }

  private static Stage<Double> measuring(World world, String name, StageKey<Double> key) {
    return Stage.named(name)
        .needs(Stages.ENDPOINT)
        .produces(key)
        .run(
            context -> {
              world.note("ran " + name);
              return world.exists("server-" + context.get(Stages.ENDPOINT).model()) ? 0.75 : 0.0;
            });
  }
}
