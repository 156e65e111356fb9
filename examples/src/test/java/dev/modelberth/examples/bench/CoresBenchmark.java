package dev.modelberth.examples.bench;

import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * How much of a w4a16 upload no further core could take over. It runs with 64 threads, whatever the
 * machine has, and compares the CPU time of the busiest with that of all.
 *
 * <p>Arguments: the model's folder, and a folder to work in.
 */
public final class CoresBenchmark {
  private static final int THREADS = 64;
  private static final ThreadMXBean JVM = ManagementFactory.getThreadMXBean();

  private CoresBenchmark() {}

  public static void main(String[] arguments) {
    Path work = Path.of(arguments[1]);
    ModelSource source = ModelSource.local(work.resolve("home/cache"));
    ModelSnapshot model = source.resolve(arguments[0]);
    ArtifactStore store = ArtifactStore.folder(work.resolve("out"));
    measure(model, Long.MAX_VALUE, store); // Compiles the kernels.
    for (long shardSize : new long[] {Long.MAX_VALUE, 200_000_000, 50_000_000}) {
      System.out.println(measure(model, shardSize, store));
    }
  }

  private static String measure(ModelSnapshot model, long shardSize, ArtifactStore store) {
    QuantizationPlan plan = Quantizer.create().plan(model, Recipe.w4a16().shardSize(shardSize));
    Artifacts.in(store).delete(plan.artifactId());
    Map<Long, Long> nanos = new ConcurrentHashMap<>();
    ScheduledExecutorService sampler = Executors.newSingleThreadScheduledExecutor();
    Future<?> unused =
        sampler.scheduleAtFixedRate(() -> sample(nanos), 0, 20, TimeUnit.MILLISECONDS);
    long before = JVM.getCurrentThreadCpuTime();
    try {
      Quantizer.builder().threads(THREADS).build().runShare(plan, store, 0, 1);
    } finally {
      sampler.shutdownNow();
    }
    nanos.put(Thread.currentThread().getId(), JVM.getCurrentThreadCpuTime() - before);
    Artifacts.in(store).delete(plan.artifactId());

    LongSummaryStatistics threads =
        nanos.values().stream().mapToLong(Long::longValue).summaryStatistics();
    return String.format(
        Locale.ROOT,
        "%2d files: %5.1f s of CPU, %5.2f s in the busiest thread. Serial share %4.1f%%, so at most %.1f cores",
        plan.files().stream().filter(file -> file.name().endsWith(".safetensors")).count(),
        threads.getSum() / 1e9,
        threads.getMax() / 1e9,
        100.0 * threads.getMax() / threads.getSum(),
        (double) threads.getSum() / threads.getMax());
  }

  /** A thread's time can't be read once it has ended. */
  private static void sample(Map<Long, Long> nanos) {
    for (ThreadInfo thread : JVM.getThreadInfo(JVM.getAllThreadIds())) {
      if (thread != null && thread.getThreadName().startsWith("modelberth-")) {
        nanos.merge(thread.getThreadId(), JVM.getThreadCpuTime(thread.getThreadId()), Math::max);
      }
    }
  }
}
