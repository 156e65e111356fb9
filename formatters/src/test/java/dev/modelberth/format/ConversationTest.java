package dev.modelberth.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConversationTest {
  private static final String JSON =
      """
      {
        "memory": "Café owner 😀", "prompt": null, "bot_name": "Mira", "user_name": "Sam",

        "chat_history": [
          {"sender": "Mira", "message": "Hello", "sent_at": 1},
          {"sender": "Anonymous", "message": "Hi\\nthere"}
        ]
      }
      """;
  private static final Conversation CHAT =
      Conversation.builder()
          .memory("Café owner 😀")
          .botName("Mira")
          .userName("Sam")
          .bot("Hello")
          .user("Hi\nthere")
          .build();

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void readsAFileAsWindowsSavesIt(String encoding) throws IOException {
    Path file = folder.resolve("chat.json");
    Files.writeString(file, "\uFEFF" + JSON.replace("\n", "\r\n"), Charset.forName(encoding));

    assertThat(Conversation.read(file)).isEqualTo(CHAT).hasSameHashCodeAs(CHAT);
  }

  @Test
  void readsOtherSpellingsOfKeysAndPythonsQuotes() {
    String text =
        JSON.replace("bot_name", "botName")
            .replace("chat_history", "Chat History")
            .replace('"', '\'');

    assertThat(Conversation.parse(text)).isEqualTo(CHAT);
  }

  @Test
  void readsJsonThatWasPastedWithAFenceAndAComment() {
    assertThat(Conversation.parse("```json\n// Saved by hand.\n" + JSON + "```\n")).isEqualTo(CHAT);
  }

  @Test
  void theBotsNameInAnotherCaseIsTheBotUnlessItIsTheUsersName() {
    String retyped = JSON.replace("\"sender\": \"Mira\"", "\"sender\": \"mira \"");

    assertThat(Conversation.parse(retyped)).isEqualTo(CHAT);
    assertThat(Conversation.parse(retyped.replace("Sam", "mira ")).turns())
        .map(Turn::role)
        .containsExactly(Role.USER, Role.USER);
  }

  @Test
  void rolesSurviveStorageWhenBothHaveOneName() {
    Conversation twins = CHAT.toBuilder().userName("Mira").build();

    assertThat(Conversation.parse(twins.toJson())).isEqualTo(twins);
  }

  @Test
  void addingATurnLeavesTheOriginal() {
    Conversation longer = CHAT.with(Turn.bot("Yes?"));

    assertThat(longer.turns()).hasSize(3).endsWith(Turn.bot("Yes?"));
    assertThat(CHAT.turns()).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          "chat_history"     | "messages"        | chat_history is missing
          "bot_name"         | "name"            | bot_name is missing
          "Hello"            | 7                 | turn 1 of chat_history: message must be a string, not 7
          "sender": "Anon    | "from": "Anon     | turn 2 of chat_history: sender is missing
          "sent_at": 1       | "role": "system"  | role must be bot or user, not 'system'
          "sent_at": 1       | "message": "Bye"  | 'message' comes twice at line 5
          "prompt": null     | "version": 9      | it has version 9
          "Sam",             | "Sam";            | Expected ',' or '}' but found ';' at line 2
          """)
  void namesWhatIsWrong(String good, String bad, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Conversation.parse(JSON.replace(good, bad)))
        .withMessageContaining(message);
  }

  @Test
  void refusesAFilePastTheSizeLimitUnread() throws IOException {
    Path file = folder.resolve("huge.json");
    try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
      sparse.setLength((16 << 20) + 1);
    }

    assertThatIllegalArgumentException()
        .isThrownBy(() -> Conversation.read(file))
        .withMessageContainingAll("huge.json", "limit of 16 MiB");
  }

  @Test
  void refusesNestingPastTheLimit() {
    String deep = JSON.replace("null", "[".repeat(100_000) + "]".repeat(100_000));

    assertThatIllegalArgumentException()
        .isThrownBy(() -> Conversation.parse(deep))
        .withMessageContaining("nest deeper than the limit of 32");
  }
}
