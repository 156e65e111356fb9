package dev.modelberth.chat;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.fixtures.RealModel;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.CompletionRequest;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.inference.Input;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** SmolLM2 on llama-server. */
@Tag("integration")
class RealChatTest {
  private static final Conversation QUESTION =
      Conversation.builder().user("Name three colours, and say which you like.").build();

  @AutoClose private static final InferenceClient CLIENT = InferenceClient.create();
  @AutoClose private static final Tokenizer TOKENIZER = Tokenizer.load(RealModel.folder());
  @AutoClose private static RealModel model;

  @BeforeAll
  static void serve(@TempDir Path folder) throws InterruptedException {
    model = RealModel.serve(folder);
  }

  private static ModelChat chat(
      PromptFormatter formatter, UnaryOperator<GenerationParams.Builder> generation) {
    return ModelChat.builder("smol", model.endpoint(), CLIENT, TOKENIZER)
        .formatter(formatter)
        .generation(generation.apply(RealModel.GENERATION.toBuilder().stopWords()).build())
        .deadline(Duration.ofMinutes(2))
        .build();
  }

  private static String greedy(PromptFormatter formatter, String... stopWords) {
    try (ModelChat chat = chat(formatter, g -> g.temperature(0).stopWords(stopWords))) {
      return chat.reply(QUESTION).text();
    }
  }

  @Test
  void bestOfFourReturnsTheLikeliestCandidate() {
    try (ModelChat chat = chat(PromptFormatter.chatMl(), g -> g.bestOf(4).maxOutputTokens(8))) {
      Reply reply = chat.reply(QUESTION);

      List<Double> scores =
          reply.scores().stream().flatMapToDouble(OptionalDouble::stream).boxed().toList();
      double best = reply.candidates().get(reply.chosen()).meanLogProbability().orElseThrow();
      assertThat(reply.candidates()).hasSize(4);
      assertThat(scores).hasSizeGreaterThan(1).allMatch(score -> score < 0 && score <= best);
    }
  }

  @Test
  void theStreamedTextIsTheWholeReplyUpToAStopWordThatSpansTokens() {
    PromptFormatter counting =
        PromptFormatter.builder().responseTemplate("one, two, three, four, five,").build();
    List<String> pieces = new ArrayList<>();

    try (ModelChat chat = chat(counting, g -> g.temperature(0).stopWords("ht, ni"))) {
      assertThat(chat.stream(QUESTION, pieces::add).text())
          .isEqualTo(String.join("", pieces))
          .isEqualTo(chat.reply(QUESTION).text())
          .isEqualTo("six, seven, eig");
      assertThat(pieces).hasSizeGreaterThan(1);
    }
  }

  @Test
  void aControlTokenStopsTheReplyThoughTheServerWouldDropItFromTheText() {
    // With no cue, the model opens the next turn itself.
    PromptFormatter noCue =
        PromptFormatter.chatMl().toBuilder().responseTemplate("").stopWords().build();

    assertThat(greedy(noCue)).startsWith("assistant");
    assertThat(greedy(noCue, "<|im_start|>")).isEmpty();
  }

  /** The cue is a pattern that the model goes on with. */
  @ParameterizedTest
  @CsvSource({"↵Paris↵, ''", "<think>↵hmm</think> Paris↵, hmm"})
  void aModelThatOpensWithALineEndOrReasoningSaysParis(String generated, String reasoning) {
    PromptFormatter pattern =
        PromptFormatter.builder()
            .responseTemplate(("Answer:" + generated.replace('↵', '\n')).repeat(5) + "Answer:")
            .build();

    try (ModelChat chat =
        chat(pattern, g -> g.temperature(0).maxOutputTokens(40).stopWords("\n"))) {
      Answer answer = chat.answer(ChatRequest.of(QUESTION));

      assertThat(List.of(answer.reasoning(), answer.text())).containsExactly(reasoning, "Paris");
      assertThat(answer.outputTokens().orElseThrow()).isLessThan(15);
    }
  }

  @Test
  void withItsOwnTemplateTheModelEndsItsTurnItself() {
    try (ModelChat chat =
        chat(PromptFormatter.modelTemplate(), g -> g.temperature(0).maxOutputTokens(40))) {
      Answer answer =
          chat.answer(
              ChatRequest.of(
                  Conversation.builder()
                      .user("What is the capital of France? Answer in one word.")
                      .build()));

      assertThat(answer.text()).contains("Paris");
      assertThat(answer.finishReason()).isEqualTo(FinishReason.END_OF_TURN);
    }
  }

  @Test
  void aControlTokenStaysInTheTextOnlyIfItIsKept() {
    CompletionRequest.Builder request =
        CompletionRequest.builder(
                Input.tokens(TOKENIZER.encode("<|im_start|>user\nHi<|im_end|>\n")))
            .generation(
                GenerationParams.builder().temperature(0).maxOutputTokens(3).stopWords().build());

    assertThat(CLIENT.complete(model.endpoint(), request.build()).text()).startsWith("assistant");
    assertThat(
            CLIENT
                .complete(model.endpoint(), request.keptTokens(List.of("<|im_start|>")).build())
                .text())
        .startsWith("<|im_start|>assistant");
  }
}
