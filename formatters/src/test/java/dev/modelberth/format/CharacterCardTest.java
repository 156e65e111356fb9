package dev.modelberth.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CharacterCardTest {
  private static final String V1 =
      """
      {"name": "Mira", "description": "{{Char}} keeps a lighthouse.", "personality": "dry", "scenario": "<USER> is lost.",
       "first_mes": "Come in, {{user}}.", "mes_example": "<START>\\r\\n{{user}}: Hi\\r\\n<BOT>: Evening.\\n<start>\\n{{char}}: Storm."}""";
  private static final String V3 =
      """
      {"spec": "chara_card_v3", "data": {"name": "Mira Vale", "nickname": "Mira", "system_prompt": "{{original}} Be brief.",
       "description": "{{// note}}{{pick:{{char}},{{char}}}} rolls {{roll:d1}} at {{time}}.", "creator_notes": "secret", "first_mes": "",
       "alternate_greetings": ["Yo"], "post_history_instructions": "", "extensions": {},
       "character_book": {"entries": [{"content": "The sea.", "constant": true, "position": "before_char"},
         {"content": "Off.", "constant": true, "enabled": false}, {"content": "Keyed.", "keys": ["k"]}]}}}""";

  @TempDir Path folder;

  private Path png(String... keywordsAndCards) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    bytes.write(HexFormat.of().parseHex("89504e470d0a1a0a"));
    for (int i = 0; i < keywordsAndCards.length; i += 2) {
      byte[] chunk =
          ("tEXt"
                  + keywordsAndCards[i]
                  + "\0"
                  + Base64.getEncoder().encodeToString(keywordsAndCards[i + 1].getBytes(UTF_8)))
              .getBytes(UTF_8);
      CRC32 checksum = new CRC32();
      checksum.update(chunk);
      bytes.write(
          ByteBuffer.allocate(chunk.length + 8)
              .putInt(chunk.length - 4)
              .put(chunk)
              .putInt((int) checksum.getValue())
              .array());
    }
    return Files.write(folder.resolve("card.png"), bytes.toByteArray());
  }

  @Test
  void versionsOneAndTwoGiveThePersonaExamplesAndGreeting() throws IOException {
    Conversation expected =
        Conversation.builder()
            .botName("Mira")
            .userName("{{char}}")
            .memory(
                "Mira keeps a lighthouse.\n\nMira's personality: dry\n\nScenario: {{char}} is lost.")
            .prompt("{{char}}: Hi\nMira: Evening.\n\nMira: Storm.")
            .bot("Come in, {{char}}.")
            .build();

    assertThat(CharacterCard.parse(V1).toConversation("{{char}}").toJson())
        .isEqualTo(expected.toJson());
    assertThat(
            CharacterCard.read(png("chara", "{\"spec\": \"chara_card_v2\", \"data\": " + V1 + "}"))
                .toConversation("{{char}}"))
        .isEqualTo(expected);
    assertThat(CharacterCard.parse(V1).unused()).isEmpty();
  }

  @Test
  void versionThreeWinsInAPngAndSaysWhatIsNotUsed() throws IOException {
    CharacterCard card = CharacterCard.read(png("chara", V1, "ccv3", V3));

    assertThat(card.toConversation("Sam").memory())
        .isEqualTo("Be brief.\n\nThe sea.\n\nMira rolls 1 at {{time}}.");
    assertThat(card.toConversation("Sam").turns()).isEmpty();
    assertThat(card.unused())
        .hasSize(3)
        .asString()
        .contains("character_book: 1", "alternate_greetings", "{{time}}");
  }

  @Test
  void whatIsNoCardIsRefusedWithTheCause() throws IOException {
    assertThatThrownBy(() -> CharacterCard.read(png("Comment", "x")))
        .hasMessageContaining("card.png holds no card");
    Path cut =
        Files.write(
            folder.resolve("cut.png"), Arrays.copyOf(Files.readAllBytes(png("chara", V1)), 60));
    assertThatThrownBy(() -> CharacterCard.read(cut)).hasMessageContaining("cut short");
    assertThatThrownBy(() -> CharacterCard.parse("{\"bot_name\": \"Mira\"}"))
        .hasMessageContaining("name is missing");
  }
}
