package dev.modelberth.store.s3;

import dev.modelberth.store.StoreException;
import dev.modelberth.store.StoredObject;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.ChecksumAlgorithm;
import software.amazon.awssdk.services.s3.model.CompleteMultipartUploadRequest;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.CreateMultipartUploadRequest;
import software.amazon.awssdk.services.s3.model.ListPartsRequest;
import software.amazon.awssdk.services.s3.model.ListPartsResponse;
import software.amazon.awssdk.services.s3.model.MultipartUpload;
import software.amazon.awssdk.services.s3.model.Part;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.UploadPartRequest;

/**
 * The multipart uploads of a bucket.
 *
 * <p>MinIO lists uploads only by their exact key. So an empty marker object names each key that may
 * have one, which also keeps a sweep away from other programs' uploads.
 */
final class Multiparts {
  static final String MARKERS = ".uploads/";

  /** An upload that is neither completed nor aborted, with its stored parts by number. */
  record Upload(String key, String id, Map<Integer, Part> parts, Instant lastActive) {}

  private final Bucket bucket;

  Multiparts(Bucket bucket) {
    this.bucket = bucket;
  }

  /** Takes over the furthest upload of the key that has been idle since then, or starts one. */
  Upload resumeOrStart(String key, Instant idleSince) {
    bucket.put(MARKERS + key, new Payload(new byte[0], 0), false);
    return list(key).stream()
        .filter(upload -> !upload.lastActive().isAfter(idleSince) && canResume(upload))
        .max(Comparator.comparingInt(upload -> upload.parts().size()))
        .orElseGet(() -> start(key));
  }

  /** Waits until the key's uploads have been idle for so long, unless their writers go on. */
  void awaitIdle(String key, Duration idle) {
    Instant lastActive =
        list(key).stream()
            .filter(this::canResume)
            .map(Upload::lastActive)
            .max(Comparator.naturalOrder())
            .orElse(Instant.EPOCH);
    long left = Duration.between(Instant.now(), lastActive.plus(idle)).toMillis() + 1;
    try {
      TimeUnit.MILLISECONDS.sleep(Math.min(left, idle.toMillis() + 1));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new StoreException("Could not write " + bucket.url(key) + ": interrupted.", e);
    }
  }

  /** Stores a part, unless it is stored already. Empty if the upload is gone. */
  Optional<CompletedPart> send(Upload upload, int number, Payload payload) {
    CompletedPart.Builder done = CompletedPart.builder().partNumber(number);
    UploadPartRequest.Builder request =
        UploadPartRequest.builder()
            .bucket(bucket.name())
            .key(bucket.path(upload.key()))
            .uploadId(upload.id())
            .partNumber(number);
    if (bucket.checksums()) {
      String crc32 = payload.crc32();
      request.checksumCRC32(crc32);
      done.checksumCRC32(crc32);
      Part stored = upload.parts().get(number);
      if (stored != null
          && stored.size() == payload.length()
          && crc32.equals(stored.checksumCRC32())) {
        return Optional.of(done.eTag(stored.eTag()).build());
      }
    } else {
      request.contentMD5(payload.md5());
    }
    return unlessGone("write", upload.key(), s3 -> s3.uploadPart(request.build(), payload.body()))
        .map(response -> done.eTag(response.eTag()).build());
  }

  /** Joins the parts. False if the upload is gone, as it also is after a lost answer. */
  boolean complete(Upload upload, List<CompletedPart> parts) {
    CompleteMultipartUploadRequest request =
        CompleteMultipartUploadRequest.builder()
            .bucket(bucket.name())
            .key(bucket.path(upload.key()))
            .uploadId(upload.id())
            .multipartUpload(body -> body.parts(parts))
            .build();
    return unlessGone("write", upload.key(), s3 -> s3.completeMultipartUpload(request)).isPresent();
  }

  /** Aborts every upload of a key whose object is complete. A rival finds that object instead. */
  void abortAll(String key) {
    uploads(key).forEach(upload -> abort(key, upload.uploadId()));
    bucket.delete(MARKERS + key);
  }

  /** Unless its parts have all landed, the marker stays, so that a sweep finds a late one. */
  void abandon(Upload upload, boolean partsLanded) {
    abort(upload.key(), upload.id());
    if (partsLanded && uploads(upload.key()).isEmpty()) {
      bucket.delete(MARKERS + upload.key());
    }
  }

