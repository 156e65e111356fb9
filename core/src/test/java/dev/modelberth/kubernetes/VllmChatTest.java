package dev.modelberth.kubernetes;

import static dev.modelberth.kubernetes.VllmCluster.PATIENCE;
import static dev.modelberth.stress.Percentile.P90;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.FollowUp;
import dev.modelberth.Pipeline;
import dev.modelberth.Stages;
import dev.modelberth.chat.Answer;
import dev.modelberth.chat.ChatRequest;
import dev.modelberth.chat.FinishReason;
import dev.modelberth.chat.ModelChat;
import dev.modelberth.chat.Reply;
import dev.modelberth.deploy.DeploymentRefusedException;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.deploy.ExistingServer;
import dev.modelberth.fidelity.FidelityCheck;
import dev.modelberth.fidelity.FidelityResult;
import dev.modelberth.fixtures.Checkout;
import dev.modelberth.fixtures.RealModel;
import dev.modelberth.fixtures.vllm.Recording;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.Completion;
import dev.modelberth.inference.CompletionRequest;
import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.inference.InferenceException;
import dev.modelberth.inference.Input;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.score.ConversationSet;
import dev.modelberth.stress.ProfileResult;
import dev.modelberth.stress.StressCheck;
import dev.modelberth.stress.StressResult;
import dev.modelberth.submission.Submission;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * SmolLM2 goes from the Hub through W4A16, MinIO and our manifest to vLLM. See {@link VllmCluster}.
 */
@Tag("integration")
class VllmChatTest {
  private static final GenerationParams GENERATION =
      GenerationParams.builder()
          .temperature(0.3)
          .maxInputTokens(112)
          .maxOutputTokens(16)
          .bestOf(4)
          .build();
  private static final Conversation QUESTION =
      Conversation.builder()
          .botName("Ada")
          .memory("Ada is a helpful tour guide.")
          .user("What is the capital of France?")
          .build();

  @TempDir static Path folder;
  @AutoClose static VllmCluster cluster;
  @AutoClose static InferenceClient client;
  @AutoClose static Tokenizer tokenizer;
  static RunResult release;
  static RunResult profile;
  static Endpoint endpoint;
  static List<String> sentByTheChecks;

  @BeforeAll
  @Timeout(900)
  static void release() {
    client = InferenceClient.create();
    tokenizer = Tokenizer.load(RealModel.folder());
    cluster = new VllmCluster(folder, Recording.isBeingMade());
    cluster.hub.serve(Checkout.CHAT_MODEL, RealModel.folder());
    Pipeline pipeline =
        cluster
            .pipeline(Recipe.w4a16())
            .stress(check -> check.requests(3).warmUp(1).timeout(PATIENCE).require(P90, PATIENCE))
            .followUp(FollowUp.profile(steps -> steps.concurrency(1, 2).requests(2)))
            .build();
    Submission submission =
        Submission.of(Checkout.CHAT_MODEL)
            .formatter(PromptFormatter.chatMl())
            .generation(GENERATION)
            .rewardModel("likeliest")
            .build();

    Run run = cluster.berth.submit(submission, pipeline);
    release = run.await();
    assertThat(release.status()).as(release.cause()).isEqualTo(RunStatus.SUCCEEDED);
    profile = run.followUps().get(0).await();
    endpoint = release.get(Stages.ENDPOINT);
    sentByTheChecks =
        cluster.ingress.requests().stream().filter(sent -> sent.contains("\"long\"")).toList();
  }

  @Test
  void passesItsStressCheckAndIsProfiled() {
    StressResult stress = release.get(Stages.STRESS);
    ProfileResult steps = profile.get(Stages.PROFILE);

    assertThat(stress.requests()).isEqualTo(3);
    assertThat(stress.failed()).isZero();
    assertThat(stress.tokenThroughput().orElseThrow()).isPositive();
    assertThat(steps.steps()).extracting(ProfileResult.Step::concurrency).containsExactly(1, 2);
    assertThat(steps.failed()).isZero();
  }

  @Test
  void theChecksSendWhatChatSendsButLeaveTheLineEndToTheServer() {
    cluster.berth.chat(release.submissionId()).reply(QUESTION);

    List<String> requests = cluster.ingress.requests();
    String sentByChat =
        requests
            .get(requests.size() - 1)
            .replaceFirst("\"prompt\":\\[[^]]*]", "\"prompt\":\"long\"")
            .replace(
                "\"stream\":true,\"stream_options\":{\"include_usage\":true}", "\"stream\":false")
            .replace("\"stop\":[", "\"stop\":[\"\\n\",");
    assertThat(sentByTheChecks).hasSizeGreaterThan(4).containsOnly(sentByChat);
  }

