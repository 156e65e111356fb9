package dev.modelberth.internal.stages;

import dev.modelberth.chat.ModelChat;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.replies.ReplyCheck;
import dev.modelberth.replies.ReplyCheckResult;
import java.util.Set;

/** Checks the replies that users will get. Only a pass lets the run go on. */
public record ReplyCheckStage(
    String name, StageKey<Endpoint> endpoint, StageKey<ReplyCheckResult> produces, ReplyCheck check)
    implements Stage<ReplyCheckResult> {
  @Override
  public Set<StageKey<?>> needs() {
    return Set.of(endpoint);
  }

  @Override
  public String settings() {
    return check.toString();
  }

  @Override
  public void plan(PlanContext context) {
    UserLoad.rehearse(context);
    context.note(settings());
  }

  @Override
  public ReplyCheckResult run(StageContext context) throws InterruptedException {
    try (ModelChat chat =
        context.get(StageKeys.SERVING).openChat(Gate.toCheck(context, endpoint))) {
      ReplyCheckResult result =
          check.run(chat, (done, total) -> context.progress(done, total, "replies"));
      Gate.enforce(result.verdict(), context);
      return result;
    }
  }
}
