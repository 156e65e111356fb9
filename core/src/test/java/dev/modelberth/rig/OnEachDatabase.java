package dev.modelberth.rig;

import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunResult;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs each test on SQLite and on a real PostgreSQL, and checks the invariants after it. */
@ParameterizedClass
@MethodSource("dev.modelberth.rig.Backend#available")
public abstract class OnEachDatabase {
  @Parameter protected Backend backend;
  @TempDir protected Path folder;
  protected Rig rig;
  protected World world;

  @BeforeEach
  final void openRig() throws IOException {
    rig = new Rig(backend, folder);
    world = rig.world();
  }

  @AfterEach
  final void closeRig() throws IOException {
    rig.close();
  }

  protected static ConditionFactory soon() {
    return Awaitility.await().atMost(Duration.ofMinutes(1)).pollInterval(Duration.ofMillis(10));
  }

  /** Waits for a run and its follow-ups. */
  protected static RunResult finish(Run run) {
    RunResult result = run.await();
    run.followUps().forEach(Run::await);
    return result;
  }

  /** Each stage as its name and outcome, such as {@code deploy succeeded}. */
  protected static List<String> outcomes(RunResult result) {
    return result.stages().stream()
        .map(stage -> stage.name() + " " + stage.outcome().name().toLowerCase(Locale.ROOT))
        .toList();
  }

  /** Does a task on that many threads at once. */
  protected static <T> List<T> together(int count, IntFunction<T> task) {
    ExecutorService threads = Executors.newFixedThreadPool(count);
    try {
      List<CompletableFuture<T>> started =
          IntStream.range(0, count)
              .mapToObj(i -> CompletableFuture.supplyAsync(() -> task.apply(i), threads))
              .toList();
      return started.stream().map(CompletableFuture::join).toList();
    } finally {
      threads.shutdown();
    }
  }

  /** Blocks until the thread is interrupted. */
  protected static String hang() throws InterruptedException {
    new CountDownLatch(1).await();
    throw new AssertionError();
  }
}
