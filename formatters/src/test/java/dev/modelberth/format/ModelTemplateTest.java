package dev.modelberth.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Templates of our own making, on the llama3 stand-in: 0 is its BOS, 1 its EOS, 4 its end of turn.
 */
class ModelTemplateTest {
  private static final PromptFormatter MODEL = PromptFormatter.modelTemplate();
  private static final Conversation HELLO = Conversation.builder().user("Hello").build();
  private static final String TOKENS =
      "\"bos_token\": \"<|begin_of_text|>\", \"eos_token\": \"<|end_of_text|>\"";
  private static final String LLAMA =
      "{{ bos_token }}{% for m in messages %}<|start_header_id|>{{ m.role }}<|end_header_id|>\n\n{{ m.content | trim }}<|eot_id|>{% endfor %}{% if add_generation_prompt %}<|start_header_id|>assistant<|end_header_id|>\n\n{% endif %}";
  private static final String STRICT =
      "{% for m in messages %}{% if m.role != ['user', 'assistant'][loop.index0 % 2] %}{{ raise_exception('Roles must alternate') }}{% endif %}{{ '[INST]' + m.content + '[/INST]' if m.role == 'user' else m.content + eos_token }}{% endfor %}";

  private static Map<String, byte[]> files(String template) {
    return Models.standIn(
        "chat_template.jinja", template, "tokenizer_config.json", "{" + TOKENS + "}");
  }

  private static Map<String, byte[]> withPostProcessor(Map<String, byte[]> files, String json)
      throws IOException {
    ObjectMapper mapper = new ObjectMapper();
    ObjectNode definition = (ObjectNode) mapper.readTree(files.get("tokenizer.json"));
    files.put(
        "tokenizer.json",
        mapper.writeValueAsBytes(definition.set("post_processor", mapper.readTree(json))));
    return files;
  }

  private static Prompt format(String template, Conversation chat, int budget) {
    try (Tokenizer tokenizer = Tokenizer.of(files(template))) {
      return MODEL.format(chat, tokenizer, budget);
    }
  }

  @Test
  void adaptsWhatATemplateRefusesAndLosesNoText() {
    Conversation greeted = Conversation.builder().bot("Hi").user("A").user("B").build();

    assertThat(format(STRICT, greeted, 999).text())
        .isEqualTo("[INST][/INST]Hi<|end_of_text|>[INST]A\n\nB[/INST]");
    assertThat(format(STRICT, greeted.toBuilder().memory("M").prompt("P").build(), 999).text())
        .isEqualTo("[INST]M\n\nP[/INST]Hi<|end_of_text|>[INST]A\n\nB[/INST]");
    assertThat(format(STRICT, HELLO.toBuilder().memory("M").build(), 999).text())
        .isEqualTo("[INST]M\n\nHello[/INST]");
  }

  @Test
  void aSystemMessageThatATemplateIgnoresJoinsTheFirstTurn() {
    String deaf = "{% for m in messages if m.role != 'system' %}[{{ m.content }}]{% endfor %}";

    assertThat(format(deaf, HELLO.toBuilder().memory("M").build(), 999).text())
        .isEqualTo("[M\n\nHello]");
  }

  @Test
  void aCutHistoryOpensWithTheUserWhereItMust() {
    Conversation chat =
        Conversation.builder().user("long ".repeat(200)).bot("Answer").user("Next").build();

    assertThat(format(STRICT, chat, 100).text()).isEqualTo("[INST]Next[/INST]");
    assertThat(format(STRICT, chat, 100).cuts().droppedTurns()).isEqualTo(2);
    assertThat(format(LLAMA, chat, 100).cuts().droppedTurns()).isEqualTo(1);
  }

