package dev.modelberth.examples.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QuantizeCommandTest {
  @TempDir Path temp;
  private Path model;
  private Path store;

  @BeforeEach
  void writeModel() {
    model = TinyModels.of(Family.QWEN3_MOE).write(temp.resolve("model"));
    store = temp.resolve("store");
  }

  private Cli quantize(String options) {
    List<Object> args = new ArrayList<>(List.of("quantize", model, "--to", store));
    args.addAll(List.of("--home", temp.resolve("home")));
    args.addAll(List.of(options.split(" ", -1)));
    return Cli.run(args.toArray());
  }

  @Test
  void listsTheFilesAsTheyAreOnDiskAndReusesThemNextTime() throws Exception {
    JsonNode first = quantize("--recipe w4a16 --group-size 64 --threads 3 --json").json();

    Path location = Path.of(first.get("location").asText());
    assertThat(location).hasParent(store);
    assertThat(first.get("files")).isNotEmpty();
    for (JsonNode file : first.get("files")) {
      byte[] content = Files.readAllBytes(location.resolve(file.get("name").asText()));
      assertThat(content).hasSize(file.get("size").asInt());
      assertThat(HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(content)))
          .isEqualTo(file.get("sha256").asText());
    }
    assertThat(first.get("reused").asBoolean()).isFalse();
    // Two layers each leave out 9 of 12 experts, of three matrices of 128 x 256.
    assertThat(first.get("parameters").asLong() - first.get("active_parameters").asLong())
        .isEqualTo(2 * 9 * 3 * 128 * 256);
    assertThat(quantize("--recipe w4a16 --group-size 64").out())
        .contains("w4a16 (group size 64, signed scale, folded columns)", "Reused " + location);
  }

  @Test
  void aPlanShowsSizesAndWritesNothing() {
    JsonNode plan = quantize("--recipe w4a16 --gpus 4 --plan --json").json();

    assertThat(plan.get("group_size").asInt()).isEqualTo(32);
    assertThat(plan.at("/files/0/size").asLong()).isPositive();
    assertThat(plan.get("location").isNull()).isTrue();
    assertThat(store).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource({
    "--recipe q3, No recipe is named 'q3'",
    "--recipe q8_0 --group-size 64, not to q8_0",
    "--recipe w4a16 --group-size 128 --gpus 2, each GPU gets 64",
    "--recipe q8_0 --threads 0, at least 1"
  })
  void badInputExitsWithTwoAndSaysWhy(String options, String message) {
    Cli cli = quantize(options + " --json");

    assertThat(cli.exit()).isEqualTo(Exit.BAD_INPUT);
    assertThat(cli.json().get("error").asText()).contains(message);
    assertThat(store).doesNotExist();
  }
}
