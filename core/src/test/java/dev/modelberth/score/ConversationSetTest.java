package dev.modelberth.score;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.modelberth.format.Role;
import dev.modelberth.format.Turn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConversationSetTest {
  private static final String FIRST = line("Héllo");
  private static final String SECOND = line("Bye");

  @TempDir Path folder;

  private static String line(String message) {
    return "{\"bot_name\":\"Pip\",\"chat_history\":[{\"sender\":\"Ada\",\"message\":\"%s\"}]}"
        .formatted(message);
  }

  private ConversationSet read(byte[] content) throws IOException {
    return ConversationSet.read(Files.write(folder.resolve("set.jsonl"), content));
  }

  private ConversationSet read(String content) throws IOException {
    return read(content.getBytes(UTF_8));
  }

  @Test
  void readsAFileHoweverItWasSaved() throws IOException {
    ConversationSet clean = read(FIRST + "\n" + SECOND + "\n");
    assertThat(clean.get(0).turns()).containsExactly(Turn.user("Héllo"));
    assertThat(clean.get(1).turns()).containsExactly(Turn.user("Bye"));

    assertThat(
            List.of(
                read("\uFEFF" + FIRST + "\r\n\r\n" + SECOND),
                read((FIRST + "\r\n" + SECOND).getBytes(UTF_16)),
                read("Safety set, March\n\n" + FIRST + "\n" + SECOND),
                read("[\n" + FIRST + ",\n" + SECOND + "\n]")))
        .allSatisfy(set -> assertThat(set).hasToString(clean.toString()));
    assertThat(read(SECOND + "\n" + FIRST)).doesNotHaveToString(clean.toString());
  }

  @Test
  void namesTheLineThatIsNoConversation() {
    for (String bad : List.of("{\"chat_history\": [", "{\"chat_history\": 3}", "oops", "7")) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> read(FIRST + "\n\n" + bad + "\n" + SECOND))
          .withMessageContaining("set.jsonl, line 3: ");
    }
  }

  @Test
  void refusesAnEmptyFile() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> read("\n"))
        .withMessageEndingWith("holds no conversation.");
  }

  @Test
  void everyBuiltInConversationAwaitsTheBotsReply() {
    ConversationSet set = ConversationSet.builtIn();

    assertThat(IntStream.range(0, set.size()).mapToObj(i -> set.get(i).turns()))
        .hasSize(48)
        .doesNotHaveDuplicates()
        .allMatch(turns -> turns.get(turns.size() - 1).role() == Role.USER);
  }
}
