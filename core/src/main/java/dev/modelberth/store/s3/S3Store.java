package dev.modelberth.store.s3;

import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.ObjectWriter;
import dev.modelberth.store.StoredObject;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import software.amazon.awssdk.services.s3.S3Client;

/**
 * A store under a prefix of an S3 bucket.
 *
 * <p>A large file is sent in checksummed parts, several at once, from memory alone. A request that
 * fails for a passing reason is repeated, so an upload outlasts a restart of the server. A new
 * writer takes over a killed one's upload and skips the parts that are already there.
 *
 * <p>Thread-safe. Opening it sends nothing; close it to end its threads and connections.
 */
public final class S3Store implements ArtifactStore {
  private final S3Location location;
  private final Bucket bucket;
  private final Multiparts multiparts;
  private final PartPool pool;
  private final Duration resumeAfter;
  private final Optional<S3Client> ownClient;

  S3Store(
      S3Location location,
      Bucket bucket,
      PartPool pool,
      Duration resumeAfter,
      Optional<S3Client> ownClient) {
    this.location = location;
    this.bucket = bucket;
    this.multiparts = new Multiparts(bucket);
    this.pool = pool;
    this.resumeAfter = resumeAfter;
    this.ownClient = ownClient;
  }

  /** Starts a store at {@code s3://bucket/prefix}. */
  public static S3StoreBuilder builder(String url) {
    return new S3StoreBuilder(url);
  }

  /** Starts the store that {@link #s3Location()} described, perhaps in another process. */
  public static S3StoreBuilder builder(S3Location location) {
    S3StoreBuilder builder =
        builder(location.url())
            .region(location.region())
            .pathStyle(location.pathStyle())
            .checksums(location.checksums());
    location.endpoint().ifPresent(builder::endpoint);
    return builder;
  }

  /** The store at {@code s3://bucket/prefix}, set up by {@link S3StoreBuilder#environment}. */
  public static S3Store fromEnvironment(String url) {
    return builder(url).environment(System.getenv()).build();
  }

  /** Where the store is, without its credentials. */
  public S3Location s3Location() {
    return location;
  }

  @Override
  public String location(String key) {
    return bucket.url(key);
  }

  @Override
  public ObjectWriter create(String key, long size) {
    return resume(key, size, 0);
  }

  /** Keeps whole parts. It waits until the upload has been idle long enough to be taken over. */
  @Override
  public ObjectWriter resume(String key, long size, long atMost) {
    if (size <= pool.partSize(size)) {
      return new SinglePutWriter(bucket, key, (int) size);
    }
    if (atMost >= pool.partSize(size)) {
      multiparts.awaitIdle(key, resumeAfter);
    }
    Multiparts.Upload upload = multiparts.resumeOrStart(key, Instant.now().minus(resumeAfter));
    return new MultipartWriter(bucket, multiparts, pool, upload, size, atMost);
  }

  @Override
  public boolean createIfAbsent(String key, byte[] content) {
    return bucket.put(key, new Payload(content, content.length), true);
  }

  @Override
  public Optional<InputStream> open(String key) {
    return Download.open(bucket, key);
  }

  @Override
  public List<StoredObject> list(String prefix) {
    return bucket.list(prefix).stream()
        .filter(object -> !object.key().startsWith(Multiparts.MARKERS))
        .toList();
  }

  @Override
  public void delete(String key) {
    bucket.delete(key);
  }

  @Override
  public void check() {
    // Unlike HeadBucket's, a listing's refusal has a body, which says what is wrong.
    bucket.page("", null, 1);
    multiparts.checkWritable();
  }

  @Override
  public int abortUnfinished(Instant idleSince) {
    return multiparts.abortIdle(idleSince);
  }

  /** Ends the store's threads, and its client unless the host supplied that. */
  @Override
  public void close() {
    pool.shutDown();
    ownClient.ifPresent(S3Client::close);
    pool.awaitThreads();
  }

  @Override
  public String toString() {
    return location.url();
  }
}
