package dev.modelberth.quantize.internal.streaming;

/** The buffers that carry one batch of the source to the store. They grow, and are reused. */
final class BatchBuffers {
  byte[] source = {};
  byte[] encoded = {};
  byte[] scales = {};

  /** Makes room for encoded rows and their scales. */
  void reserve(ReadBatch.Extent size) {

    encoded = atLeast(encoded, size.encoded());
    scales = atLeast(scales, size.scales());
  }

  static byte[] atLeast(byte[] buffer, int length) {
    return buffer.length >= length ? buffer : new byte[length];
  }
}
