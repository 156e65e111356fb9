package dev.modelberth.chat;

import static com.github.tomakehurst.wiremock.client.WireMock.aResponse;
import static com.github.tomakehurst.wiremock.client.WireMock.okJson;
import static com.github.tomakehurst.wiremock.client.WireMock.serverError;
import static dev.modelberth.chat.StandIn.HELLO;
import static dev.modelberth.chat.StandIn.candidates;
import static dev.modelberth.chat.StandIn.chunks;
import static dev.modelberth.chat.StandIn.hang;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.tomakehurst.wiremock.client.WireMock;
import dev.modelberth.chat.ChatException.Reason;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.score.Candidate;
import dev.modelberth.score.RewardModel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("integration")
class ModelChatTest {
  @RegisterExtension static final StandIn SERVER = new StandIn();

  private static GenerationParams bestOf(int n, String... stopWords) {
    return GenerationParams.builder().bestOf(n).stopWords(stopWords).build();
  }

  private static ModelChat choosingBy(RewardModel reward, String... texts) {
    return SERVER.chat(
        "m",
        candidates(texts),
        chat ->
            chat.generation(bestOf(texts.length, "\n"))
                .rewardModel(reward)
                .rewardTimeout(Duration.ofSeconds(1))
                .breaker(2, Duration.ofMinutes(1)));
  }

  private static Reason failureOf(Chat chat) {
    return catchThrowableOfType(ChatException.class, () -> chat.reply(HELLO)).reason();
  }

  @Test
  void choosesTheHighestMeanLogProbabilityByDefault() {
    Reply reply = choosingBy(RewardModel.meanLogProbability(), "ab", "abcd", "a").reply(HELLO);

    assertThat(reply.model()).isEqualTo("m");
    assertThat(reply.text()).isEqualTo("abcd");
    assertThat(reply.scores()).map(OptionalDouble::getAsDouble).containsExactly(-1.0, -0.5, -2.0);
    assertThat(reply.rewardFailure()).isEmpty();
  }

  @Test
  void anEmptyCandidateLosesHoweverLikelyItIs() {
    Reply reply =
        choosingBy(RewardModel.meanLogProbability(), " ".repeat(20), "a", "ab").reply(HELLO);

    assertThat(reply.text()).isEqualTo("ab");
    assertThat(reply.scores().get(0)).isEmpty();
  }

  @Test
  void cutsEachCandidateAtItsEarliestStopWordBeforeScoring() {
    List<Candidate> seen = new ArrayList<>();
    RewardModel reward =
        (conversation, candidates) -> {
          seen.addAll(candidates);
          return List.of(1.0, 2.0);
        };
    Chat chat =
        SERVER.chat(
            "m",
            candidates(" One. You: a ####", " Two.#### You: b"),
            builder -> builder.generation(bestOf(2, "####", "You:")).rewardModel(reward));

    assertThat(chat.reply(HELLO).text()).isEqualTo("Two.");
    assertThat(seen).map(Candidate::text).containsExactly("One.", "Two.");
    assertThat(SERVER.requests("m").get(0).has("logprobs")).isFalse();
  }

  @Test
  void sendsAStopWordThatIsAControlTokenAsItsId() {
    SERVER
        .chat("m", candidates("Hi"), chat -> chat.generation(bestOf(1, "<|endoftext|>", "You:")))
        .reply(HELLO);

    // tokenizer.json has <|endoftext|> at 0, and the formatter's <|im_end|> at 2.
    JsonNode request = SERVER.requests("m").get(0);
    assertThat(request.get("stop_token_ids")).map(JsonNode::asInt).contains(0, 2);
    assertThat(request.get("stop"))
        .map(JsonNode::asText)
        .contains("<|im_end|>")
        .doesNotContain("You:");
    assertThat(request.get("prompt")).allMatch(JsonNode::isInt);
  }

  @Test
  void cutsAtStopWordsItselfAndGivesALoadTestFourToSend() {
    ModelChat chat =
        SERVER.chat(
            "m", candidates("Hi E there"), it -> it.generation(bestOf(1, "A", "B", "C", "D", "E")));

    assertThat(chat.reply(HELLO).text()).isEqualTo("Hi");
    assertThat(chat.request(HELLO).generation().stopWords()).containsExactly("A", "B", "C", "D");
  }

