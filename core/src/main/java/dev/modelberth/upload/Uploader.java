package dev.modelberth.upload;

import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.quantize.Quantizer;
import java.util.Map;

/**
 * Makes an artifact's files for a pipeline's upload stage. The stage does the rest: it plans, looks
 * for an artifact to reuse, and writes the manifest.
 */
public interface Uploader {
  /** Quantizes in the host, on every core. */
  static Uploader inHost() {
    return inHost(Runtime.getRuntime().availableProcessors());
  }

  /** Quantizes in the host, on that many threads for each run. */
  static Uploader inHost(int threads) {
    if (threads < 1) {
      throw new IllegalArgumentException("Threads must be at least 1, not " + threads + ".");
    }
    return (context, upload) ->
        Quantizer.builder()
            .threads(threads)
            .progress((done, total) -> context.progress(done, total, "bytes"))
            .build()
            .runShare(upload.plan(), upload.store(), 0, 1);
  }

  /**
   * Returns when every file of the plan is finished in the store. It may be repeated after a crash.
   */
  void upload(StageContext context, Upload upload) throws Exception;

  /** See {@link Stage#plan}. */
  default void plan(PlanContext context, Upload upload) throws Exception {}

  /** See {@link Stage#reclaimers}. */
  default Map<String, Reclaimer> reclaimers() {
    return Map.of();
  }
}
