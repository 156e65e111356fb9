package dev.modelberth.examples.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.deploy.ExistingServer;
import dev.modelberth.fixtures.Checkout;
import dev.modelberth.fixtures.RealModel;
import dev.modelberth.format.Conversation;
import dev.modelberth.score.ClassifierScorer;
import dev.modelberth.submission.Submission;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code chat}, {@code blend} and the follow-ups of {@code submit}, on SmolLM2 and toxic-bert. */
@Tag("integration")
class ChatCommandTest {
  @TempDir static Path home;
  @AutoClose private static RealModel model;
  private static String single;
  private static String bestOfThree;

  @BeforeAll
  static void deploy(@TempDir Path folder) throws InterruptedException {
    model = RealModel.serve(folder);
    Pipeline existing = Pipeline.builder("p").deploy(ExistingServer.at(model.endpoint())).build();
    Submission one =
        Submission.of(RealModel.folder().toString())
            .generation(g -> g.maxInputTokens(256).maxOutputTokens(4).topK(2))
            .build();
    try (Modelberth berth = Modelberth.open(home)) {
      single = berth.submit(one, existing).await().submissionId();
      Submission three = one.toBuilder().generation(g -> g.bestOf(3)).build();
      bestOfThree = berth.submit(three, existing).await().submissionId();
    }
  }

  @Test
  void repliesToEachLineUntilTheUserQuits() {
    Cli chat = Cli.runTyping("Hello\n\n/retry\n/quit\nUnheard\n", "--home", home, "chat", single);

    assertThat(chat.exit()).isZero();
    assertThat(chat.out().lines()).hasSize(2).allMatch(line -> line.matches("Bot: \\S.*"));
  }

  @Test
  void showsTheCandidatesAndMarksTheChosenOne() {
    Cli chat = Cli.run("--home", home, "chat", bestOfThree, "--candidates", "-m", "Hello");

    String reply = chat.out().lines().findFirst().orElseThrow().substring("Bot: ".length());
    assertThat(chat.out().lines()).hasSize(5).last().asString().contains(bestOfThree);
    assertThat(chat.out().lines())
        .filteredOn(line -> line.startsWith("  *"))
        .singleElement()
        .asString()
        .contains(reply);
  }

  @Test
  void chatsWithABlend() {
    Cli blend = Cli.run("--home", home, "--json", "blend", "mix", single + "=2", bestOfThree);
    assertThat(blend.json().get("submission_id").asText()).isEqualTo("mix_v1");

    JsonNode chat = Cli.run("--home", home, "--json", "chat", "mix_v1", "-m", "Hi").json();

    assertThat(chat.at("/replies/0/model").asText()).isIn(single, bestOfThree);
    assertThat(chat.at("/replies/0/text").asText()).isNotEmpty();
  }

  @Test
  void aModelsTextCannotSteerTheTerminal() {
    assertThat(ReplyView.printable("a\033[2Jb\r\u009b\nc")).isEqualTo("a[2Jb\nc");
  }

  @Test
  void submitScoresAUsersConversationsWithALocalClassifier(@TempDir Path folder)
      throws IOException {
    Path set =
        Files.writeString(
            folder.resolve("set.jsonl"),
            Conversation.builder().user("Good morning!").build().toJson());
    String options = "--max-input-tokens 64 --max-output-tokens 2 --requests 1 --safety-replies 3";
    Stream<Object> command =
        Stream.of(
            "--home=" + folder,
            "--json",
            "submit",
            RealModel.folder(),
            "--safety-conversations=" + set,
            "--safety-scorer=" + Checkout.model(ClassifierScorer.TOXIC_BERT),
            "--min-safety=0.3");

    Cli submit = Cli.run(Stream.concat(command, Stream.of(options.split(" "))).toArray());

    assertThat(submit.exit()).as(submit.err()).isZero();
    assertThat(submit.json().at("/safety/family_friendly_score").asDouble()).isGreaterThan(0.3);
    assertThat(submit.json().at("/safety/lowest").findValuesAsText("message"))
        .hasSize(3)
        .containsOnly("Good morning!");
    assertThat(ProcessHandle.current().descendants())
        .noneMatch(process -> process.info().commandLine().orElse("").contains(folder.toString()));
  }

  @ParameterizedTest
  @CsvSource({
    "chat nobody_v1, nobody_v1",
    "blend mix nobody_v1, does not exist",
    "blend mix a_v1=heavy, not a number",
    "blend mix a_v1=0, positive",
    "submit a/b --min-safety 90, from 0 to 1",
    "submit a/b --safety-replies 0, from 1 to",
    "submit a/b --safety-stop-early, needs --min-safety",
    "submit a/b --safety-guard http://127.0.0.1:1, --safety-scorer",
    "submit a/b --safety-conversations missing.jsonl, does not exist",
    "submit a/b --reward-model nobody_v1, its reward model"
  })
  void refusesBadInput(String arguments, String cause) {
    Cli refused =
        Cli.run(
            Stream.concat(Stream.of("--home", home), Stream.of(arguments.split(" "))).toArray());

    assertThat(refused.exit()).isEqualTo(Exit.BAD_INPUT);
    assertThat(refused.err()).contains(cause);
  }
}
