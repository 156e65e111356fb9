package dev.modelberth.examples.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.pipeline.Plan;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.submission.Submission;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "submit",
    description = "Upload and deploy a model, and check its speed and its replies.",
    abbreviateSynopsis = true,
    sortOptions = false)
final class SubmitCommand extends RunCommand {
  @Mixin private ModelOptions model = new ModelOptions();

  @Option(
      names = "--shared-base",
      description = "Serve an adapter unmerged, on a server of its base that others share.")
  private boolean sharedBase;

  @Option(names = "--recipe", paramLabel = "R", description = "How to quantize. Default: q8_0")
  private String recipe = "q8_0";

  @Option(
      names = "--formatter",
      paramLabel = "F",
      description =
          "model, a preset or a file. Default: chatml, or the model's own template if that is another")
  private @Nullable String formatter;

  @Option(names = "--max-input-tokens", paramLabel = "N", description = "Default: 1024")
  private int maxInputTokens = 1024;

  @Option(names = "--max-output-tokens", paramLabel = "N", description = "Default: 64")
  private int maxOutputTokens = 64;

  @Option(
      names = "--best-of",
      paramLabel = "N",
      description = "Candidates for each reply. Default: 1")
  private int bestOf = 1;

  @Option(
      names = "--reward-model",
      paramLabel = "ID",
      description = "A deployed classifier that picks the best. Default: mean log-probability")
  private String rewardModel = Submission.DEFAULT_REWARD_MODEL;

  @Option(
      names = "--requests",
      paramLabel = "N",
      description = "Requests in the check. Default: 30")
  private int requests = 30;

  @Option(
      names = "--require",
      paramLabel = "TARGET",
      description = "Such as p90=3s. May be repeated.")
  private List<String> require = new ArrayList<>();

  @Option(
      names = "--confidence",
      paramLabel = "LEVEL",
      description = "Judge targets on an interval, such as 0.95.")
  private @Nullable Double confidence;

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "The store and cluster, or the running server, to use.")
  private @Nullable Path config;

  @Option(names = "--keep", description = "Leave a local deployment running.")
  private boolean keep;

  @Option(names = "--developer", paramLabel = "NAME", description = "Who submits it.")
  private String developer = "";

  @Option(
      names = "--label",
      paramLabel = "NAME=VALUE",
      description = "To query by. May be repeated.")
  private Map<String, String> labels = new HashMap<>();

  @Option(names = "--plan", description = "Only say what would be done.")
  private boolean planOnly;

  @Mixin private AccuracyOptions accuracy = new AccuracyOptions();

  @Mixin private FollowUpOptions followUps = new FollowUpOptions();

  @Override
  public Integer call() {
    Submission submission = submission();
    Release release =
        new Release(
            Release.VERSION,
            recipe,
            requests,
            require,
            confidence,
            keep,
            sharedBase,
            followUps.chosen(home()),
            accuracy.chosen(Recipe.named(recipe), home()),
            configJson());
    try (Home home = Home.open(this)) {
      if (planOnly) {
        show(home.berth().plan(submission, home.build(release)));
        return Exit.OK;
      }
      return follow(home, home.berth().submit(submission, home.store(release)), keep);
    }
  }

  private @Nullable String configJson() {
    if (config == null) {
      return null;
    }
    try (Config read = Config.read(config, System.getenv())) {
      return read.toJson();
    }
  }

  private Submission submission() {
    Submission.Builder submission =
        model
            .submission()
            .developer(developer)
            .rewardModel(rewardModel)
            .generation(
                g ->
                    g.maxInputTokens(maxInputTokens)
                        .maxOutputTokens(maxOutputTokens)
                        .bestOf(bestOf));
    if (formatter != null) {
      submission.formatter(Formatters.presetOrFile(formatter));
    }
    labels.forEach(submission::label);
    return submission.build();
  }

  private void show(Plan plan) {
    if (!json()) {
      out().println(plan);
      plan.steps()
          .forEach(
              step ->
                  step.manifests().values().forEach(manifest -> out().println("\n" + manifest)));
      return;
    }
    ObjectNode json = object();
    ArrayNode steps = json.putArray("steps");
    for (Plan.Step step : plan.steps()) {
      ObjectNode entry =
          steps
              .addObject()
              .put("name", step.name())
              .put("skipped", step.skipReason().orElse(null))
              .put("bytes", step.bytes());
      step.notes().forEach(entry.putArray("notes")::add);
      step.warnings().forEach(entry.putArray("warnings")::add);
      step.manifests().forEach(entry.putObject("manifests")::put);
    }
    print(json);
  }
}
