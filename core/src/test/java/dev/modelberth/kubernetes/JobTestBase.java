package dev.modelberth.kubernetes;

import dev.modelberth.fixtures.cluster.Images;
import dev.modelberth.fixtures.cluster.TestCluster;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** A namespace, its Jobs, and a listener that keeps what it hears. */
@Tag("integration")
abstract class JobTestBase {
  @AutoClose final TestCluster test = new TestCluster();
  @TempDir Path folder;

  final Jobs jobs = test.cluster().jobs("acme");
  final List<String> lines = new CopyOnWriteArrayList<>();
  final List<String> queued = new CopyOnWriteArrayList<>();
  final JobListener listener =
      new JobListener() {
        @Override
        public void onLine(int pod, String line) {
          lines.add(line);
        }

        @Override
        public void onQueued(String reason) {
          queued.add(reason);
        }
      };

  static ContainerJob.Builder shell(String... steps) {
    return ContainerJob.builder(Images.SHELL).command("sh", "-c", String.join("\n", steps));
  }

  /** What {@code seq} prints. */
  static List<String> numbers(int first, int last) {
    return IntStream.rangeClosed(first, last).mapToObj(Integer::toString).toList();
  }

  Gate gate(String name) {
    return new Gate(folder.resolve(name));
  }

  Background<JobResult> start(String name, ContainerJob job) {
    return new Background<>(() -> jobs.run(name, job, listener));
  }
}
