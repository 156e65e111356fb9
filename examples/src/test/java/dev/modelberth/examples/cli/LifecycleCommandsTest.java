package dev.modelberth.examples.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.Modelberth;
import dev.modelberth.arena.Vote;
import dev.modelberth.arena.Winner;
import dev.modelberth.fixtures.SampleRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LifecycleCommandsTest {
  private static final String RESTING = "resting_v1";

  @TempDir Path home;

  @BeforeEach
  void importRecords() throws IOException {
    String resting = "submission_id: resting_v1\nmodel_repo: a/b\nstatus: inactive\n";
    for (String text : new String[] {SampleRecord.text(), resting}) {
      assertThat(run("record", Files.writeString(home.resolve("r.txt"), text), "--import").exit())
          .isZero();
    }
  }

  @Test
  void showGivesTheWholeRecordAndItsHistory() {
    JsonNode shown = run("show", SampleRecord.ID, "--json").json();

    assertThat(shown.get("submission_id").asText()).isEqualTo(SampleRecord.ID);
    assertThat(shown.get("status").asText()).isEqualTo("torndown");
    assertThat(shown.get("celo_rating").asDouble()).isEqualTo(1204.5);
    assertThat(shown.at("/history/2/reason").asText()).isEqualTo("a spent budget");
    assertThat(run("show", SampleRecord.ID, "--record").out()).isEqualTo(SampleRecord.text());
    assertThat(run("show", SampleRecord.ID).out())
        .containsSubsequence("gpu_counts", "Stages", "History", "inactive, by import");
    assertThat(run("show", "nobody_v1").exit()).isEqualTo(2);
  }

  @Test
  void maintainLeavesAProtectedSubmissionAndAPreviewChangesNothing() {
    assertThat(run("protect", RESTING, "--json").json().get("protected").asBoolean()).isTrue();
    assertThat(run("maintain", "--teardown-after", "0s").out()).contains("Nothing to do.");

    run("protect", RESTING, "--off");
    assertThat(run("maintain", "--teardown-after", "0s", "--preview").out())
        .contains("preview: tore down resting_v1");
    assertThat(status()).isEqualTo("inactive");

    JsonNode done = run("maintain", "--teardown-after", "0s", "--json").json();
    assertThat(done.at("/actions/0/kind").asText()).isEqualTo("tore_down");
    assertThat(status()).isEqualTo("torndown");
  }

  @Test
  void maintainRefitsOnTheGivenAnchorAndRefusesAnUnknownOne() {
    try (Modelberth berth = Modelberth.open(home)) {
      for (int i = 0; i < 11; i++) {
        berth
            .arena()
            .record(Vote.of("#" + i, RESTING, SampleRecord.ID, i > 0 ? Winner.LEFT : Winner.RIGHT));
      }
    }

    assertThat(run("maintain", "--anchor", "typo_v1=1114").exit()).isEqualTo(2);
    assertThat(run("maintain", "--anchor", SampleRecord.ID + "=1114").out())
        .contains("11 battles among 2 models");
    assertThat(run("show", RESTING, "--json").json().at("/rating/rating").asDouble())
        .isCloseTo(1514, within(1e-3));
  }

  private String status() {
    return run("show", RESTING, "--json").json().get("status").asText();
  }

  private Cli run(Object... args) {
    return Cli.run(Stream.concat(Stream.of("--home", home), Stream.of(args)).toArray());
  }
}
