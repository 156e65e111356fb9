package dev.modelberth.record;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Named.named;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.modelberth.fixtures.Checkout;
import dev.modelberth.fixtures.SampleRecord;
import dev.modelberth.record.RecordLog.Outcome;
import dev.modelberth.record.RecordLog.Stage;
import dev.modelberth.stress.Percentile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class SubmissionRecordTest {
  private static final String TEXT = SampleRecord.text();
  private static final SubmissionRecord RECORD = SubmissionRecord.parse(TEXT);

  @ParameterizedTest
  @ValueSource(strings = {"glm-moe-vllm", "mistral-12b-persona", "mistral-24b-titled"})
  void recomputesThePlatformsOwnFiguresAndWritesItsRecordBack(String name) throws IOException {
    Path file = Checkout.shared("records/" + name + ".txt");
    String text = Files.readString(file);

    SubmissionRecord record = SubmissionRecord.read(file);

    List<MatchResult> logged =
        Pattern.compile("(\\d+)th percentile: (.*)").matcher(text).results().toList();
    assertThat(logged).hasSize(12);
    for (MatchResult line : logged) {
      assertThat(record.latency().seconds(new Percentile(Integer.parseInt(line.group(1)))))
          .hasValueCloseTo(Double.parseDouble(line.group(2)), within(1e-12));
    }
    assertThat(record.winRatio()).hasValue(record.get(RecordField.WIN_RATIO).orElseThrow());
    assertThat(record.profile().throughputAtTarget().orElse(-1))
        .isCloseTo(record.get(RecordField.THROUGHPUT_3P7S).orElse(-1.0), within(0.011));
    assertThat(record.get(RecordField.FORMATTER)).isPresent();
    assertThat(record.get(RecordField.GENERATION_PARAMS).orElseThrow().bestOf()).isEqualTo(8);
    assertThat(record.toText().lines())
        .containsExactlyElementsOf(
            text.substring(text.indexOf("developer_uid"))
                .lines()
                .filter(line -> !line.isBlank())
                .map(String::strip)
                .toList());
  }

  @Test
  void fieldsAreTyped() {
    assertThat(RECORD.get(RecordField.MODEL_NUM_PARAMETERS)).hasValue(7_241_732_096L);
    assertThat(RECORD.get(RecordField.TIMESTAMP)).hasValue(Instant.parse("2026-03-02T04:05:06Z"));
    assertThat(RECORD.get(RecordField.IS_INTERNAL_DEVELOPER)).hasValue(false);
    assertThat(RECORD.get(RecordField.GPU_COUNTS)).hasValue(Map.of("NVIDIA L4", 1L));
    assertThat(RECORD.get(RecordField.GENERATION_PARAMS).orElseThrow().stopWords())
        .containsExactly("\n", "</s>");
    assertThat(RECORD.get(RecordField.FORMATTER).orElseThrow().memoryTemplate())
        .isEqualTo("{bot_name}'s notes: {memory}\n");
    assertThat(RECORD.get(RecordField.NUM_TIES)).isEmpty();
  }

  @Test
  void theLogGivesStagesRequestsAndStatuses() {
    assertThat(RECORD.log().stages())
        .extracting(Stage::name, Stage::outcome, Stage::duration, Stage::reason)
        .containsExactly(
            tuple("Uploader", Outcome.SUCCEEDED, millis(61_500), ""),
            tuple("SecondUploader", Outcome.SKIPPED, millis(250), "no such cluster"),
            tuple("Checker", Outcome.SUCCEEDED, millis(27_000), ""),
            tuple("Scorer", Outcome.FAILED, Optional.empty(), "TimeoutError()"),
            tuple("Scorer", Outcome.SUCCEEDED, millis(900_000), ""));
    assertThat(RECORD.log().requestSeconds()).containsExactly(5.0, 1.0, 3.0, 2.0, 4.0);
    assertThat(RECORD.log().failedRequests()).isEqualTo(1);
    assertThat(RECORD.log().statusChanges())
        .extracting(RecordLog.StatusChange::status)
        .containsExactly("deployed", "inactive", "protected", "torndown", "torndown");
  }

  @Test
  void figuresComeFromTheRawNumbersNotFromTheStatedOnes() {
    SubmissionRecord record =
        SubmissionRecord.parse(TEXT.replace("0.475", "0.9").replace("1.35", "9"));

    assertThat(record.winRatio()).hasValue(0.475);
    assertThat(record.profile().throughputAtTarget()).hasValueCloseTo(5 / 3.7, within(1e-12));
    assertThat(record.latency().p90()).isEqualTo(Duration.ofMillis(4600));
  }

  @Test
  void aScoreOfZeroWithNoErrorAndNoSamplesIsNoScore() {
    SubmissionRecord unscored =
        SubmissionRecord.parse(TEXT.replace("0.64", "0.0").replace("0.0096", "0.0"));

    assertThat(RECORD.safetyScore()).hasValue(0.64);
    assertThat(unscored.safetyScore()).isEmpty();
    assertThat(
            unscored.toBuilder()
                .set(RecordField.FAMILY_FRIENDLY_SAMPLES, 50L)
                .build()
                .safetyScore())
        .hasValue(0);
  }

  static Stream<Named<String>> savedForms() {
    Pattern field = Pattern.compile("(?m)^(\\w+): (.*)$");
    return Stream.of(
        named("BOM and CRLF", "\uFEFF" + TEXT.replace("\n", "\r\n")),
        named("title and blank lines", "Report: pilot\n\n" + TEXT.replace("\n", "\n\n")),
        named("indented", TEXT.indent(4)),
        named("no divider", TEXT.replace("Resubmit model\n", "")),
        named(
            "other case",
            replace(field, m -> m.group(1).toUpperCase(Locale.ROOT) + ": " + m.group(2))),
        named(
            "spaced names", replace(field, m -> m.group(1).replace('_', ' ') + " = " + m.group(2))),
        named("tabs", replace(field, m -> m.group(1) + "\t" + m.group(2))),
        named(
            "a spreadsheet's semicolons",
            replace(field, m -> m.group(1) + ";\"" + m.group(2).replace("\"", "\"\"") + "\";")),
        named("retyped numbers", TEXT.replace("4000", "4,000").replace("1204.5", "1204,5")),
        named("another time zone", TEXT.replace("T04:05:06+00:00", " 06:05:06+02:00")),
        named("pretty-printed literals", TEXT.replace(", '", ",\n  '")),
        named("a field of None", TEXT.replace("num_wins:", "num_ties: None\nnum_wins:")),
        named("JSON", RECORD.toJson()));
  }

  @ParameterizedTest
  @MethodSource("savedForms")
  void readsTheSameRecordHoweverItWasSaved(String saved, @TempDir Path folder) throws IOException {
    assertThat(SubmissionRecord.parse(saved).toText()).isEqualTo(TEXT);
    Path wide = Files.writeString(folder.resolve("record.txt"), saved, UTF_16);
    assertThat(SubmissionRecord.read(wide)).isEqualTo(RECORD);
  }

  static Stream<Arguments> faults() {
    return Stream.of(
        arguments(TEXT.replace("4000", "many"), "Line 7, num_battles: 'many' is not a number"),
        arguments(TEXT.replace("4000", "4.000"), "Line 7, num_battles"),
        arguments(TEXT.replace("1204.5", "1,204"), "Line 9, celo_rating: '1,204'"),
        arguments(TEXT.replace("'NVIDIA L4': 1}", "'NVIDIA L4': 1"), "Line 21, gpu_counts"),
        arguments(TEXT.replace("'latency_mean': 2.0, ", ""), "needs a latency_mean"),
        arguments(TEXT.replace("2026-03-01", "03/01/2026"), "is not a date"),
        arguments("num_wins: 1\n" + TEXT, "Line 9: num_wins is given twice"),
        arguments(TEXT + TEXT, "A second record begins here"),
        arguments("formatter: " + "[".repeat(100_000), "formatter"),
        arguments("{\"record_version\": 2}", "version 2"),
        arguments("left,right,winner\n", "This is not a record"),
        arguments("", "This is not a record"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("faults")
  void aBadRecordIsRefusedWithItsLineAndField(String text, String message) {
    assertThatExceptionOfType(RecordFormatException.class)
        .isThrownBy(() -> SubmissionRecord.parse(text))
        .withMessageContaining(message);
  }

  @Test
  void unknownFieldsAreTypedAndKept() {
    String text = TEXT.replace("Resubmit", "reward_repo: a/b\nshards: [1, 2]\nResubmit");

    SubmissionRecord record = SubmissionRecord.parse(text);

    assertThat(record.toText()).isEqualTo(text);
    assertThat(record.toJson()).contains("\"reward_repo\":\"a/b\",\"shards\":[1,2]");
  }

  @Property(tries = 300, seed = "9")
  void anyNameReadsBackAsItself(
      @ForAll
          @StringLength(max = 8)
          @Chars({'a', '1', ' ', '\n', '\r', '\'', '"', '\\', '[', ':', 'é'})
          String name) {
    SubmissionRecord record = RECORD.toBuilder().set(RecordField.DISPLAY_NAME, name).build();

    for (String written : List.of(record.toText(), record.toJson())) {
      assertThat(SubmissionRecord.parse(written).get(RecordField.DISPLAY_NAME)).hasValue(name);
    }
  }

  @Test
  void aMessageOfSeveralLinesCannotForgeALogEntry() {
    SubmissionRecord record =
        RECORD.toBuilder().log(List.of("note: hi\nx status is now deployed")).build();

    assertThat(SubmissionRecord.parse(record.toText()).log().statusChanges()).hasSize(5);
  }

  private static String replace(Pattern pattern, Function<MatchResult, String> replacement) {
    return pattern.matcher(TEXT).replaceAll(replacement.andThen(Matcher::quoteReplacement));
  }

  private static Optional<Duration> millis(long millis) {
    return Optional.of(Duration.ofMillis(millis));
  }
}
