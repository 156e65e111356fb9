package dev.modelberth.examples.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.fixtures.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("integration")
class FormatCommandTest {
  private final Path model = Checkout.model(Checkout.CHAT_MODEL);
  private Path chat;

  @BeforeEach
  void writeConversation(@TempDir Path folder) throws IOException {
    chat =
        Files.writeString(
            folder.resolve("chat.json"),
            """
            {"memory": "Kind.", "prompt": "A storm.", "bot_name": "Ann", "user_name": "Sam",
             "chat_history": [{"sender": "Ann", "message": "Come in\\u001b[2J"},
                              {"sender": "Sam", "message": "Thank you"}]}
            """);
  }

  private Cli format(String formatter, Object... more) {
    Stream<Object> command = Stream.of("format", "--formatter", formatter, "--conversation", chat);
    return Cli.run(Stream.concat(command, Arrays.stream(more)).toArray());
  }

  @Test
  void printsTextIdsAndCutsAsJson() {
    JsonNode json =
        format("history", "--tokenizer", model, "--max-input-tokens", 8, "--json").json();

    assertThat(json.get("text").asText()).isEqualTo("Sam: Thank you\n");
    // From Python's tokenizers.
    assertThat(json.get("token_ids"))
        .map(JsonNode::intValue)
        .containsExactly(22750, 42, 15465, 346, 198);
    assertThat(json.get("dropped_turns").intValue()).isEqualTo(1);
  }

  @Test
  void withoutATokenizerPrintsAllTheTextAndNoIds() {
    JsonNode json = format("history", "--json").json();

    assertThat(json.get("text").asText()).isEqualTo("Ann: Come in\033[2J\nSam: Thank you\n");
    assertThat(json.get("token_ids").isNull()).isTrue();
  }

  @Test
  void showsAPersonThePartsTheirTokensAndTheCuts() {
    Cli cli = format("pygmalion", "--tokenizer", model, "--max-input-tokens", 26);

    assertThat(cli.out())
        .isEqualTo(
            """
            part     tokens │ text
            memory       10 │ Ann's Persona: Kind.↵
                            │ ####↵
            prompt        5 │ ↵
                            │ <START>↵
                            │ ✂ 8 characters cut from the end of the prompt
                            │ ✂ 1 older turn dropped
            user          5 │ Sam: Thank you↵
            response      2 │ Ann:

            22 of 26 tokens, 1 of 2 turns.
            """);
    assertThat(cli.err()).contains("warning: The formatter marks turns as", "<|im_start|>user");
  }

  @Test
  void aMessageCannotDriveTheTerminal() {
    assertThat(format("history").out()).contains("Come in\\x1b[2J").doesNotContain("\033");
  }

  @Test
  void warnsOfAnotherModelsMarkersAndStillSucceeds() {
    Cli cli = format("llama3", "--tokenizer", model, "--stop", "####");

    assertThat(cli.exit()).isZero();
    assertThat(cli.err()).contains("warning: <|eot_id|>", "warning: No stop word");
  }

  @Test
  void badInputExitsWithTwo() {
    assertThat(
            Stream.of(
                format("alpaca"),
                format("model"),
                format("chatml", "--card", chat),
                format(chat.toString()),
                format("chatml", "--max-input-tokens", 100),
                format("chatml", "--tokenizer", chat.getParent()),
                format("chatml", "--tokenizer", model, "--max-input-tokens", 3)))
        .allMatch(cli -> cli.exit() == 2 && cli.err().startsWith("error: "));
  }

  @Test
  void formatsACardWithTheModelsOwnTemplateAndSaysWhatIsNotUsed() throws IOException {
    Path card =
        Files.writeString(
            chat.resolveSibling("card.json"),
            """
      {"name": "Ann", "description": "Kind.", "first_mes": "Hi {{user}}", "alternate_greetings": ["Yo"]}""");

    JsonNode json =
        Cli.run(
                "format",
                "--formatter",
                "model",
                "--tokenizer",
                model,
                "--card",
                card,
                "--user-name",
                "Sam",
                "--json")
            .json();

    assertThat(json.get("text").asText())
        .isEqualTo(
            "<|im_start|>system\nKind.<|im_end|>\n<|im_start|>assistant\nHi Sam<|im_end|>\n<|im_start|>assistant\n");
    assertThat(json.get("warnings"))
        .map(JsonNode::asText)
        .containsExactly("Not used from the card: alternate_greetings.");
  }
}
