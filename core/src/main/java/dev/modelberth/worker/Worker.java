package dev.modelberth.worker;

import dev.modelberth.kubernetes.internal.JobCalibration;
import dev.modelberth.kubernetes.internal.UploadSpec;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.source.HubSource;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.s3.S3Store;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/**
 * The main class of an upload Job's image. It writes one pod's share of an artifact's files, and
 * the host commits the artifact when every pod has.
 *
 * <p>It reads its spec from {@code MODELBERTH_UPLOAD}, its share from {@code JOB_COMPLETION_INDEX},
 * and credentials from the usual {@code AWS_} and {@code HF_} variables. It exits with 0 when done,
 * 2 for what no retry will mend, and 1 otherwise. Running it again keeps the files that are
 * finished.
 */
public final class Worker {
  private static final Duration BETWEEN_REPORTS = Duration.ofSeconds(1);

  private final Map<String, String> environment;
  private final PrintStream out;
  private long nextReport = System.nanoTime();

  Worker(Map<String, String> environment, PrintStream out) {
    this.environment = environment;
    this.out = out;
  }

  public static void main(String[] arguments) {
    System.exit(new Worker(System.getenv(), System.out).run());
  }

  int run() {
    try {
      UploadSpec spec = UploadSpec.parse(variable(UploadSpec.VARIABLE));
      upload(spec, Integer.parseInt(variable("JOB_COMPLETION_INDEX")));
      return 0;
    } catch (IllegalArgumentException e) {
      out.println(e.getMessage());
      return UploadSpec.BAD_INPUT;
    } catch (RuntimeException e) {
      // The message comes last, because the host shows the end of the log.
      e.printStackTrace(out);
      out.println(e.getMessage());
      return 1;
    }
  }

  private void upload(UploadSpec spec, int index) {
    long start = System.nanoTime();
    // The host has checked the store, so a bucket that is missing now is one it agreed to create.
    try (S3Store store =
            S3Store.builder(spec.store()).environment(environment).createBucket(true).build();
        ModelSource hub = hub(spec)) {
      store.check();
      Quantizer quantizer = Quantizer.builder().progress(this::report).build();
      ModelSnapshot model = resolve(hub, spec.repository(), spec.commit());
      ModelSnapshot snapshot =
          spec.base()
              .map(base -> hub.withBase(model, resolve(hub, base.repository(), base.commit())))
              .orElse(model);
      Path cache = Path.of(System.getProperty("java.io.tmpdir"), "modelberth-calibrations");
      Recipe recipe = JobCalibration.receive(spec.recipe(), store, cache);
      QuantizationPlan plan = quantizer.plan(snapshot, recipe, spec.gpuCount());
      if (!plan.artifactId().equals(spec.artifactId())) {
        throw new IllegalArgumentException(
            ("The host planned artifact %s, and this worker would write %s. Build the image from the"
                    + " host's version of Modelberth, and give both the same model.")
                .formatted(spec.artifactId(), plan.artifactId()));
      }
      out.printf(
          "Writing share %s of %s of %s as %s to %s%n",
          index + 1,
          spec.pods(),
          spec.repository(),
          spec.recipe().name(),
          store.location(spec.artifactId() + "/"));
      quantizer.runShare(plan, store, index, spec.pods());
      out.printf("Done in %s s%n", Duration.ofNanos(System.nanoTime() - start).toMillis() / 1000.0);
    }
  }

  /** The host's Hub, unless the pod's own {@code HF_ENDPOINT} gives another way to it. */
  private HubSource hub(UploadSpec spec) {
    HubSource.Builder hub = HubSource.builder();
    spec.hub().ifPresent(hub::endpoint);
    return hub.environment(environment).build();
  }

  private static ModelSnapshot resolve(ModelSource hub, String name, Optional<String> commit) {
    return commit.isPresent() ? hub.resolve(name, commit.get()) : ModelSource.local().resolve(name);
  }

  private void report(long done, long total) {
    if (done == total || System.nanoTime() - nextReport >= 0) {
      nextReport = System.nanoTime() + BETWEEN_REPORTS.toNanos();
      out.println(UploadSpec.progressLine(done, total));
    }
  }

  private String variable(String name) {
    String value = environment.get(name);
    if (value == null) {
      throw new IllegalArgumentException(name + " is not set. An UploadJob runs this program.");
    }
    return value;
  }
}
