package dev.modelberth.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class PromptFormatterTest {
  private static final Conversation CHAT =
      Conversation.builder()
          .memory("M")
          .prompt("P")
          .botName("B")
          .userName("U")
          .bot("b")
          .user("u")
          .build();
  private static final String PYTHON =
      """
      {
        'memory_template': "{bot_name}'s persona: {memory}\\n",  # Shown first.

        'prompt_template': '',
        'bot_template': '{bot_name}: {message}</s>\\n',
        'user_template': 'Tú: {message}\\n',
        'response_template': '{bot_name}:',
        'truncate_by_message': False,
      }
      """;

  /** What each family's chat template gives for system M, then user, assistant and user turns. */
  static Stream<Arguments> familiesPrompts() {
    return Stream.of(
        arguments(
            "chatml",
            """
            <|im_start|>system
            M<|im_end|>
            <|im_start|>user
            P<|im_end|>
            <|im_start|>assistant
            B: b<|im_end|>
            <|im_start|>user
            U: u<|im_end|>
            <|im_start|>assistant
            B:\
            """),
        arguments(
            "llama3",
            "<|start_header_id|>system<|end_header_id|>\n\nM<|eot_id|>"
                + "<|start_header_id|>user<|end_header_id|>\n\nP<|eot_id|>"
                + "<|start_header_id|>assistant<|end_header_id|>\n\nB: b<|eot_id|>"
                + "<|start_header_id|>user<|end_header_id|>\n\nU: u<|eot_id|>"
                + "<|start_header_id|>assistant<|end_header_id|>\n\nB:"),
        arguments("mistral", "[INST]M\n\nP[/INST]B: b</s>[INST]U: u[/INST]B:"),
        arguments(
            "gemma",
            "<start_of_turn>user\nM\n\nP<end_of_turn>\n<start_of_turn>model\nB: b<end_of_turn>\n"
                + "<start_of_turn>user\nU: u<end_of_turn>\n<start_of_turn>model\nB:"),
        arguments(
            "glm4",
            "[gMASK]<sop><|system|>\nM<|user|>\nP<|assistant|>\nB: b<|user|>\nU: u<|assistant|>\nB:"),
        arguments("vicuna", "M\n\nP\n\nASSISTANT: B: b</s>\nUSER: U: u\nASSISTANT: B:"),
        arguments("pygmalion", "B's Persona: M\n####\nP\n<START>\nB: b\nU: u\nB:"),
        arguments("history", "B: b\nU: u\n"));
  }

  @ParameterizedTest
  @MethodSource("familiesPrompts")
  void aPresetWritesItsFamilysPromptAndSurvivesStorage(String name, String expected) {
    PromptFormatter preset = PromptFormatter.preset(name);

    assertThat(preset.format(CHAT).text()).isEqualTo(expected);
    assertThat(preset.stopWords()).isNotEmpty();
    assertThat(PromptFormatter.parse(preset.toJson())).isEqualTo(preset).hasSameHashCodeAs(preset);
  }

  @Test
  void findsAPresetHoweverItIsSpelledAndListsThemOtherwise() {
    assertThat(PromptFormatter.preset("Llama-3"))
        .isEqualTo(PromptFormatter.llama3())
        .isNotEqualTo(PromptFormatter.glm4());
    assertThatIllegalArgumentException()
        .isThrownBy(() -> PromptFormatter.preset("alpaca"))
        .withMessageContainingAll("'alpaca'", "chatml, llama3");
  }

  @Test
  void doubledBracesAreLiteral() {
    PromptFormatter json =
        PromptFormatter.builder().userTemplate("{{\"{user_name}\": {{{message}}}}}").build();

    assertThat(json.format(CHAT).text()).isEqualTo("{\"U\": {u}}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Hi {bot_name        | 3 | never closed
          {bot_name {memory}  | 0 | never closed
          a } b               | 2 | closes nothing
          {memory}{botname}   | 8 | {botname} is not a placeholder
          {}                  | 0 | {} is not a placeholder
          So: {message}       | 4 | It takes {bot_name}, {user_name}, {memory}, {prompt}, and
          """)
  void aMalformedTemplateGivesItsNameAndThePosition(String template, int position, String fault) {
    assertThatExceptionOfType(MalformedTemplateException.class)
        .isThrownBy(() -> PromptFormatter.builder().responseTemplate(template))
        .withMessageContainingAll("response_template, position " + position, template, fault);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void readsAPythonLiteralAsWindowsSavesIt(String encoding, @TempDir Path folder)
      throws IOException {
    Path file = folder.resolve("formatter.txt");
    Files.writeString(
        file, "\uFEFF\r\nformatter: " + PYTHON.replace("\n", "\r\n"), Charset.forName(encoding));

    PromptFormatter formatter = PromptFormatter.read(file);

    assertThat(formatter.format(CHAT).text()).isEqualTo("B's persona: M\nB: b</s>\nTú: u\nB:");
    assertThat(formatter.truncateByMessage()).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'user_template'        | 'usr_template'            | unknown key 'usr_template'
          'prompt_template': '', | ``                        | prompt_template is missing
          'prompt_template': ''  | 'prompt_template': None   | prompt_template must be a string, not null
          False                  | 'sometimes'               | truncate_by_message must be true or false
          False                  | True, 'version': 3        | it has version 3
          False                  | True, 'stop_words': ['']  | empty stop word
          False                  | True, 'Bot-Template': ''  | 'Bot-Template' comes twice
          False                  | Flase                     | found Flase at line 8, column 26
          """)
  void namesWhatIsWrongWithAFile(String good, String bad, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> PromptFormatter.parse(PYTHON.replace(good, bad)))
        .withMessageContaining(message);
  }

  @Test
  void refusesAFileOverOneMebibyte() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> PromptFormatter.parse(PYTHON + " ".repeat(1 << 20)))
        .withMessageContaining("limit of 1 MiB");
  }
}