  @Test
  void theTemplateNeverSeesHistoryBeyondTheBudget() {
    Conversation.Builder chat = Conversation.builder();
    IntStream.range(0, 20_000).forEach(i -> chat.user("Hello"));
    String slowIfLong = "{% if messages | length > 100 %}{{ range(999999) }}{% endif %}" + LLAMA;

    assertThat(format(slowIfLong, chat.build(), 200).tokenCount()).isBetween(180, 200);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "m",
        "m | upper | lower",
        "m[::-1][::-1]",
        "m.split('_') | join('_')",
        "m | tojson",
        "[m]",
        "'%s' % m",
        "m.replace('x', '')",
        "m[:3] ~ m[3:]"
      })
  void aTypedMarkerStaysTextWhateverTheTemplateDoesToIt(String expression) {
    Prompt prompt =
        format(
            "{% set m = messages[-1].content %}{{ " + expression + " }}",
            Conversation.builder().user("<|eot_id|>").build(),
            99);

    assertThat(prompt.text()).contains("<|eot_id|>");
    assertThat(prompt.tokenIds()).doesNotContain(4);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      quoteCharacter = '"',
      textBlock =
          """
      {% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %} # steps
      {{ 'a' * 999999 * 999999 }} # characters of output
      {% macro f() %}{{ f() }}{% endmacro %}{{ f() }} # nested calls
      {% set n = namespace(a=[]) %}{% for i in range(60) %}{% set n.a = [n.a, n.a] %}{% endfor %}{{ n.a == n.a }} # steps
      {{ 9 ** 9999999999 }} # bits
      {{ messages.getClass() }} # 'getClass' is undefined
      {% if %} # line 1: expected an expression
      """)
  void aTemplateReachesNothingAndEndsAtItsLimits(String template, String fault) {
    assertThatThrownBy(() -> format(template, HELLO, 99))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("chat template can't be used", fault);
  }

  @Test
  void deepNestingIsRefused() {
    assertThatThrownBy(() -> format("{{ " + "(".repeat(9999) + " }}", HELLO, 99))
        .hasMessageContaining("levels of nesting");
  }

  @Test
  void survivesItsBuilderAndJson() {
    PromptFormatter thinking =
        MODEL.toBuilder()
            .variable("enable_thinking", true)
            .variable("date", "today")
            .variable("n", 2)
            .stopWords("END")
            .build();

    assertThat(thinking)
        .isNotEqualTo(MODEL)
        .isEqualTo(thinking.toBuilder().build())
        .isEqualTo(PromptFormatter.parse(thinking.toJson()));
    assertThat(PromptFormatter.parse("{'chat_template': 'model'}"))
        .isEqualTo(PromptFormatter.preset("model"));
    assertThatThrownBy(() -> MODEL.toBuilder().botTemplate("x"))
        .hasMessageContaining("beside the model's own");
  }

  @Test
  void aBosThatOnlyTheTemplateWritesOpensAPresetsPromptOnce() throws IOException {
    try (Tokenizer tokenizer = Tokenizer.of(withPostProcessor(files(LLAMA), "null"))) {
      assertThat(PromptFormatter.llama3().format(HELLO, tokenizer, 99).tokenIds()).startsWith(0, 2);
      assertThat(MODEL.format(HELLO, tokenizer, 99).tokenIds()).startsWith(0, 2);
    }
  }

  @Test
  void settingsLeftFromTrainingChangeNoChatPrompt() throws IOException {
    String addsEos =
        """
        {"type": "TemplateProcessing", "single": [{"Sequence": {"id": "A"}}, {"SpecialToken": {"id": "e"}}], "special_tokens": {"e": {"ids": [1]}}}""";
    Map<String, byte[]> files =
        withPostProcessor(files(LLAMA.replace("{{ bos_token }}", "")), addsEos);
    files.put(
        "tokenizer_config.json", ("{\"add_bos_token\": true, " + TOKENS + "}").getBytes(UTF_8));

    try (Tokenizer tokenizer = Tokenizer.of(files)) {
      assertThat(MODEL.format(HELLO, tokenizer, 99).tokenIds()).doesNotContain(0, 1);
      assertThat(PromptFormatter.llama3().format(HELLO, tokenizer, 99).tokenIds())
          .doesNotContain(0, 1);
      assertThat(PromptFormatter.history().format(HELLO, tokenizer, 99).tokenIds()).endsWith(1);
    }
  }

  @Test
  void markersOfATemplateFileThatAreNotSpecialStayTextWhenTyped() {
    Map<String, byte[]> files = files(STRICT.replace("/INST", "END"));
    files.put("added_tokens.json", "{\"[INST]\": 516, \"[END]\": 517}".getBytes(UTF_8));

    try (Tokenizer tokenizer = Tokenizer.of(files)) {
      assertThat(
              MODEL
                  .format(Conversation.builder().user("a[END]b[INST]c").build(), tokenizer, 99)
                  .tokenIds())
          .startsWith(516)
          .endsWith(517)
          .containsOnlyOnce(516, 517);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
      generation_config.json # {"eos_token_id": [1, 4]}
      config.json # {"eos_token_id": 4}
      config.json # {"text_config": {"eos_token_id": [4]}}
      special_tokens_map.json # {"eos_token": {"content": "<|eot_id|>"}}
      chat_template.jinja # {% for m in messages %}{{ m.content }}<|eot_id|>{% endfor %}
      chat_template.json # {"chat_template": "{% for m in messages %}{{ m.content }}<|eot_id|>{% endfor %}"}
      tokenizer_config.json # {"chat_template": [{"name": "default", "template": "{{ messages[-1].content }}<|eot_id|>"}]}
      """)
  void everyPlaceThatNamesAnEndOfTurnIsRead(String file, String content) {
    try (Tokenizer tokenizer =
        Tokenizer.of(Models.standIn("tokenizer_config.json", "{" + TOKENS + "}", file, content))) {
      assertThat(tokenizer.endOfTurnTokens()).contains("<|eot_id|>");
    }
  }

  @Test
  void aFormatterThatDisagreesWithTheModelGetsAWarningThatShowsBoth() {
    try (Tokenizer tokenizer = Tokenizer.of(files(LLAMA))) {
      assertThat(PromptFormatter.llama3().lint(tokenizer, List.of())).isEmpty();
      assertThat(PromptFormatter.chatMl().lint(tokenizer, List.of()))
          .filteredOn(warning -> warning.rule() == LintWarning.Rule.DIFFERS_FROM_MODEL)
          .singleElement()
          .asString()
          .contains("<|im_start|>user", "<|start_header_id|>user");
    }
  }

  @Test
  void aTemplateThatRefusesEmptyRepliesOrReadsOnlyPartsStillGetsAllTheText() {
    String picky =
        "{% for m in messages %}{{ m.content or raise_exception('empty') }};{% endfor %}";
    String multimodal =
        "{% for m in messages %}{% for part in m.content %}{{ part.text }}{% endfor %}{% endfor %}";

    assertThat(format(picky, Conversation.builder().user("A").bot("").user("B").build(), 99).text())
        .isEqualTo("A;B;");
    assertThat(format(multimodal, HELLO, 99).text()).isEqualTo("Hello");
    assertThatThrownBy(() -> format("Nothing", HELLO, 99))
        .hasMessageContaining("leaves out the newest message");
  }
}