  /** vLLM is the reference, so that it alone decides the requests, and they can be replayed. */
  @Test
  void fourBitsInVllmAreNearEightInLlamaServer() throws InterruptedException {
    ConversationSet questions =
        ConversationSet.of(
            Stream.of("France", "Japan", "Peru", "Egypt", "Canada")
                .map(
                    country ->
                        Conversation.builder()
                            .botName("Ada")
                            .user("Tell me about " + country + ".")
                            .build())
                .toList());
    FidelityCheck check =
        FidelityCheck.builder()
            .conversations(questions)
            .tokensPerReply(4)
            .maxDivergence(1)
            .timeout(PATIENCE)
            .build();

    try (RealModel llama = RealModel.serve(folder.resolve("llama"))) {
      FidelityResult result = check.run(llama.endpoint(), endpoint, client, tokenizer);

      assertThat(result.verdict().passed()).as(result.toString()).isTrue();
      assertThat(result.divergence().value()).isBetween(0.02, 0.6);
      assertThat(result.agreement().value()).isGreaterThanOrEqualTo(0.5);
    }
  }

  @Test
  void bestOfFourTakesTheLikeliestCandidate() {
    Reply reply = cluster.berth.chat(release.submissionId()).reply(QUESTION);

    assertThat(reply.text()).contains("Paris");
    assertThat(reply.candidates()).hasSize(4);
    double[] chances =
        reply.candidates().stream()
            .mapToDouble(each -> each.meanLogProbability().orElseThrow())
            .sorted()
            .toArray();
    assertThat(chances[3]).isNegative();
    assertThat(reply.scores().get(reply.chosen())).hasValue(chances[3]);
  }

  @Test
  void aStreamedReplyIsTheWholeOneInPieces() {
    List<String> pieces = new ArrayList<>();
    try (ModelChat chat = chat(PromptFormatter.chatMl(), g -> g.temperature(0))) {
      Reply streamed = chat.stream(QUESTION, pieces::add);

      assertThat(streamed.text()).contains("Paris").isEqualTo(chat.reply(QUESTION).text());
      assertThat(pieces).hasSizeGreaterThan(2);
      assertThat(String.join("", pieces)).isEqualTo(streamed.text());
    }
  }

  @Test
  void aStreamedCheckTimesTheFirstTokenAndCountsAll() {
    StressResult result =
        StressCheck.builder().requests(2).stream(true)
            .prompts(i -> "Once upon a time")
            .tokens(8, 8)
            .ignoreEos(true)
            .timeout(PATIENCE)
            .build()
            .run(endpoint);

    assertThat(result.failed()).isZero();
    assertThat(result.ttft().count()).isEqualTo(2);
    assertThat(result.tokenThroughput().orElseThrow() / result.throughput()).isBetween(7.99, 8.01);
  }

  @ParameterizedTest
  @MethodSource("dev.modelberth.format.PromptFormatter#presetNames")
  void everyPresetRepliesWithTheDefaultStopWord(String preset) {
    try (ModelChat chat = chat(PromptFormatter.preset(preset), g -> g.temperature(0))) {
      assertThat(chat.reply(QUESTION).candidates()).hasSize(1);
    }
  }

  /**
   * But for the token between documents, which this model never copies. {@code <|im_start|>} stops
   * by id too.
   */
  static Stream<Arguments> stopWordsOfEveryPreset() {
    return PromptFormatter.presetNames().stream()
        .flatMap(
            name ->
                PromptFormatter.preset(name).stopWords().stream()
                    .filter(word -> !word.equals("<|endoftext|>"))
                    .map(word -> Arguments.of(name, word)));
  }

  /** The prompt is a pattern, which the model goes on with: "apple", the word, "red", and so on. */
  @ParameterizedTest
  @MethodSource("stopWordsOfEveryPreset")
  void everyStopWordEndsAReply(String preset, String word) {
    PromptFormatter pattern =
        PromptFormatter.builder()
            .responseTemplate((" red apple" + word).repeat(6) + " red")
            .stopWords(PromptFormatter.preset(preset).stopWords())
            .build();

    try (ModelChat chat = chat(pattern, g -> g.temperature(0))) {
      Reply reply = chat.reply(Conversation.builder().build());

      assertThat(reply.text()).isEqualTo("apple");
      assertThat(reply.candidates().get(0).truncated()).isFalse();
    }
  }

  @Test
  void topKTopPAndMinPEachNarrowAHotSampleToTheLikeliestToken() {
    assertThat(hotSample(g -> g)).hasSizeGreaterThan(8);
    assertThat(hotSample(g -> g.temperature(0.01))).containsExactly(" Paris");
    assertThat(hotSample(g -> g.topK(1))).containsExactly(" Paris");
    assertThat(hotSample(g -> g.topP(0.0001))).containsExactly(" Paris");
    assertThat(hotSample(g -> g.minP(1))).containsExactly(" Paris");
  }

  @Test
  void eachPenaltyWorksAgainstRepetition() {
    assertThat(distinctWords(g -> g.frequencyPenalty(2)))
        .isGreaterThan(distinctWords(g -> g.frequencyPenalty(-2)));
    assertThat(distinctWords(g -> g.presencePenalty(2)))
        .isGreaterThan(distinctWords(g -> g.presencePenalty(-2)));
  }

