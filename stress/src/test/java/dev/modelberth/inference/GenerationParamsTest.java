package dev.modelberth.inference;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.NotEmpty;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GenerationParamsTest {
  @ParameterizedTest
  @CsvSource({
    "glm-moe-vllm, 40, 80, 5",
    "mistral-12b-persona, 25, 64, 1",
    "mistral-24b-titled, 40, 64, 5"
  })
  void publishedRecordsLoadAsTheyStand(String record, int topK, int output, int words)
      throws IOException {
    GenerationParams params =
        GenerationParams.parse(Records.find(record, "^generation_params: (.+)").get(0));

    assertThat(List.of(params.topK(), params.maxOutputTokens(), params.bestOf()))
        .containsExactly(topK, output, 8);
    assertThat(params.stopWords()).hasSize(words).noneMatch(word -> word.contains("\\"));
  }

  @Test
  void readsPythonsSpellingOfEachValue() {
    GenerationParams params =
        GenerationParams.parse(
            "\uFEFF{'top_k': None,\r\n 'best_of': 4.0, 'stopping_words': ('\\n', \"it's\", 'a\\'\"b', '\\x1b', '\\U000e0001', 'None (x),]',),}");

    assertThat(params.stopWords())
        .containsExactly(
            "\n",
            "it's",
            "a'\"b",
            Character.toString(0x1b),
            Character.toString(0xe0001),
            "None (x),]");
    assertThat(params.topK()).isEqualTo(40);
    assertThat(params.bestOf()).isEqualTo(4);
  }

  @Test
  void namesEveryFaultInOneMessage() {
    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                GenerationParams.parse(
                    "{'temperature': -1, 'top_p': 0, 'min_p': NaN, 'top_k': 1.5, 'best_of': True, 'topk': 1, 'stopping_words': [''], 'frequency_penalty': 3}"))
        .withMessageContainingAll(
            "temperature is -1",
            "top_p is 0",
            "min_p is NaN",
            "top_k is 1.5",
            "best_of is true",
            "topk is not",
            "empty word",
            "frequency_penalty is 3");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "'' | JSON object",
        "[1] | JSON object",
        "{\"top_k\": | line 1",
        "{\"top_k\":1,\"top_k\":2} | Duplicate",
        "{} {} | Trailing"
      })
  void refusesWhatIsNotOneObject(String text, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> GenerationParams.parse(text))
        .withMessageContaining(cause);
  }

  @Test
  void refusesTextPastItsLimits() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> GenerationParams.parse(" ".repeat(70_000)))
        .withMessageContaining("64 KB");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> GenerationParams.parse("[".repeat(60_000)))
        .withMessageContaining("nesting");
  }

  @Property(tries = 200, seed = "1")
  void anyStoppingWordsSurviveStorage(@ForAll List<@NotEmpty String> words) {
    GenerationParams params = GenerationParams.builder().temperature(0.7).stopWords(words).build();

    assertThat(GenerationParams.parse(params.toJson())).isEqualTo(params);
  }
}
