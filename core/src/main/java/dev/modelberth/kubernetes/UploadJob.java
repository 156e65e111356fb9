package dev.modelberth.kubernetes;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.kubernetes.internal.JobCalibration;
import dev.modelberth.kubernetes.internal.UploadSpec;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.store.s3.S3Location;
import dev.modelberth.store.s3.S3Store;
import dev.modelberth.upload.Upload;
import dev.modelberth.upload.Uploader;
import java.net.URI;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Fetches, quantizes and stores a model in the cluster, so that no weight passes through the host.
 *
 * <pre>{@code
 * ContainerJob pods = ContainerJob.builder("acme/modelberth-worker:1").pods(8).secret("store").build();
 * Pipeline.builder("release").upload(Recipe.w4a16(), s3, UploadJob.of(cluster, pods))
 * }</pre>
 *
 * <p>The pods share out the artifact's files and write the same bytes as one process would. The
 * image runs {@code dev.modelberth.worker.Worker} of the host's version, and takes {@code
 * AWS_ACCESS_KEY_ID}, {@code AWS_SECRET_ACCESS_KEY} and {@code HF_TOKEN} from the Job's Secrets.
 * Immutable.
 */
public final class UploadJob implements Uploader {
  private final StageJobs jobs;
  private final ContainerJob template;
  private final @Nullable URI storeEndpoint;

  private UploadJob(StageJobs jobs, ContainerJob template, @Nullable URI storeEndpoint) {
    this.jobs = jobs;
    this.template = requireNonNull(template);
    this.storeEndpoint = storeEndpoint;
  }

  /** Takes the image, pods, resources and Secrets from {@code job}. */
  public static UploadJob of(Cluster cluster, ContainerJob job) {
    return new UploadJob(new StageJobs(requireNonNull(cluster), "upload"), job, null);
  }

  /** Returns this uploader for pods that reach the store by another address than the host does. */
  public UploadJob withStoreEndpoint(URI endpoint) {
    return new UploadJob(jobs, template, requireNonNull(endpoint));
  }

  @Override
  public Map<String, Reclaimer> reclaimers() {
    return jobs.reclaimers();
  }

  @Override
  public void plan(PlanContext context, Upload upload) {
    Manifest manifest = jobs.plan(context, job(upload));
    requireReadable(upload.plan().snapshot(), manifest);
    upload.plan().snapshot().base().ifPresent(base -> requireReadable(base, manifest));
    store(upload)
        .endpoint()
        .filter(endpoint -> endpoint.getHost().matches("localhost|127\\..*|\\[::1]"))
        .ifPresent(
            endpoint ->
                context.warn(
                    "The pods are told that the store is at %s, which in a pod is the pod itself. Give the upload Job the store's endpoint in the cluster."
                        .formatted(endpoint)));
  }

  @Override
  public void upload(StageContext context, Upload upload) {
    JobCalibration.send(upload.plan().recipe(), upload.store());
    long[] done = new long[template.pods()];
    jobs.run(
        context,
        job(upload),
        (pod, line) -> {
          OptionalLong bytes = UploadSpec.progressIn(line);
          if (bytes.isPresent()) {
            done[pod] = bytes.getAsLong();
            context.progress(Arrays.stream(done).sum(), upload.plan().sourceBytes(), "bytes");
          }
          return bytes.isPresent();
        });
  }

  private ContainerJob job(Upload upload) {
    UploadSpec spec = UploadSpec.of(upload.plan(), store(upload), template.pods());
    return template.toBuilder()
        .env(UploadSpec.VARIABLE, spec.toJson())
        .noRetryOnExitCode(UploadSpec.BAD_INPUT)
        .build();
  }

  private S3Location store(Upload upload) {
    if (!(upload.store() instanceof S3Store s3)) {
      throw new ClusterSetupException(
          "An upload Job's pods can't write to %s. Use an S3 store, or upload in the host."
              .formatted(upload.store().location("")));
    }
    return storeEndpoint == null ? s3.s3Location() : s3.s3Location().withEndpoint(storeEndpoint);
  }

  /** A folder is of use to the pods only if a hook has mounted it at the same path. */
  private static void requireReadable(ModelSnapshot snapshot, Manifest manifest) {
    if (snapshot.hub().isPresent()) {
      return;
    }
    boolean isFolder =
        snapshot.commit().isEmpty()
            && snapshot.fileNames().stream()
                .allMatch(
                    name ->
                        snapshot
                            .localPath(name)
                            .filter(file -> file.startsWith(snapshot.repository()))
                            .isPresent());
    if (!isFolder) {
      throw new ClusterSetupException(
          ("An upload Job's pods read from a Hub or a mounted folder, and %s comes from a"
                  + " ModelSource of the host's own. Upload in the host.")
              .formatted(snapshot.repository()));
    }
    for (JsonNode mountPath : manifest.tree().findValues("mountPath")) {
      if (Path.of(snapshot.repository()).startsWith(mountPath.asText())) {
        return;
      }
    }
    throw new ClusterSetupException(
        ("An upload Job's pods can't read %s, which is on this machine. Submit a Hub repository,"
                + " mount the folder in the pods at that path, or upload in the host.")
            .formatted(snapshot.repository()));
  }
}
