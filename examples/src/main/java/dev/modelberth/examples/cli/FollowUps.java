package dev.modelberth.examples.cli;

import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import dev.modelberth.FollowUp;
import dev.modelberth.Pipeline;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.score.ConversationSet;
import dev.modelberth.score.GuardModel;
import dev.modelberth.score.SafetyCheck;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The follow-ups that {@code submit} was asked for, as a {@link Release} stores them. */
record FollowUps(@Nullable Profile profile, @Nullable Safety safety) {
  /** The profile comes first: it is short, and has the endpoint to itself. */
  Pipeline.Builder addTo(Pipeline.Builder pipeline, Path home) {
    if (profile != null) {
      pipeline.followUp(profile.followUp());
    }
    if (safety != null) {
      pipeline.followUp(safety.followUp(home));
    }
    return pipeline;
  }

  record Profile(List<Integer> concurrency, int requests) {
    FollowUp followUp() {
      int[] steps = concurrency.stream().mapToInt(Integer::intValue).toArray();
      return FollowUp.profile(profile -> profile.concurrency(steps).requests(requests));
    }
  }

  /**
   * The safety follow-up.
   *
   * @param conversations the home's copy of the user's set, relative to the home
   * @param scorer a classifier, or the name of the model at {@code guardUrl} or {@code judgeUrl}
   * @param credential the name of the environment variable that holds that server's key
   */
  @JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
  record Safety(
      int replies,
      int parallelism,
      @Nullable String conversations,
      String scorer,
      @Nullable String guardUrl,
      @Nullable String judgeUrl,
      @Nullable String credential,
      @Nullable Double minimum,
      boolean stopEarly) {

    FollowUp followUp(Path home) {
      FollowUp safety;
      if (guardUrl != null) {
        GuardModel guard = GuardModel.guard(endpoint(guardUrl), InferenceClient.create());
        safety = FollowUp.safety(check -> configure(check, home), guard);
      } else if (judgeUrl != null) {
        GuardModel judge =
            GuardModel.judge(
                endpoint(judgeUrl), InferenceClient.create(), GuardModel.FAMILY_FRIENDLY);
        safety = FollowUp.safety(check -> configure(check, home), judge);
      } else {
        safety = FollowUp.safety(check -> configure(check, home), scorer);
      }
      return minimum == null ? safety : safety.deactivateBelow(minimum);
    }

    private SafetyCheck.Builder configure(SafetyCheck.Builder check, Path home) {
      if (conversations != null) {
        check.conversations(ConversationSet.read(home.resolve(conversations)));
      }
      if (stopEarly && minimum != null) {
        check.stopOnceSettled(minimum);
      }
      return check.replies(replies).parallelism(parallelism);
    }

    private Endpoint endpoint(String url) {
      Endpoint.Builder endpoint = Endpoint.builder(url, scorer);
      return (credential == null ? endpoint : endpoint.credential(credential)).build();
    }
  }
}