  @Test
  void whatChatAdaptsOrThePlanRefusesIsWhatVllmRejects() {
    List<UnaryOperator<GenerationParams.Builder>> rejected =
        List.of(
            g -> g.stopWords("a", "b", "c", "d", "e"),
            g -> g.temperature(0).bestOf(2),
            g -> g.temperature(2.5));

    assertThat(rejected)
        .allSatisfy(
            change ->
                assertThatThrownBy(() -> complete("Hello", change))
                    .isInstanceOfSatisfying(
                        InferenceException.class,
                        e -> assertThat(e.reason()).isEqualTo(InferenceException.Reason.REJECTED)));
  }

  @Test
  void aTemperatureAboveTwoIsRefusedInThePlanBeforeTheUpload() {
    Submission hot = Submission.of(Checkout.CHAT_MODEL).generation(g -> g.temperature(2.5)).build();
    int stored = cluster.store.list("").size();

    RunResult result = cluster.berth.submit(hot, cluster.pipeline(Recipe.fp8()).build()).await();

    assertThat(result.cause())
        .contains("vLLM takes a temperature of at most 2, and this one is 2.5");
    assertThat(cluster.store.list("")).hasSize(stored);
  }

  @Test
  void anExistingVllmIsRecognisedAndHeldToItsLimits() {
    ExistingServer server = ExistingServer.at(endpoint.toBuilder().dialect(Dialect.OPENAI).build());
    DeploymentRequest.Builder request = DeploymentRequest.builder("smol_v1");

    assertThat(server.plan(request.generation(GENERATION).build()).skipReason()).isEmpty();
    assertThatThrownBy(
            () ->
                server.plan(
                    request.generation(GENERATION.toBuilder().temperature(2.5).build()).build()))
        .isInstanceOf(DeploymentRefusedException.class)
        .hasMessageContaining("temperature of at most 2");
    assertThatThrownBy(() -> server.plan(request.generation(GenerationParams.defaults()).build()))
        .hasMessageContaining("a context of 128 tokens");
  }

  private static ModelChat chat(
      PromptFormatter formatter, UnaryOperator<GenerationParams.Builder> change) {
    return ModelChat.builder("smol", endpoint, client, tokenizer)
        .formatter(formatter)
        .generation(change.apply(GENERATION.toBuilder()).build())
        .deadline(PATIENCE)
        .build();
  }

  private static List<String> hotSample(UnaryOperator<GenerationParams.Builder> change) {
    return complete(
            "The capital of Italy is Rome. The capital of France is",
            g -> change.apply(g.temperature(2).topK(0).bestOf(16).maxOutputTokens(1)))
        .candidates()
        .stream()
        .map(Completion.Candidate::text)
        .distinct()
        .toList();
  }

  private static long distinctWords(UnaryOperator<GenerationParams.Builder> change) {
    String text =
        complete(
                "Once upon a time",
                g -> change.apply(g.temperature(0).maxOutputTokens(40).stopWords()))
            .text();
    return Arrays.stream(text.split("\\W+", -1)).distinct().count();
  }

  private static Completion complete(
      String prompt, UnaryOperator<GenerationParams.Builder> change) {
    GenerationParams generation = change.apply(GenerationParams.builder()).build();
    return client.complete(
        endpoint,
        CompletionRequest.builder(Input.text(prompt))
            .generation(generation)
            .seed(1)
            .timeout(PATIENCE)
            .build());
  }

  @Test
  void aControlTokenStaysInTheTextOnlyIfItIsKept() {
    CompletionRequest.Builder request =
        CompletionRequest.builder(
                Input.tokens(tokenizer.encode("<|im_start|>user\nHi<|im_end|>\n")))
            .generation(
                GenerationParams.builder().temperature(0).maxOutputTokens(3).stopWords().build());

    assertThat(client.complete(endpoint, request.build()).text()).startsWith("assistant");
    assertThat(
            client.complete(endpoint, request.keptTokens(List.of("<|im_start|>")).build()).text())
        .startsWith("<|im_start|>assistant");
  }

  @ParameterizedTest
  @CsvSource({"↵Paris↵, ''", "<think>↵hmm</think> Paris↵, hmm"})
  void aModelThatOpensWithALineEndOrReasoningSaysParis(String generated, String reasoning) {
    PromptFormatter pattern =
        PromptFormatter.builder()
            .responseTemplate(("Answer:" + generated.replace('↵', '\n')).repeat(5) + "Answer:")
            .build();

    try (ModelChat chat = chat(pattern, g -> g.temperature(0))) {
      Answer answer = chat.answer(ChatRequest.of(QUESTION));

      assertThat(List.of(answer.reasoning(), answer.text())).containsExactly(reasoning, "Paris");
    }
  }

  @Test
  void withItsOwnTemplateTheModelEndsItsTurnItself() {
    try (ModelChat chat = chat(PromptFormatter.modelTemplate(), g -> g.temperature(0))) {
      Answer answer =
          chat.answer(
              ChatRequest.of(
                  Conversation.builder().user("What is the capital of France?").build()));

      assertThat(answer.text()).contains("Paris");
      assertThat(answer.finishReason()).isEqualTo(FinishReason.END_OF_TURN);
    }
  }
}
