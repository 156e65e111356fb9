package dev.modelberth.store.s3;

import dev.modelberth.store.ObjectWriter;
import java.nio.ByteBuffer;

/** Writes an object that fits in one part, by one request. */
final class SinglePutWriter implements ObjectWriter {
  private final Bucket bucket;
  private final String key;
  private final byte[] content;
  private int filled;

  SinglePutWriter(Bucket bucket, String key, int size) {
    this.bucket = bucket;
    this.key = key;
    this.content = new byte[size];
  }

  @Override
  public void write(ByteBuffer bytes) {
    int count = bytes.remaining();
    bytes.get(content, filled, count);
    filled += count;
  }

  @Override
  public void finish(String sha256) {
    bucket.put(key, new Payload(content, filled), false);
  }

  @Override
  public void close() {}
}
