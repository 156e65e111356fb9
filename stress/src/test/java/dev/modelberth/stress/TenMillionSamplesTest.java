package dev.modelberth.stress;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.StandInServer;
import dev.modelberth.inference.internal.Reply;
import dev.modelberth.inference.internal.ReplyReader;
import dev.modelberth.stress.internal.load.CheckSettings;
import dev.modelberth.stress.internal.load.MeasuredPhase;
import dev.modelberth.stress.internal.load.Sample;
import java.io.IOException;
import java.nio.file.Path;
import okio.Buffer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("integration")
class TenMillionSamplesTest {
  private static final int COUNT = 10_000_000;

  @Test
  void fitInASmallHeapWithAllThreeTimes() throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Process child =
        new ProcessBuilder(
                java,
                "-Xmx400m",
                "-XX:+UseG1GC",
                "-cp",
                System.getProperty("java.class.path"),
                getClass().getName())
            .redirectErrorStream(true)
            .start();

    // The latencies are 1 to 10,000,000 microseconds, in a scrambled order.
    assertThat(new String(child.getInputStream().readAllBytes(), UTF_8))
        .contains("10000000 10000000 10000000 PT5.0000005S true");
    assertThat(child.waitFor()).isZero();
  }

  public static void main(String[] args) throws IOException {
    Reply reply = Reply.timed(Dialect.OPENAI, 1, 0);
    String token = "data: " + StandInServer.text("a") + "\n\n";
    ReplyReader.read(
        new Buffer()
            .writeUtf8(token + token + "data: " + StandInServer.usage(2) + "\n\ndata: [DONE]\n\n"),
        true,
        reply);
    CheckSettings settings = StressCheck.builder().stream(true).requests(COUNT).build().settings;
    MeasuredPhase tally = new MeasuredPhase(settings, TargetJudge.goodLimits(settings));
    for (long i = 0; i < COUNT; i++) {
      tally.record(new Sample(i, i, i + (i * 7_368_787 % COUNT + 1) * 1000, 0, reply, 1, null));
    }
    StressResult result = Samples.sumUp(settings, tally);
    System.out.printf(
        "%d %d %d %s %s%n",
        result.latency().count(),
        result.ttft().count(),
        result.tpot().count(),
        result.latency().p50(),
        result.toJson().length() < 32_000);
  }
}
