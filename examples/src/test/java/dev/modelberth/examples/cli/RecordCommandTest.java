package dev.modelberth.examples.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.fixtures.SampleRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecordCommandTest {
  @TempDir Path folder;

  @Test
  void printsTypedFieldsAndRecomputedFigures() throws IOException {
    JsonNode record = Cli.run("record", file(SampleRecord.text()), "--json").json();

    assertThat(record.get("num_battles").intValue()).isEqualTo(4000);
    assertThat(record.get("is_internal_developer").isBoolean()).isTrue();
    assertThat(record.at("/formatter/truncate_by_message").booleanValue()).isTrue();
    assertThat(record.at("/latencies/1/batch_size").intValue()).isEqualTo(4);
    assertThat(record.at("/derived/latency/p90").doubleValue()).isCloseTo(4.6, within(1e-12));
    assertThat(record.at("/derived/throughput_3p7s").doubleValue())
        .isCloseTo(5 / 3.7, within(1e-12));
    assertThat(record.at("/derived/win_ratio").doubleValue()).isEqualTo(0.475);
  }

  @Test
  void aFigureWithNothingBehindItIsNullNeverZero() throws IOException {
    Path bare = file("submission_id: a_v1\nnum_battles: 0\nnum_wins: 0\n");

    JsonNode derived = Cli.run("record", bare, "--json").json().get("derived");

    assertThat(derived.at("/latency/mean").isNull()).isTrue();
    assertThat(derived.get("throughput_3p7s").isNull()).isTrue();
    assertThat(derived.get("win_ratio").isNull()).isTrue();
    assertThat(Cli.run("record", bare).out()).contains("no battles", "not scored");
  }

  @Test
  void aBadValueExits2WithItsFileAndLine() throws IOException {
    Cli cli = Cli.run("record", file(SampleRecord.text().replace("1900", "most")));

    assertThat(cli.exit()).isEqualTo(2);
    assertThat(cli.err()).contains("record.txt: Line 8, num_wins: 'most'");
  }

  private Path file(String text) throws IOException {
    return Files.writeString(folder.resolve("record.txt"), text);
  }
}
