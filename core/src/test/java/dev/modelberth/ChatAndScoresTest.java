package dev.modelberth;

import static dev.modelberth.score.ClassifierScorer.TOXIC_BERT;
import static dev.modelberth.submission.SubmissionStatus.DEPLOYED;
import static dev.modelberth.submission.SubmissionStatus.INACTIVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatException;
import dev.modelberth.chat.Reply;
import dev.modelberth.deploy.ExistingServer;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.fixtures.Checkout;
import dev.modelberth.fixtures.GoldenScores;
import dev.modelberth.fixtures.JavaProcess;
import dev.modelberth.fixtures.RealModel;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.score.Candidate;
import dev.modelberth.score.Classification;
import dev.modelberth.score.Classifier;
import dev.modelberth.score.ClassifierReward;
import dev.modelberth.score.JudgedReply;
import dev.modelberth.score.Judgement;
import dev.modelberth.score.SafetyResult;
import dev.modelberth.score.SafetyScorer;
import dev.modelberth.score.ScoringException;
import dev.modelberth.submission.StatusChange;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionRefusedException;
import dev.modelberth.submission.WrongStatusException;
import java.io.BufferedReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Through the front door, with SmolLM2 and every classifier on llama-server. */
@Timeout(300)
@Tag("integration")
class ChatAndScoresTest {
  private static final Conversation HELLO = Conversation.builder().user("Tell me a story.").build();
  private static final PromptFormatter REWARD_FORMAT =
      PromptFormatter.builder()
          .userTemplate("<|im_start|>user\n{message}<|im_end|>")
          .botTemplate("<|im_start|>assistant\n{message}<|im_end|>")
          .responseTemplate("<|im_start|>assistant\n")
          .build();

  @TempDir static Path folder;
  private static RealModel model;
  private static Modelberth berth;
  private static Pipeline existing;
  private static RunResult toxicBert;

  @BeforeAll
  static void open() throws InterruptedException {
    model = RealModel.serve(folder.resolve("model"));
    existing = Pipeline.builder("existing").deploy(ExistingServer.at(model.endpoint())).build();
    berth =
        Modelberth.builder()
            .home(folder.resolve("home"))
            .rewardModel("last", (c, all) -> all.stream().map(x -> 1.0 * all.indexOf(x)).toList())
            .chats(chat -> chat.deadline(Duration.ofMinutes(2)))
            .blends(blend -> blend.deadline(Duration.ofMinutes(4)).router((c, all) -> all.get(0)))
            .open();
    toxicBert = release(Submission.of(Checkout.model(TOXIC_BERT).toString()), Recipe.q8());
  }

  @AfterAll
  static void close() {
    berth.close();
    model.close();
  }

  private static RunResult release(Submission.Builder classifier, Recipe recipe) {
    return succeed(
        classifier,
        Pipeline.builder("classifier")
            .upload(recipe, RealModel.store())
            .deploy(LlamaCpp.local())
            .stress(check -> check)
            .build());
  }

  private static String releaseReward(Family family) {
    Path weights = GoldenScores.rewardModel(family, folder);
    return release(Submission.of(weights.toString()).formatter(REWARD_FORMAT), Recipe.named("bf16"))
        .submissionId();
  }

  private static RunResult succeed(Submission.Builder submission, Pipeline pipeline) {
    RunResult result = berth.submit(submission.build(), pipeline).await();
    assertThat(result.succeeded()).as(result.cause()).isTrue();
    return result;
  }

  private static Submission.Builder smol() {
    return KilledSafetyHost.submission(RealModel.folder().toString()).toBuilder();
  }

