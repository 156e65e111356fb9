package dev.modelberth.inference.internal;

import dev.modelberth.inference.InferenceException.Reason;
import java.io.IOException;
import java.util.Locale;
import okio.Buffer;
import okio.ForwardingSource;
import okio.Source;

/** Fails once a reply has passed its size limit. */
final class LimitedSource extends ForwardingSource {
  private final long limit;
  private long total;

  LimitedSource(Source source, long limit) {
    super(source);
    this.limit = limit;
  }

  @Override
  public long read(Buffer sink, long byteCount) throws IOException {
    long read = super.read(sink, byteCount);
    total += Math.max(0, read);
    if (total > limit) {
      throw tooLarge("a reply", limit);
    }
    return read;
  }

  static BadReplyException tooLarge(String what, long limit) {
    return new BadReplyException(
        Reason.TOO_LARGE,
        String.format(
            Locale.ROOT, "sent %s over the limit of %,d bytes, and was cut off", what, limit));
  }
}