  int abortIdle(Instant idleSince) {
    int aborted = 0;
    for (StoredObject marker : bucket.list(MARKERS)) {
      String key = marker.key().substring(MARKERS.length());
      List<Upload> all = list(key);
      List<Upload> idle = all.stream().filter(u -> !u.lastActive().isAfter(idleSince)).toList();
      idle.forEach(upload -> abort(key, upload.id()));
      aborted += idle.size();
      if (idle.size() == all.size() && !marker.modified().isAfter(idleSince)) {
        bucket.delete(marker.key());
      }
    }
    return aborted;
  }

  /** Proves the permissions to start, abort and list uploads, by one that gets no part. */
  void checkWritable() {
    String key = MARKERS + "check";
    CreateMultipartUploadRequest request = createRequest(key);
    unlessGone("write to", "", s3 -> s3.createMultipartUpload(request))
        .ifPresent(
            created -> {
              abort(key, created.uploadId());
              uploads(key);
            });
  }

  private Upload start(String key) {
    CreateMultipartUploadRequest request = createRequest(key);
    String id = bucket.call("write", key, s3 -> s3.createMultipartUpload(request)).uploadId();
    return new Upload(key, id, Map.of(), Instant.now());
  }

  private CreateMultipartUploadRequest createRequest(String key) {
    return CreateMultipartUploadRequest.builder()
        .bucket(bucket.name())
        .key(bucket.path(key))
        .checksumAlgorithm(bucket.checksums() ? ChecksumAlgorithm.CRC32 : null)
        .build();
  }

  private boolean canResume(Upload upload) {
    return bucket.checksums()
        && !upload.parts().isEmpty()
        && upload.parts().values().stream().allMatch(part -> part.checksumCRC32() != null);
  }

  private void abort(String key, String id) {
    unlessGone(
        "abort the upload of",
        key,
        s3 ->
            s3.abortMultipartUpload(
                request -> request.bucket(bucket.name()).key(bucket.path(key)).uploadId(id)));
  }

  /** Up to 1,000 uploads of exactly this key. Any more are left for the next call. */
  private List<MultipartUpload> uploads(String key) {
    String path = bucket.path(key);
    return bucket
        .call(
            "list the uploads of",
            key,
            s3 -> s3.listMultipartUploads(request -> request.bucket(bucket.name()).prefix(path)))
        .uploads()
        .stream()
        .filter(upload -> upload.key().equals(path))
        .toList();
  }

  private List<Upload> list(String key) {
    List<Upload> found = new ArrayList<>();
    for (MultipartUpload upload : uploads(key)) {
      Map<Integer, Part> parts = parts(key, upload.uploadId());
      Instant lastActive =
          parts.values().stream()
              .map(Part::lastModified)
              .max(Comparator.naturalOrder())
              .orElse(upload.initiated());
      found.add(new Upload(key, upload.uploadId(), parts, lastActive));
    }
    return found;
  }

  private Map<Integer, Part> parts(String key, String id) {
    Map<Integer, Part> parts = new HashMap<>();
    Integer marker = null;
    do {
      ListPartsRequest request =
          ListPartsRequest.builder()
              .bucket(bucket.name())
              .key(bucket.path(key))
              .uploadId(id)
              .partNumberMarker(marker)
              .build();
      ListPartsResponse page =
          unlessGone("list the parts of", key, s3 -> s3.listParts(request))
              .orElseGet(() -> ListPartsResponse.builder().build());
      page.parts().forEach(part -> parts.put(part.partNumber(), part));
      marker = bucket.nextMarker(key, page.isTruncated(), marker, page.nextPartNumberMarker());
    } while (marker != null);
    return parts;
  }

  private <T> Optional<T> unlessGone(String verb, String key, Function<S3Client, T> request) {
    return bucket.call(
        verb,
        key,
        s3 -> {
          try {
            return Optional.of(request.apply(s3));
          } catch (S3Exception e) {
            if (S3Errors.code(e).equals("NoSuchUpload") || bucket.isNotCreatedYet(e)) {
              return Optional.empty();
            }
            throw e;
          }
        });
  }
}
