package dev.modelberth.store.s3;

import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** An object's bytes. After a broken connection it asks for the rest of the same version. */
final class Download extends InputStream {
  private static final int MAX_BREAKS_WITHOUT_PROGRESS = 5;

  private final Bucket bucket;
  private final String key;
  private final GetObjectResponse object;
  private ResponseInputStream<GetObjectResponse> body;
  private long position;

  private Download(Bucket bucket, String key, ResponseInputStream<GetObjectResponse> body) {
    this.bucket = bucket;
    this.key = key;
    this.object = body.response();
    this.body = body;
  }

  static Optional<InputStream> open(Bucket bucket, String key) {
    return bucket.call(
        "read",
        key,
        s3 -> {
          try {
            return Optional.of(
                new Download(bucket, key, s3.getObject(request(bucket, key).build())));
          } catch (S3Exception e) {
            if (S3Errors.code(e).equals("NoSuchKey") || bucket.isNotCreatedYet(e)) {
              return Optional.empty();
            }
            throw e;
          }
        });
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  @Override
  public int read(byte[] buffer, int offset, int length) throws IOException {
    for (int breaks = 1; ; breaks++) {
      try {
        int count = body.read(buffer, offset, length);
        position += Math.max(0, count);
        return count;
      } catch (IOException e) {
        if (breaks == MAX_BREAKS_WITHOUT_PROGRESS || Thread.currentThread().isInterrupted()) {
          throw e;
        }
        reconnect();
      }
    }
  }

  @Override
  public void close() throws IOException {
    if (object.contentLength() != null && position < object.contentLength()) {
      // Closing would first read all the rest.
      body.abort();
    } else {
      body.close();
    }
  }

  private void reconnect() {
    body.abort();
    GetObjectRequest rest =
        request(bucket, key).range("bytes=" + position + "-").ifMatch(object.eTag()).build();
    body = bucket.call("read", key, s3 -> s3.getObject(rest));
  }

  private static GetObjectRequest.Builder request(Bucket bucket, String key) {
    return GetObjectRequest.builder().bucket(bucket.name()).key(bucket.path(key));
  }
}
