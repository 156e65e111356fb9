package dev.modelberth.store.s3;

import static dev.modelberth.store.Contents.MIB;
import static dev.modelberth.store.Contents.WEIGHTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.fixtures.Minio;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.ArtifactStoreContract;
import dev.modelberth.store.ArtifactWriter;
import dev.modelberth.store.Artifacts;
import dev.modelberth.store.Contents;
import dev.modelberth.store.StoreConfigurationException;
import dev.modelberth.store.StoreException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.model.MultipartUpload;

/** The store on a real MinIO. */
@Tag("integration")
class S3StoreTest extends ArtifactStoreContract {
  private static final String PREFIX = "team/models/";
  private static final String KEY = PREFIX + "model/model.gguf";
  private static Minio minio;

  private String bucket;

  @BeforeAll
  static void startMinio(@TempDir Path folder) {
    minio = Minio.start(folder);
  }

  @AfterAll
  static void stopMinio() {
    minio.close();
  }

  @Override
  protected ArtifactStore newStore() {
    bucket = minio.newBucket();
    return builder().build();
  }

  @Override
  protected void overwrite(String key, byte[] content) {
    minio
        .client()
        .putObject(r -> r.bucket(bucket).key(PREFIX + key), RequestBody.fromBytes(content));
  }

  @Override
  protected List<String> everythingStored() {
    List<String> stored = new ArrayList<>();
    minio
        .client()
        .listObjectsV2(r -> r.bucket(bucket))
        .contents()
        .forEach(o -> stored.add(o.key()));
    for (String key : List.of(KEY, PREFIX + Multiparts.MARKERS + "check")) {
      uploads(key).forEach(upload -> stored.add("an upload of " + key));
    }
    return stored;
  }

  @Override
  protected Map<String, String> environment() {
    return minio.environment();
  }

  @Test
  void losesNothingWhenTheServerRestartsMidUpload() {
    try (ArtifactWriter writer = artifacts.upload("model").create("model.gguf", WEIGHTS.length)) {
      writer.write(WEIGHTS, 0, 6 * MIB);
      minio.kill();
      writer.write(WEIGHTS, 6 * MIB, WEIGHTS.length - 6 * MIB);
      CompletableFuture<Void> restart = CompletableFuture.runAsync(minio::restart);
      writer.finish();
      restart.join();
    }

    assertThat(minio.client().getObjectAsBytes(r -> r.bucket(bucket).key(KEY)).asByteArray())
        .isEqualTo(WEIGHTS);
  }

  @Test
  void aRefusedWriteLeavesNoDeadConnectionForTheNextRequest() {
    try (ArtifactStore neverRetrying = builder().retryFor(Duration.ZERO).build()) {
      assertThat(neverRetrying.createIfAbsent("taken", new byte[1])).isTrue();
      for (int i = 0; i < 20; i++) {
        assertThat(neverRetrying.createIfAbsent("taken", new byte[1])).isFalse();
      }
    }
  }

  @Test
  void failsAFileWhoseUploadWasAbortedOnTheServer() {
    try (ArtifactWriter writer = artifacts.upload("model").create("model.gguf", WEIGHTS.length)) {
      store.abortUnfinished(Instant.now().plusSeconds(60));

      assertThatThrownBy(
              () -> {
                writer.write(WEIGHTS, 0, WEIGHTS.length);
                writer.finish();
              })
          .isInstanceOf(StoreException.class)
          .hasMessageContaining("aborted on the server");
    }
    assertThat(everythingStored()).isEmpty();
  }

  @Test
  void abortsItsUploadWhenInterrupted() {
    try (ArtifactWriter writer = artifacts.upload("model").create("model.gguf", WEIGHTS.length)) {
      Thread.currentThread().interrupt();
      assertThatThrownBy(() -> writer.write(WEIGHTS, 0, WEIGHTS.length))
          .hasMessageContaining("interrupted");
    }

    assertThat(Thread.interrupted()).isTrue();
    assertThat(everythingStored()).isEmpty();
  }

  @Test
  void neverAbortsAnotherProgramsUpload() {
    String key = PREFIX + "theirs/backup.tar";
    minio.client().createMultipartUpload(r -> r.bucket(bucket).key(key));

    assertThat(store.abortUnfinished(Instant.now().plusSeconds(60))).isZero();
    assertThat(uploads(key)).hasSize(1);
  }

  @Test
  void namesAWrongAccessKeyOrSecretWithoutShowingIt() {
    try (S3Store wrongKey = builder().credentials("unknown", Minio.SECRET_KEY).build();
        S3Store wrongSecret = builder().credentials(Minio.ACCESS_KEY, "mistyped-secret").build()) {
      assertThatThrownBy(wrongKey::check)
          .isInstanceOf(StoreConfigurationException.class)
          .hasMessageContaining("does not know the access key");
      assertThatThrownBy(wrongSecret::check)
          .isInstanceOf(StoreConfigurationException.class)
          .hasMessageContaining("rejected the secret key")
          .hasMessageNotContaining("mistyped-secret");
    }
  }

  @Test
  void namesAMissingBucket() {
    try (S3Store missing = minio.store("s3://not-there/models").build()) {
      assertThatThrownBy(missing::check)
          .isInstanceOf(StoreConfigurationException.class)
          .hasMessageContaining("has no bucket named not-there");
    }
  }

  @Test
  void createsTheBucketAtTheFirstWriteAndNotBefore() {
    try (S3Store fresh = minio.store("s3://made-on-demand").createBucket(true).build()) {
      fresh.check();
      assertThat(Artifacts.in(fresh).find("model")).isEmpty();
      assertThat(minio.client().listBuckets().buckets())
          .noneMatch(found -> found.name().equals("made-on-demand"));

      Contents.stream(Artifacts.in(fresh).upload("model"), "model.gguf", WEIGHTS);

      assertThat(upload(Artifacts.in(fresh), "model", WEIGHTS).location())
          .isEqualTo("s3://made-on-demand/model/");
    }
  }

  @Test
  void isRebuiltElsewhereFromADescriptionWithoutSecrets() {
    Artifact artifact = upload(artifacts, "model", new byte[10]);
    String json = ((S3Store) store).s3Location().toJson();
    Map<String, String> secret =
        Map.of(
            "AWS_ACCESS_KEY_ID",
            Minio.ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY",
            Minio.SECRET_KEY + "\n");

    assertThat(json).doesNotContain(Minio.ACCESS_KEY, Minio.SECRET_KEY);
    try (S3Store rebuilt = S3Store.builder(S3Location.parse(json)).environment(secret).build()) {
      assertThat(Artifacts.in(rebuilt).find("model")).contains(artifact);
    }
  }

  @Test
  void endsItsThreadsButNotTheHostsClient() {
    List<Thread> before = List.copyOf(Thread.getAllStackTraces().keySet());
    try (S3Store borrowed = builder().client(minio.client()).build()) {
      upload(Artifacts.in(borrowed), "model", WEIGHTS);
    }
    try (S3Store own = builder().build()) {
      upload(Artifacts.in(own), "other", WEIGHTS);
    }

    assertThat(Thread.getAllStackTraces().keySet()).isSubsetOf(before);
    assertThat(everythingStored()).contains(KEY);
  }

  private S3StoreBuilder builder() {
    return minio.store("s3://" + bucket + "/" + PREFIX).partSize(5 * MIB);
  }

  private List<MultipartUpload> uploads(String key) {
    return minio.client().listMultipartUploads(r -> r.bucket(bucket).prefix(key)).uploads();
  }
}
