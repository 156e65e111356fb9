package dev.modelberth.examples.bench;

import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.rig.StandInServers;
import dev.modelberth.submission.Submission;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * The resident memory of a host that releases one model, chats with it and tears it down, again and
 * again.
 */
public final class MemoryBenchmark {
  private MemoryBenchmark() {}

  /** Arguments: the model's folder, and an empty home. Give the JVM a fixed, touched heap. */
  public static void main(String[] args) throws IOException {
    try (StandInServers servers = new StandInServers();
        Modelberth berth = Modelberth.open(Path.of(args[1]))) {
      Pipeline pipeline = Pipeline.builder("release").deploy(servers.deployer("Hi")).build();
      for (int round = 1; round <= 150; round++) {
        String id = berth.submit(Submission.of(args[0]).build(), pipeline).await().submissionId();
        berth.chat(id).reply(OutageHost.HELLO);
        berth.submissions().teardown(id, "benchmark");
        System.gc();
        if (round == 1 || round % 25 == 0) {
          System.out.printf(
              "After %2d: %d MB resident%n",
              round, residentMegabytes(ProcessHandle.current().pid()));
        }
      }
    }
  }

  static long residentMegabytes(long pid) {
    try (Stream<String> status = Files.lines(Path.of("/proc/" + pid + "/status"))) {
      return status
          .filter(line -> line.startsWith("VmRSS"))
          .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) >> 10)
          .sum();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
