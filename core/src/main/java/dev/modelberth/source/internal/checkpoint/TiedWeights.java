package dev.modelberth.source.internal.checkpoint;

import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.weights.FileRange;
import dev.modelberth.source.internal.weights.StoredTensor;
import java.util.Arrays;

/** Compares a stored output matrix with the embedding that it is said to be tied to. */
final class TiedWeights {
  private static final int CHUNK_BYTES = 4 << 20;
  private static final int SAMPLES = 4;
  private static final int SAMPLE_BYTES = 2048;

  enum Verdict {
    SAME,
    DIFFERENT,

    /** Different, but not in the samples by which the first writer judged, and dropped the head. */
    SLIGHTLY_DIFFERENT
  }

  private TiedWeights() {}

  /** Only a comparison of every byte gives {@link Verdict#SAME}. */
  static Verdict compare(ModelSnapshot snapshot, StoredTensor one, StoredTensor other) {
    if (one.dtype() != other.dtype()
        || !one.shape().equals(other.shape())
        || one.columnMajor() != other.columnMajor()) {
      return Verdict.DIFFERENT;
    } else if (one.file().equals(other.file()) && one.offset() == other.offset()) {
      return Verdict.SAME;
    }
    int sample = (int) Math.min(SAMPLE_BYTES, one.length());
    byte[][] buffers = {
      new byte[(int) Math.min(CHUNK_BYTES, one.length())],
      new byte[(int) Math.min(CHUNK_BYTES, one.length())]
    };
    for (int i = 0; i < SAMPLES; i++) {
      if (differ(
          snapshot, one, other, (one.length() - sample) * i / (SAMPLES - 1), sample, buffers)) {
        return Verdict.DIFFERENT;
      }
    }
    // Added tokens have the last rows, so a difference is found soonest from the end.
    for (long end = one.length(); end > 0; end -= CHUNK_BYTES) {
      int length = (int) Math.min(CHUNK_BYTES, end);
      if (differ(snapshot, one, other, end - length, length, buffers)) {
        return Verdict.SLIGHTLY_DIFFERENT;
      }
    }
    return Verdict.SAME;
  }

  private static boolean differ(
      ModelSnapshot snapshot,
      StoredTensor one,
      StoredTensor other,
      long at,
      int length,
      byte[][] buffers) {
    byte[] ones =
        new FileRange(one.file(), one.offset() + at, length).fetch(snapshot, buffers[0]).bytes();
    byte[] others =
        new FileRange(other.file(), other.offset() + at, length)
            .fetch(snapshot, buffers[1])
            .bytes();
    return !Arrays.equals(ones, 0, length, others, 0, length);
  }
}
