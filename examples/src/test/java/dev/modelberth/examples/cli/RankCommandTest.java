package dev.modelberth.examples.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RankCommandTest {
  private static final String TEN_TO_ONE = "a,b,right\n" + "b,a,right\n".repeat(10);

  @TempDir Path folder;

  @Test
  void tenWinsToOneAre400PointsAroundAMeanOf1000() throws IOException {
    JsonNode ratings = Cli.run("rank", votes(TEN_TO_ONE), "--json").json().get("ratings");

    assertThat(ratings.findValuesAsText("name")).containsExactly("a", "b");
    JsonNode best = ratings.get(0);
    assertThat(best.get("rating").asDouble()).isCloseTo(1200, within(1e-4));
    assertThat(best.get("lower").asDouble()).isLessThan(1200);
    assertThat(best.get("upper").asDouble()).isGreaterThan(1200);
    assertThat(best.get("battles").asInt()).isEqualTo(11);
  }

  @Test
  void theTableShowsAnAnchorAndWarnsOfGroupsThatNeverMet() throws IOException {
    Cli cli = Cli.run("rank", votes(TEN_TO_ONE + "x,y,tie\n"), "--anchor", "b=1114");

    assertThat(cli.out()).containsPattern("a +1514 +±\\d+ +11 +90.9%").contains("Group 2");
    assertThat(cli.err()).contains("2 groups that never met");
  }

  @Test
  void badInputExits2WithItsCause() throws IOException {
    Cli label = Cli.run("--json", "rank", votes("a,b,left\na,b,both\n"));
    Cli lengths = Cli.run("rank", votes(TEN_TO_ONE), "--control-length");
    Cli anchor = Cli.run("rank", votes(TEN_TO_ONE), "--anchor", "b");
    Cli missing = Cli.run("rank", folder.resolve("none.csv"));

    assertThat(new Cli[] {label, lengths, anchor, missing}).extracting(Cli::exit).containsOnly(2);
    assertThat(label.json().get("error").asText()).contains("line 3: 'both' is not a winner");
    assertThat(lengths.err()).contains("needs left_length and right_length");
    assertThat(anchor.err()).contains("'b' is not an anchor");
    assertThat(missing.err()).contains("none.csv does not exist");
  }

  private Path votes(String rows) throws IOException {
    return Files.writeString(folder.resolve("votes.csv"), "left,right,winner\n" + rows);
  }
}
