package dev.modelberth.examples.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.Stages;
import dev.modelberth.fidelity.FidelityResult;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.StageResult;
import dev.modelberth.store.Artifact;
import dev.modelberth.stress.Report;
import dev.modelberth.stress.StressResult;
import dev.modelberth.stress.Verdict;
import dev.modelberth.submission.SubmissionStatus;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What {@code submit} and {@code resume} print. */
record RunReport(RunResult run, List<RunResult> followUps, SubmissionStatus status) {
  ObjectNode json() {
    ObjectNode json =
        Subcommand.object()
            .put("submission_id", run.submissionId())
            .put("status", status.toString());
    describe(run, json);
    json.put("artifact", run.find(Stages.ARTIFACT).map(Artifact::location).orElse(null));
    json.put("endpoint", endpoint().map(endpoint -> endpoint.url().toString()).orElse(null));
    json.set("stress", run.find(Stages.STRESS).map(stress -> tree(stress.toJson())).orElse(null));
    json.set(
        "replies", run.find(Stages.REPLIES).map(replies -> tree(replies.toJson())).orElse(null));
    json.set(
        "fidelity",
        run.find(Stages.FIDELITY).map(fidelity -> tree(fidelity.toJson())).orElse(null));
    ArrayNode followed = json.putArray("follow_ups");
    followUps.forEach(
        followUp -> describe(followUp, followed.addObject().put("name", followUp.name())));
    json.set(
        "profile", followed(Stages.PROFILE).map(profile -> tree(profile.toJson())).orElse(null));
    json.set("safety", followed(Stages.SAFETY).map(safety -> tree(safety.toJson())).orElse(null));
    if (run.status() == RunStatus.FAILED) {
      json.put("error", run.cause());
    }
    return json;
  }

  void print(PrintStream out, PrintStream err) {
    run.find(Stages.STRESS).ifPresent(stress -> out.println("\n" + Report.of(stress).text()));
    run.find(Stages.REPLIES).ifPresent(replies -> out.println(ReplyView.check(replies)));
    run.find(Stages.FIDELITY).ifPresent(fidelity -> out.println("Fidelity: " + fidelity));
    followed(Stages.PROFILE).ifPresent(profile -> out.println(Report.of(profile).text()));
    followed(Stages.SAFETY).ifPresent(safety -> out.println(ReplyView.safety(safety)));
    for (RunResult followUp : followUps) {
      if (!followUp.succeeded()) {
        out.println(
            "Follow-up "
                + followUp.name()
                + " "
                + lower(followUp.status())
                + ": "
                + followUp.cause());
      }
    }
    if (run.status() == RunStatus.FAILED) {
      err.println("error: " + run.cause());
    } else if (!run.succeeded()) {
      out.println("The run was " + lower(run.status()) + ". " + run.cause());
    }
    out.println(
        run.submissionId()
            + " is "
            + status
            + endpoint().map(endpoint -> " at " + endpoint.url()).orElse(""));
  }

  int exitCode() {
    if (run.succeeded()) {
      return followUps.stream().allMatch(RunResult::succeeded) ? Exit.OK : Exit.FAILED;
    }
    if (run.failure().filter(IllegalArgumentException.class::isInstance).isPresent()) {
      return Exit.BAD_INPUT;
    }
    boolean inconclusive =
        Stream.concat(
                run.find(Stages.STRESS).map(StressResult::verdict).stream(),
                run.find(Stages.FIDELITY).map(FidelityResult::verdict).stream())
            .anyMatch(verdict -> verdict.outcome() == Verdict.Outcome.INCONCLUSIVE);
    return inconclusive ? Exit.INCONCLUSIVE : Exit.FAILED;
  }

  private Optional<Endpoint> endpoint() {
    return run.find(Stages.ENDPOINT).filter(unused -> status == SubmissionStatus.DEPLOYED);
  }

  private <T> Optional<T> followed(StageKey<T> key) {
    return followUps.stream().flatMap(followUp -> followUp.find(key).stream()).findFirst();
  }

  private static void describe(RunResult result, ObjectNode json) {
    json.put("run_id", result.runId())
        .put("outcome", lower(result.status()))
        .put("cause", orNull(result.cause()));
    ArrayNode stages = json.putArray("stages");
    for (StageResult stage : result.stages()) {
      if (stage.name().equals(Release.REPLY_CHECK)) {
        continue;
      }
      stages
          .addObject()
          .put("name", stage.name())
          .put("outcome", lower(stage.outcome()))
          .put("seconds", Durations.seconds(stage.duration()))
          .put("reason", orNull(stage.reason()));
    }
  }

  private static JsonNode tree(String json) {
    try {
      return new ObjectMapper().readTree(json);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static @Nullable String orNull(String text) {
    return text.isEmpty() ? null : text;
  }

  private static String lower(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}