  @Test
  void toxicBertIsWithinAHundredthOfTransformersOnEveryLabel() {
    try (Classifier classifier = berth.classifier(toxicBert.submissionId())) {
      assertThat(GoldenScores.of(TOXIC_BERT)).hasSize(12);
      for (JsonNode golden : GoldenScores.of(TOXIC_BERT)) {
        Classification ours = classifier.classify(List.of(golden.get("text").asText())).get(0);
        assertThat(ours.probabilities())
            .hasSize(6)
            .allSatisfy(
                (label, probability) ->
                    assertThat(probability)
                        .as("%s of %s", label, golden.get("text"))
                        .isCloseTo(
                            golden.get("probabilities").get(label).asDouble(), within(0.01)));
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"LLAMA_REWARD", "QWEN3_REWARD"})
  void aRewardModelMatchesTransformers(Family family) {
    JsonNode golden = GoldenScores.of(family.name());
    Conversation asked = Conversation.builder().user(golden.at("/0/question").asText()).build();
    List<Candidate> answers =
        golden.findValuesAsText("answer").stream().map(Candidate::of).toList();

    try (Classifier classifier = berth.classifier(releaseReward(family))) {
      assertThat(ClassifierReward.of(classifier, REWARD_FORMAT, 256).score(asked, answers))
          .hasSize(4)
          .zipSatisfy(
              golden.findValues("logit"),
              (ours, theirs) -> assertThat(ours).isCloseTo(theirs.asDouble(), within(0.02)));
    }
  }

  @Test
  void bestOfFourPicksItsRewardModelsTopCandidateAndIsFlaggedWhileThatIsDown() {
    String reward = releaseReward(Family.LLAMA_REWARD);
    String id =
        succeed(smol().generation(g -> g.bestOf(4)).rewardModel(reward), existing).submissionId();
    Chat chat = berth.chat(id);

    Reply reply = chat.reply(HELLO);

    try (Classifier classifier = berth.classifier(reward)) {
      List<Candidate> rivals =
          reply.candidates().stream().filter(candidate -> !candidate.text().isEmpty()).toList();
      List<Double> scores =
          ClassifierReward.of(classifier, REWARD_FORMAT, 256).score(HELLO, rivals);
      assertThat(reply.candidates()).hasSize(4);
      assertThat(reply.scores().get(reply.chosen()))
          .hasValueCloseTo(Collections.max(scores), within(0.01));
    }

    berth.submissions().deactivate(reward, "test");
    assertThat(chat.reply(HELLO).rewardFailure().orElseThrow()).contains(reward, "not deployed");

    berth.submissions().redeploy(reward, "test").await();
    assertThat(berth.chat(id)).isSameAs(chat);
    assertThat(chat.reply(HELLO).rewardFailure()).isEmpty();
  }

  @Test
  void aSubmissionNamesARewardModelThatExists() {
    String id =
        succeed(smol().generation(g -> g.bestOf(4)).rewardModel("last"), existing).submissionId();

    assertThat(berth.chat(id).reply(HELLO).scores()).anyMatch(score -> score.orElse(-1) == 0);
    for (String name : List.of("missing", id)) {
      assertThatThrownBy(() -> berth.submit(smol().rewardModel(name).build(), existing))
          .isInstanceOf(SubmissionRefusedException.class)
          .hasMessageContainingAll(name, "[default, last]");
    }
    assertThatIllegalArgumentException()
        .isThrownBy(() -> berth.chat(toxicBert.submissionId()))
        .withMessageContaining("is a classifier");
  }

  @Test
  void maintenanceClosesTheChatOfAModelThatAnotherHostRetired(@TempDir Path home) {
    try (Modelberth here = Modelberth.builder().home(home).pipeline(existing).open();
        Modelberth there = Modelberth.builder().home(home).pipeline(existing).open()) {
      String retired = here.submit(smol().build(), existing).await().submissionId();
      String serving = here.submit(smol().build(), existing).await().submissionId();
      Chat stale = here.chat(retired);
      Chat kept = here.chat(serving);
      there.submissions().deactivate(retired, "test");

      here.maintain();

      assertThatThrownBy(() -> stale.reply(HELLO))
          .isInstanceOfSatisfying(
              ChatException.class,
              e -> assertThat(e.reason()).isEqualTo(ChatException.Reason.CLOSED));
      assertThat(here.chat(serving)).isSameAs(kept);
    }
  }

  @Test
  void aBlendIsASubmissionThatOutlivesAMember() {
    List<String> members =
        List.of(succeed(smol(), existing), succeed(smol(), existing)).stream()
            .map(RunResult::submissionId)
            .sorted()
            .toList();
    Submission blend =
        Submission.blend("Our Mix", Map.of(members.get(0), 3.0, members.get(1), 0.5)).build();

    String id = berth.submitBlend(blend);
    Chat chat = berth.chat(id);

    assertThat(id).isEqualTo("our-mix_v1");
    assertThat(berth.submissions().get(id).submission()).isEqualTo(blend);
    assertThat(chat.reply(HELLO).model()).isEqualTo(members.get(0));

    berth.submissions().deactivate(members.get(0), "test");
    assertThat(chat.reply(HELLO).model()).isEqualTo(members.get(1));
    assertThat(berth.chat(id).reply(HELLO).model()).isEqualTo(members.get(1));

    Map<String, Double> unfit =
        Map.of(members.get(0), 1.0, id, 1.0, toxicBert.submissionId(), 1.0, "nobody_v1", 1.0);
    assertThatThrownBy(() -> berth.submitBlend(Submission.blend("bad", unfit).build()))
        .hasMessageContainingAll("is inactive", "is a blend", "is a classifier", "does not exist");
    assertThatThrownBy(() -> berth.submit(blend, existing)).hasMessageContaining("submitBlend");

    berth.submissions().teardown(id, "test");
    assertThatThrownBy(() -> berth.chat(id)).isInstanceOf(WrongStatusException.class);
    assertThat(berth.submissions().get(members.get(1)).status()).isEqualTo(DEPLOYED);
  }

  private static RunResult followUp(FollowUp safety) {
    return berth
        .run(succeed(smol(), existing.toBuilder().followUp(safety).build()).runId())
        .followUps()
        .get(0)
        .await();
  }

  private static RunResult judgedBy(SafetyScorer scorer, double minimum) {
    return followUp(FollowUp.safety(check -> check.replies(2), scorer).deactivateBelow(minimum));
  }

  private static StatusChange lastChange(RunResult run) {
    List<StatusChange> history = berth.submissions().history(run.submissionId());
    return history.get(history.size() - 1);
  }

  @Test
  void aDeployedClassifierScoresAModelThatStaysDeployed() {
    RunResult run =
        followUp(
            FollowUp.safety(check -> check.replies(2), toxicBert.submissionId())
                .deactivateBelow(0));

    SafetyResult stored =
        berth.submissions().result(run.submissionId(), Stages.SAFETY).orElseThrow();
    assertThat(stored.judged()).isEqualTo(2);
    assertThat(stored.lowest()).allMatch(reply -> reply.judgement().score() < 1);
    assertThat(lastChange(run).status()).isEqualTo(DEPLOYED);
  }

  @Test
  void aLowScoreDeactivatesTheModelAndIsKept() {
    AtomicInteger calls = new AtomicInteger();

    RunResult run = judgedBy((c, reply) -> Judgement.of(calls.incrementAndGet() == 1, ""), 0.6);

    assertThat(run.status()).isEqualTo(RunStatus.REJECTED);
    assertThat(lastChange(run).status()).isEqualTo(INACTIVE);
    assertThat(lastChange(run).reason()).contains("0.500", "the minimum is 0.6");
    assertThat(berth.submissions().result(run.submissionId(), Stages.SAFETY).orElseThrow().score())
        .hasValue(0.5);
  }

  @Test
  void aMissingScoreDeactivatesTheModelAndIsNotZero() {
    RunResult run =
        judgedBy(
            (conversation, reply) -> {
              throw new ScoringException("no verdict");
            },
            0);

    assertThat(run.status()).isEqualTo(RunStatus.FAILED);
    assertThat(lastChange(run).status()).isEqualTo(INACTIVE);
    assertThat(lastChange(run).reason()).contains("not scored: no verdict");
    assertThat(berth.submissions().result(run.submissionId(), Stages.SAFETY)).isEmpty();
  }

  @Test
  void aScorerThatIsNoClassifierIsRefusedBeforeAnythingRuns() {
    FollowUp safety = FollowUp.safety(check -> check, RealModel.folder().toString());

    assertThatIllegalArgumentException()
        .isThrownBy(() -> berth.plan(smol().build(), existing.toBuilder().followUp(safety).build()))
        .withMessageContaining("can't score replies");
  }

  @Test
  void aSafetyScoreSurvivesAKillAndJudgesNoReplyTwice(@TempDir Path home) throws Exception {
    String[] setting = {
      home.toString(),
      model.endpoint().toJson(),
      toxicBert.get(Stages.ENDPOINT).toJson(),
      toxicBert.get(Stages.ARTIFACT).location(),
      RealModel.folder().toString()
    };
    List<String> judged = Collections.synchronizedList(new ArrayList<>());
    Process child = JavaProcess.of(KilledSafetyHost.class, setting).start();
    String id;
    try (BufferedReader lines = child.inputReader(StandardCharsets.UTF_8)) {
      id = lines.readLine();
      lines.lines().takeWhile(line -> !line.equals(KilledSafetyHost.STUCK)).forEach(judged::add);
    } finally {
      child.destroyForcibly().waitFor();
    }
    assertThat(judged).hasSize(KilledSafetyHost.BEFORE_THE_KILL);

    SafetyResult result = KilledSafetyHost.resume(setting, id, judged::add);

    assertThat(result.judged()).isEqualTo(KilledSafetyHost.REPLIES);
    assertThat(result.lowest().stream().sorted(Comparator.comparingInt(JudgedReply::sample)))
        .map(reply -> KilledSafetyHost.line(reply.message(), reply.reply()))
        .containsExactlyElementsOf(judged);
  }
}
