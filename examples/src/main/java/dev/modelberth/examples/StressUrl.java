package dev.modelberth.examples;

import static dev.modelberth.stress.Percentile.P90;

import dev.modelberth.inference.Endpoint;
import dev.modelberth.stress.Report;
import dev.modelberth.stress.StressCheck;
import dev.modelberth.stress.StressResult;
import dev.modelberth.stress.Target;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/**
 * Checks a server that already runs, and writes a report. It needs only {@code modelberth-stress}.
 *
 * <p>Arguments: the server's URL, and the name that it serves the model by.
 */
public final class StressUrl {
  private StressUrl() {}

  public static void main(String[] args) throws IOException {
    if (args.length != 2) {
      System.err.println("Usage: StressUrl URL MODEL");
      System.exit(2);
    }
    StressResult result =
        StressCheck.builder().requests(12).concurrency(2).warmUp(2).tokens(32, 8).stream(true)
            .require(P90, Duration.ofSeconds(20))
            .require(Target.parse("ttft.p50=10s"))
            .build()
            .run(Endpoint.of(args[0], args[1]));

    Report report = Report.of(result);
    System.out.print(report.text());
    Files.writeString(Path.of("stress.html"), report.html());
    System.exit(result.verdict().passed() ? 0 : 1);
  }
}
