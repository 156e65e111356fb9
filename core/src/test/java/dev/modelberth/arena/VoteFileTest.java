package dev.modelberth.arena;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Named.named;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class VoteFileTest {
  private static final String CSV =
      "left,right,winner\nzoé,bo,left\nbo,zoé,right\nzoé,bo,right\nbo,zoé,tie\n";
  private static final String JSON_LINES =
      """
      {"model_a": "zoé", "model_b": "bo", "winner": "model_a", "turns": [{"winner": "x"}]}
      {"model_a": "bo", "model_b": "zoé", "winner": "model_b", "score": NaN}

      {"Model_A": "zoé", "Model_B": "bo", "Winner": "MODEL_B"}
      {"model_a": "bo", "model_b": "zoé", "winner": "tie (bothbad)"}
      """;

  @TempDir Path folder;

  static Stream<Named<byte[]>> savedForms() throws IOException {
    ByteArrayOutputStream zipped = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(zipped)) {
      out.write(CSV.getBytes(UTF_8));
    }
    return Stream.of(
        text("clean", CSV),
        text("no last newline", CSV.strip()),
        text("BOM and CRLF", "\uFEFF" + CSV.replace("\n", "\r\n")),
        text("CR", CSV.replace('\n', '\r')),
        text("semicolons", "sep=;\n" + CSV.replace(',', ';')),
        text("tabs", CSV.replace(',', '\t')),
        text("padding", CSV.replace(",", " , ")),
        text("quotes", CSV.replaceAll("[^,\n]+", "\"$0\"")),
        text("letter case", CSV.replace("left", "Left").replace("tie", "TIE")),
        text("blank rows", "\n" + CSV.replace("\n", "\n,,\n \n")),
        text("title", "Votes, by winner, left and right\n\n" + CSV),
        text("trailing separators", CSV.replace("\n", ",\n")),
        text("two files joined", CSV.replace("left\n", "left\n\uFEFFleft,right,winner\n")),
        text("decomposed accents", CSV.replaceFirst("é", "e\u0301")),
        text("Arena's names", CSV.replace("left", "model_a").replace("right", "model_b")),
        text(
            "winners by name",
            "left,right,winner\nzoé,bo, zoé\nbo,zoé,ZOÉ\nzoé,bo,bo\nbo,zoé,tie\n"),
        text(
            "JSON winners by name",
            JSON_LINES.replace("\"winner\": \"model_a\"", "\"winner\": \"zoé\"")),
        text("JSON Lines", JSON_LINES),
        text("titled JSON Lines", "\uFEFF[draft] votes\r\n" + JSON_LINES),
        text("JSON array", "[\n" + JSON_LINES.replace("}\n", "},\n") + "]"),
        named("UTF-16LE", ("\uFEFF" + CSV).getBytes(UTF_16LE)),
        named("UTF-16BE JSON", ("\uFEFF" + JSON_LINES).getBytes(UTF_16BE)),
        named("ANSI", CSV.getBytes(ISO_8859_1)),
        named("gzip", zipped.toByteArray()));
  }

  @ParameterizedTest
  @MethodSource("savedForms")
  void readsTheSameVotesHoweverTheyWereSaved(byte[] content) throws IOException {
    assertThat(ratings(read(content)))
        .extracting(Rating::name, Rating::battles, Rating::wins, Rating::ties)
        .containsExactly(tuple("zoé", 4L, 2L, 1L), tuple("bo", 4L, 1L, 1L));
  }

  static Stream<Arguments> faults() {
    return Stream.of(
        arguments(CSV + "\nbo,zoé,draw\n", "line 7: 'draw' is not a winner"),
        arguments(
            CSV + "bo,left,left\n", "line 6: The winner 'left' is both a result and the name"),
        arguments(CSV + "bo,al,zoé\n", "line 6: 'zoé' is not a winner"),
        arguments(CSV + "bo,zoé,\n", "line 6: The winner is missing"),
        arguments(CSV + ",zoé,tie\n", "line 6: A model's name is missing"),
        arguments(CSV + "bo,zoé\n", "line 6: The header has 3 fields, but this row has 2"),
        arguments(
            "winner,left,right\ntie,a, v2,b\n",
            "line 2: The header has 3 fields, but this row has 4"),
        arguments(CSV + "\"bo,zoé,tie\nbo,zoé,tie\n", "line 6: A quote opens here"),
        arguments("left,right,winner,note\na,b,tie,\"1\n2\"\na,b,x,\n", "line 4: 'x' is not"),
        arguments("left,right,winner,Winner\n", "line 1: Two columns are named winner"),
        arguments("left,right,winner,left_length,right_length\na,b,tie,3,-1", "'-1' is not a len"),
        arguments(CSV + "\"" + "x".repeat(17 << 20), "line 6: This row is over 16 MiB"),
        arguments(JSON_LINES + "{\"left\":\"a\",\"right\":\"b\",\"winner\":1}", "line 6: '1' is"),
        arguments("{\"left\":\"a\"\n" + JSON_LINES, "line 1: This is not JSON"),
        arguments("{\"a\":" + "[".repeat(5000), "nesting depth"),
        arguments("a,b,c\n1,2,3\n", "No header names the columns"),
        arguments("PAR1", "Save it as CSV"),
        arguments("left,right,winner\n", "holds no votes"),
        arguments("", "holds no votes"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("faults")
  void aBadFileIsRefusedWithItsLineAndCause(String content, String message) {
    assertThatExceptionOfType(VoteFileException.class)
        .isThrownBy(() -> read(content.getBytes(UTF_8)))
        .withMessageContaining("votes.csv")
        .withMessageContaining(message);
  }

  @Test
  void rowsAndLineNumbersSurviveEveryBufferBoundary() throws IOException {
    String rows = "\"a, \"\"the\"\" 1st\",b,\"x\r\ny\",left\r\n".repeat(20_000);
    for (int shift = 0; shift < 33; shift++) {
      String content = "left,right,note,winner\r\n" + " ".repeat(shift) + rows;

      assertThat(ratings(read(content.getBytes(UTF_8))))
          .extracting(Rating::name, Rating::wins)
          .containsExactly(tuple("a, \"the\" 1st", 20_000L), tuple("b", 0L));
      assertThatExceptionOfType(VoteFileException.class)
          .isThrownBy(() -> read((content + "a,b,,?").getBytes(UTF_8)))
          .withMessageContaining("line 40002:");
    }
  }

  /** 400 log10(30 / 10). */
  @Test
  void thirtyWinsToTenByNameAreALeadOf190Points() throws IOException {
    String csv = "model_a,model_b,winner\n" + "bo,al,al\n".repeat(30) + "bo,al,bo\n".repeat(10);

    List<Rating> ratings = ratings(read(csv.getBytes(UTF_8)));

    assertThat(ratings.get(0).name()).isEqualTo("al");
    assertThat(ratings.get(0).rating() - ratings.get(1).rating()).isBetween(190.8, 190.9);
  }

  @Test
  void thousandsOfModelsKeepTheirNames() throws IOException {
    StringBuilder csv = new StringBuilder("left,right,winner\n");
    for (int i = 0; i < 10_000; i++) {
      csv.append("m").append(i % 5000).append(",base,tie\n");
    }

    Tally tally = read(csv.toString().getBytes(UTF_8)).tally();

    assertThat(tally.models()).hasSize(5001);
    assertThat(tally.cells()).isEqualTo(5000);
  }

  @Test
  void aModelAgainstItselfIsCountedAndLeftOut() throws IOException {
    VoteFile votes = read((CSV + "bo,bo ,left\nsolo,solo,tie\n").getBytes(UTF_8));

    assertThat(votes.selfBattles()).isEqualTo(2);
    assertThat(ratings(votes)).extracting(Rating::battles).containsExactly(4L, 4L);
  }

  @Test
  void namesThatLookAlikeAreReportedAndANoBreakSpaceIsASpace() throws IOException {
    VoteFile votes =
        read((CSV + "Bo,bo.,tie\nx 1,zoé,tie\nx\u00A01\u00A0,zoé,tie\n").getBytes(UTF_8));

    assertThat(votes.lookalikes()).containsExactly(List.of("bo", "Bo", "bo."));
    assertThat(votes.tally().models()).containsOnly("zoé", "bo", "Bo", "bo.", "x 1");
  }

  private VoteFile read(byte[] content) throws IOException {
    return VoteFile.read(Files.write(folder.resolve("votes.csv"), content));
  }

  private static List<Rating> ratings(VoteFile votes) {
    return BradleyTerry.standard().fit(votes.tally()).all();
  }

  private static Named<byte[]> text(String name, String content) {
    return named(name, content.getBytes(UTF_8));
  }
}
