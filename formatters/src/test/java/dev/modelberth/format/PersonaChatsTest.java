package dev.modelberth.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Google's Synthetic-Persona-Chat (CC BY 4.0) through the formatters of real submissions. */
@Tag("integration")
class PersonaChatsTest {
  private static final Pattern CSV_FIELD =
      Pattern.compile("\\G(?:\"((?:[^\"]++|\"\")*+)\"|([^,\\r\\n]*+))(?:,|\\r?\\n)");

  @ParameterizedTest
  @CsvSource({
    "glm-moe-vllm.txt, glm4",
    "mistral-12b-persona.txt, " + Models.SMOL,
    "mistral-24b-titled.txt, mistral"
  })
  void aThousandChatsFollowTheRules(String record, String model) throws IOException {
    String line =
        Files.readAllLines(Models.shared("records/" + record)).stream()
            .filter(text -> text.startsWith("formatter:"))
            .findFirst()
            .orElseThrow();
    PromptFormatter asRecorded = PromptFormatter.parse(line);
    PromptFormatter byTokens = asRecorded.toBuilder().truncateByMessage(false).build();
    List<Conversation> chats = chats();

    int cut = 0;
    for (int i = 0; i < chats.size(); i++) {
      int budget = List.of(64, 128, 256, 512, 1024).get(i % 5);
      Rules rules = new Rules(model, i % 2 == 0 ? asRecorded : byTokens, chats.get(i), budget);
      cut += rules.check().cuts().any() ? 1 : 0;
    }

    assertThat(chats).hasSize(1000);
    assertThat(cut).as("chats that were over budget").isBetween(500, 999);
  }

  private static List<Conversation> chats() throws IOException {
    String csv;
    try (InputStream in =
        new GZIPInputStream(
            Files.newInputStream(Models.shared("conversations/synthetic-persona-chat.csv.gz")))) {
      csv = new String(in.readAllBytes(), UTF_8).strip() + "\n";
    }
    List<String> fields =
        CSV_FIELD
            .matcher(csv)
            .results()
            .map(
                field ->
                    field.group(1) == null ? field.group(2) : field.group(1).replace("\"\"", "\""))
            .toList();
    List<Conversation> chats = new ArrayList<>();
    for (int row = 3; row < fields.size(); row += 3) {
      Conversation.Builder chat =
          Conversation.builder()
              .botName("Mira")
              .prompt(fields.get(row))
              .memory(fields.get(row + 1));
      for (String line : fields.get(row + 2).lines().toList()) {
        Role role = line.startsWith("User 2:") ? Role.BOT : Role.USER;
        chat.turn(new Turn(role, line.replaceFirst("^User \\d: *", "")));
      }
      chats.add(chat.build());
    }
    return chats;
  }
}
