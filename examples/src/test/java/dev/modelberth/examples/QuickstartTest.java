package dev.modelberth.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.fixtures.Checkout;
import dev.modelberth.fixtures.JavaProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The whole path on the real model: the Hub, our quantizer, llama-server, a check and a reply. */
class QuickstartTest {
  @Test
  void printsPercentilesAndAReplyAndLeavesNoProcess(@TempDir Path folder) throws Exception {
    Process quickstart = JavaProcess.of(Quickstart.class).directory(folder.toFile()).start();
    try {
      String out = new String(quickstart.getInputStream().readAllBytes(), UTF_8);

      assertThat(quickstart.waitFor()).as(out).isZero();
      assertThat(out)
          .containsSubsequence(
              "upload succeeded",
              "deploy succeeded",
              "stress succeeded",
              "p50",
              "p90",
              "p99",
              "pass: p90",
              "Ada: ")
          .containsPattern("Ada: \\S+ \\S+");
    } finally {
      quickstart.destroyForcibly();
    }
    assertThat(Servers.under(folder)).isEmpty();
  }

  @Test
  void theReadmeShowsItsCode() throws IOException {
    String readme = Files.readString(Checkout.root().resolve("README.md"));
    String source =
        Files.readString(
            Checkout.root()
                .resolve("examples/src/main/java/dev/modelberth/examples/Quickstart.java"));
    Matcher first = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL).matcher(readme);

    assertThat(first.find()).isTrue();
    assertThat(source).containsIgnoringWhitespaces("main(String[] args) {" + first.group(1) + "}");
  }
}
