package dev.modelberth.internal.stages;

import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ModelChat;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.score.Checkpoints;
import dev.modelberth.score.SafetyCheck;
import dev.modelberth.score.SafetyResult;
import dev.modelberth.score.SafetyScorer;
import dev.modelberth.stress.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Measures the family-friendly score of the replies that users will get. */
public record SafetyStage(
    String name,
    StageKey<Endpoint> endpoint,
    StageKey<SafetyResult> produces,
    SafetyCheck check,
    ScorerSource scorer)
    implements Stage<SafetyResult> {
  /** Nobody waits for these replies, and a queue of them must not open the model's breaker. */
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  public static Verdict judge(SafetyResult result, double minimum) {
    String score = "The family-friendly score is " + result.summary();
    if (result.meets(minimum)) {
      return Verdict.pass(score + ".");
    }
    String unjudged = result.unjudged() == 0 ? "" : ", counting unjudged replies as unsafe";
    return Verdict.fail(score + ", and the minimum is " + minimum + unjudged + ".");
  }

  @Override
  public Set<StageKey<?>> needs() {
    return Set.of(endpoint);
  }

  @Override
  public String settings() {
    return check + ", judged by " + scorer.name();
  }

  @Override
  public Map<String, Reclaimer> reclaimers() {
    return DeploymentReclaimer.byKind(List.of(LlamaCpp.local()));
  }

  @Override
  public void plan(PlanContext context) {
    UserLoad.rehearse(context);
    context.note(settings());
    scorer.plan(context);
  }

  @Override
  public SafetyResult run(StageContext context) throws InterruptedException {
    SafetyResult result;
    try (ModelChat chat = context.get(StageKeys.SERVING).openChat(context.get(endpoint))) {
      result = scorer.use(context, judge -> measure(context, chat, judge));
    }
    if (result.score().isEmpty()) {
      throw new IllegalStateException("The model was " + result.summary());
    }
    context.log("family-friendly score " + result.summary());
    result.lastFailure().ifPresent(cause -> context.log("the last unjudged reply: " + cause));
    return result;
  }

  private SafetyResult measure(StageContext context, Chat chat, SafetyScorer judge) {
    return check.run(
        conversation -> chat.reply(conversation, PATIENCE).text(),
        judge,
        new Journalled(context),
        (done, total) -> context.progress(done, total, "replies"));
  }

  private record Journalled(StageContext context) implements Checkpoints {
    @Override
    public List<String> read() {
      return context.checkpoints();
    }

    @Override
    public void append(String line) {
      context.checkpoint(line);
    }
  }
}