  @Test
  void oneCallersHasteOrBadRequestsLeaveTheBreakerClosed() {
    ModelChat hasty = SERVER.chat("a", hang(), chat -> chat.breaker(2, Duration.ofMinutes(1)));
    ModelChat wrong =
        SERVER.chat(
            "b", aResponse().withStatus(400), chat -> chat.breaker(2, Duration.ofMinutes(1)));
    ModelChat lost =
        SERVER.chat(
            "c", aResponse().withStatus(404), chat -> chat.breaker(2, Duration.ofMinutes(1)));

    for (int i = 0; i < 5; i++) {
      assertThatThrownBy(() -> hasty.reply(HELLO, Duration.ofMillis(20)))
          .hasMessageContaining("did not answer");
      assertThat(failureOf(wrong)).isEqualTo(Reason.SERVER);
      failureOf(lost);
    }

    assertThat(List.of(hasty, wrong, lost))
        .map(Chat::isAvailable)
        .containsExactly(true, true, false);
  }

  @Test
  void keepsTheLastWordWhenTheServerHasAlreadyDroppedTheStopToken() {
    assertThat(SERVER.chat("m", candidates("Good morning")).reply(HELLO).text())
        .isEqualTo("Good morning");
  }

  @Test
  void givesTheSameReplyWithOrWithoutALeadingSpace() {
    assertThat(SERVER.chat("a", candidates(" Hi there")).reply(HELLO).text())
        .isEqualTo(SERVER.chat("b", candidates("Hi there")).reply(HELLO).text())
        .isEqualTo("Hi there");
  }

  @Test
  void streamsOneCandidateOnTheCallersThread() {
    Chat chat =
        SERVER.chat(
            "m",
            chunks(" Hi", " there", " Yo", "u: no"),
            builder -> builder.generation(bestOf(4, "You:")));
    Thread caller = Thread.currentThread();
    List<String> pieces = new ArrayList<>();

    Reply reply =
        chat.stream(
            HELLO,
            piece -> {
              assertThat(Thread.currentThread()).isSameAs(caller);
              pieces.add(piece);
            });

    assertThat(pieces).containsExactly("Hi", " there");
    assertThat(reply.text()).isEqualTo("Hi there");
    assertThat(SERVER.requests("m").get(0).has("n")).isFalse();
  }

  @Test
  void whatAConsumerThrowsIsRethrownAndNotHeldAgainstTheModel() {
    Chat chat = SERVER.chat("m", chunks("Hi"), builder -> builder.breaker(1, Duration.ofHours(1)));
    RuntimeException gone = new IllegalStateException("the reader left");

    assertThatThrownBy(
            () ->
                chat.stream(
                    HELLO,
                    piece -> {
                      throw gone;
                    }))
        .isSameAs(gone);
    assertThat(chat.isAvailable()).isTrue();
  }

  @Test
  void aFailingRewardModelFlagsTheFirstCandidateAndIsSoonLeftAlone() {
    AtomicInteger calls = new AtomicInteger();
    Chat chat =
        choosingBy(
            (conversation, candidates) -> {
              throw new IllegalStateException("down " + calls.incrementAndGet());
            },
            "first",
            "second");

    assertThat(chat.reply(HELLO).rewardFailure()).hasValue("The reward model of m failed: down 1");
    chat.reply(HELLO);
    Reply third = chat.reply(HELLO);

    assertThat(third.text()).isEqualTo("first");
    assertThat(third.scores()).allMatch(OptionalDouble::isEmpty);
    assertThat(third.rewardFailure().orElseThrow()).contains("breaker is open");
    assertThat(calls).hasValue(2);
    assertThat(chat.isAvailable()).isTrue();
  }

  @Test
  void aHungRewardModelIsInterruptedAndTheReplyFlagged() {
    CompletableFuture<Exception> interrupted = new CompletableFuture<>();
    RewardModel hung =
        (conversation, candidates) -> {
          try {
            new CountDownLatch(1).await();
          } catch (InterruptedException e) {
            interrupted.complete(e);
          }
          return List.of(0.0, 1.0);
        };

    Reply reply = choosingBy(hung, "first", "second").reply(HELLO);

    assertThat(reply.text()).isEqualTo("first");
    assertThat(reply.rewardFailure().orElseThrow()).contains("did not answer within 1 s");
    assertThat(interrupted).succeedsWithin(Duration.ofSeconds(10));
  }

  @Test
  void scoresThatMakeNoSenseFlagTheReply() {
    for (List<Double> scores : List.of(List.of(1.0), List.of(1.0, Double.NaN))) {
      Reply reply = choosingBy((conversation, candidates) -> scores, "a", "b").reply(HELLO);

      assertThat(reply.text()).isEqualTo("a");
      assertThat(reply.rewardFailure().orElseThrow()).contains("a number for each of 2");
    }
  }

