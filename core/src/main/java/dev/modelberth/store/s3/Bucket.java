package dev.modelberth.store.s3;

import dev.modelberth.store.StoreException;
import dev.modelberth.store.StoredObject;
import io.github.resilience4j.core.IntervalFunction;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.BucketAlreadyOwnedByYouException;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Request;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.NoSuchBucketException;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;

/** A store's part of a bucket. Every request goes through {@link #call}, the one retry layer. */
final class Bucket {
  private static final IntervalFunction BACKOFF =
      IntervalFunction.ofExponentialBackoff(100, 2, 2000);
  private static final Duration FIRST_CONTACT = Duration.ofMillis(300);

  private final S3Client client;
  private final S3Location location;
  private final boolean createIfMissing;
  private final Retry brief;
  private final Retry patient;

  /** A server that has never answered is more likely a wrong address than a restart. */
  private volatile boolean hasAnswered;

  private volatile boolean isCreated;

  Bucket(S3Client client, S3Location location, boolean createIfMissing, Duration retryFor) {
    this.client = client;
    this.location = location;
    this.createIfMissing = createIfMissing;
    this.brief = retry(FIRST_CONTACT);
    this.patient = retry(retryFor);
  }

  /** The same bucket for a clean-up, which must not hold up a failure or a cancellation. */
  Bucket withoutPatience() {
    return new Bucket(client, location, createIfMissing, FIRST_CONTACT);
  }

  String name() {
    return location.bucket();
  }

  boolean checksums() {
    return location.checksums();
  }

  /** The key in the bucket for a key of the store. */
  String path(String key) {
    return location.prefix() + key;
  }

  String url(String key) {
    return location.url() + key;
  }

  /** Sends a request, again after a transient failure, and words what remains as ours. */
  <T> T call(String verb, String key, Function<S3Client, T> request) {
    try {
      T result = (hasAnswered ? patient : brief).executeSupplier(() -> request.apply(client));
      hasAnswered = true;
      return result;
    } catch (SdkException e) {
      throw S3Errors.translate(e, verb + " " + url(key), location);
    }
  }

  /** Whether the failure only says that the bucket, which the first write creates, is not there. */
  boolean isNotCreatedYet(S3Exception failure) {
    return createIfMissing && S3Errors.code(failure).equals("NoSuchBucket");
  }

  /** Writes a whole object. Returns false if {@code onlyIfAbsent} and the key is taken. */
  boolean put(String key, Payload payload, boolean onlyIfAbsent) {
    if (createIfMissing && !isCreated) {
      isCreated = call("create the bucket of", "", this::create);
    }
    PutObjectRequest.Builder request = PutObjectRequest.builder().bucket(name()).key(path(key));
    if (checksums()) {
      request.checksumCRC32(payload.crc32());
    } else {
      request.contentMD5(payload.md5());
    }
    if (onlyIfAbsent) {
      // MinIO hangs up after a 412 without saying so, which would leave a dead connection pooled.
      request.ifNoneMatch("*").overrideConfiguration(it -> it.putHeader("Connection", "close"));
    }
    return call("write", key, s3 -> put(s3, request.build(), payload));
  }

  void delete(String key) {
    call(
        "delete",
        key,
        s3 -> {
          try {
            s3.deleteObject(request -> request.bucket(name()).key(path(key)));
          } catch (S3Exception e) {
            if (!isNotCreatedYet(e)) {
              throw e;
            }
          }
          return true;
        });
  }

  List<StoredObject> list(String prefix) {
    List<StoredObject> objects = new ArrayList<>();
    String token = null;
    do {
      ListObjectsV2Response page = page(prefix, token, 1000);
      page.contents().forEach(object -> objects.add(describe(object)));
      token = nextMarker(prefix, page.isTruncated(), token, page.nextContinuationToken());
    } while (token != null);
    return objects;
  }

  ListObjectsV2Response page(String prefix, @Nullable String token, int size) {
    ListObjectsV2Request request =
        ListObjectsV2Request.builder()
            .bucket(name())
            .prefix(path(prefix))
            .continuationToken(token)
            .maxKeys(size)
            .build();
    return call(
        "list",
        prefix,
        s3 -> {
          try {
            return s3.listObjectsV2(request);
          } catch (S3Exception e) {
            if (isNotCreatedYet(e)) {
              return ListObjectsV2Response.builder().build();
            }
            throw e;
          }
        });
  }

  /** The marker of the next page, or null after the last. Some servers repeat a page for ever. */
  <T> @Nullable T nextMarker(
      String key, @Nullable Boolean truncated, @Nullable T current, @Nullable T next) {
    if (!Boolean.TRUE.equals(truncated)) {
      return null;
    }
    if (next == null || next.equals(current)) {
      throw new StoreException("Could not list " + url(key) + ": the server repeats a page.");
    }
    return next;
  }

  private static boolean put(S3Client s3, PutObjectRequest request, Payload payload) {
    try {
      s3.putObject(request, payload.body());
      return true;
    } catch (S3Exception e) {
      if (e.statusCode() == 412) {
        return false;
      }
      throw e;
    }
  }

  /** Asks before writing: MinIO answers a large write to a missing bucket by hanging up. */
  private boolean create(S3Client s3) {
    try {
      s3.listObjectsV2(request -> request.bucket(name()).prefix(path("")).maxKeys(1));
    } catch (NoSuchBucketException missing) {
      try {
        s3.createBucket(request -> request.bucket(name()));
      } catch (BucketAlreadyOwnedByYouException createdMeanwhile) {
        return true;
      }
    }
    return true;
  }

  private StoredObject describe(S3Object object) {
    return new StoredObject(
        object.key().substring(location.prefix().length()),
        object.size(),
        object.lastModified(),
        Objects.requireNonNullElse(object.eTag(), ""));
  }

  private static Retry retry(Duration patience) {
    int attempts = 1;
    for (long waited = 0; waited < patience.toMillis(); attempts++) {
      waited += BACKOFF.apply(attempts);
    }
    return Retry.of(
        "s3",
        RetryConfig.custom()
            .maxAttempts(attempts)
            .intervalFunction(BACKOFF)
            .retryOnException(
                e -> S3Errors.isTransient(e) && !Thread.currentThread().isInterrupted())
            .build());
  }
}