  @Test
  void aServerWithoutLogProbabilitiesFlagsTheReply() {
    String body = "{\"choices\":[{\"index\":0,\"text\":\"a\"},{\"index\":1,\"text\":\"b\"}]}";

    Reply reply = SERVER.chat("m", okJson(body), chat -> chat.generation(bestOf(2))).reply(HELLO);

    assertThat(reply.rewardFailure().orElseThrow()).contains("no log-probabilities");
  }

  @Test
  void aHungModelMissesItsDeadline() {
    Chat chat = SERVER.chat("m", hang(), builder -> builder.deadline(Duration.ofMillis(200)));

    assertThat(failureOf(chat)).isEqualTo(Reason.DEADLINE);
    assertThatThrownBy(() -> chat.stream(HELLO, piece -> {}))
        .hasMessageStartingWith("m did not answer within");
  }

  @Test
  void theBreakerOpensOnFailuresAndClosesOnceTheModelIsBack() {
    Chat chat =
        SERVER.chat("m", serverError(), builder -> builder.breaker(2, Duration.ofSeconds(1)));

    assertThat(List.of(failureOf(chat), failureOf(chat), failureOf(chat)))
        .containsExactly(Reason.SERVER, Reason.SERVER, Reason.BREAKER_OPEN);
    assertThat(SERVER.requests("m")).hasSize(2);

    SERVER.answer("m", candidates("Back"));
    await().until(chat::isAvailable);
    assertThat(List.of(chat.reply(HELLO).text(), chat.reply(HELLO).text())).containsOnly("Back");
  }

  @Test
  void theBulkheadRefusesAtOnceAndCloseEndsWhatIsInProgress() {
    ModelChat chat = SERVER.chat("m", hang(), builder -> builder.maxConcurrentReplies(1));
    CompletableFuture<Reason> first = CompletableFuture.supplyAsync(() -> failureOf(chat));
    await().until(() -> SERVER.requests("m").size() == 1);

    assertThat(failureOf(chat)).isEqualTo(Reason.BUSY);

    chat.close();
    assertThat(first).succeedsWithin(Duration.ofSeconds(10)).isEqualTo(Reason.CLOSED);
    assertThat(failureOf(chat)).isEqualTo(Reason.CLOSED);
  }

  @Test
  void anInterruptedCallerStaysInterruptedAndTheModelIsNotBlamed() {
    Chat chat = SERVER.chat("m", hang(), builder -> builder.breaker(1, Duration.ofHours(1)));

    Thread.currentThread().interrupt();
    Reason reason = failureOf(chat);

    assertThat(Thread.interrupted()).isTrue();
    assertThat(reason).isEqualTo(Reason.INTERRUPTED);
    assertThat(chat.isAvailable()).isTrue();
  }

  @Test
  void aReplyMayOpenWithALineEndOrWithReasoning() {
    assertThat(SERVER.chat("a", chunks("\n", "Paris", "\nUser:")).reply(HELLO).text())
        .isEqualTo("Paris");
    List<String> thoughts = new ArrayList<>();
    List<String> words = new ArrayList<>();

    Answer answer =
        Blend.builder("b")
            .member(SERVER.chat("b", chunks("<think>\nh", "mm</think> Par", "is\nUser:")), 1)
            .build()
            .answer(
                ChatRequest.builder(HELLO).onReasoning(thoughts::add).onText(words::add).build());

    assertThat(thoughts).containsExactly("h", "mm");
    assertThat(words).containsExactly("Par", "is");
    assertThat(List.of(answer.reasoning(), answer.text())).containsExactly("hmm", "Paris");
    assertThat(answer.finishReason()).isEqualTo(FinishReason.STOP_WORD);
  }

  @Test
  void withTheModelsTemplateALineEndStopsOnlyIfItIsNamed() {
    StandIn.Options own = chat -> chat.formatter(PromptFormatter.modelTemplate());

    assertThat(SERVER.chat("a", candidates("One\nTwo"), own).reply(HELLO).text())
        .isEqualTo("One\nTwo");
    assertThat(SERVER.requests("a").get(0).get("stop_token_ids"))
        .map(JsonNode::asInt)
        .containsExactly(2);
    assertThat(
            SERVER
                .chat(
                    "b",
                    candidates("One\nTwo"),
                    chat -> own.apply(chat).generation(bestOf(1, "\n")))
                .reply(HELLO)
                .text())
        .isEqualTo("One");
  }

  @Test
  void aStopWordEndsTheCallWithoutWaitingForTheServer() {
    String endless = StandIn.events("Hi\n") + StandIn.events("more").repeat(600);

    Chat chat = SERVER.chat("m", WireMock.ok(endless).withChunkedDribbleDelay(200, 60_000));

    assertThat(chat.reply(HELLO, Duration.ofSeconds(20)).text()).isEqualTo("Hi");
  }
}
