package dev.modelberth.source.internal.weights;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Rounds rows of floats, all of one length, to a format. It belongs to one thread. */
final class RowEncoder {
  private final ByteBuffer copy;
  private final int[] bits;

  RowEncoder(int columns) {
    copy = ByteBuffer.allocate(Float.BYTES * columns).order(ByteOrder.nativeOrder());
    bits = new int[columns];
  }

  /** Writes the row at {@code offset}, a multiple of a value's size. */
  void encode(float[] row, FloatFormat format, byte[] data, int offset) {
    int pairs = format == FloatFormat.BF16 ? row.length / 2 : 0;
    if (pairs > 0) {
      // Java 17 can't vectorise floatToRawIntBits, so two bulk copies do its job.
      copy.asFloatBuffer().put(row);
      copy.asIntBuffer().get(bits);
      roundToHighHalves(bits);
      packHighHalves(bits, pairs, data, offset);
    }
    for (int i = 2 * pairs; i < row.length; i++) {
      // Rounded as it is, a NaN whose bits are all ones would become zero.
      format.put(data, offset / format.bytes + i, Float.isNaN(row[i]) ? Float.NaN : row[i]);
    }
  }

  /** Ties go to even. Only a NaN can carry into the sign's place, and it then becomes all ones. */
  private static void roundToHighHalves(int[] bits) {
    for (int i = 0; i < bits.length; i++) {
      int magnitude = (bits[i] & Integer.MAX_VALUE) + 0x7FFF + (bits[i] >>> 16 & 1);
      bits[i] = magnitude | magnitude >> 31 | (bits[i] & Integer.MIN_VALUE);
    }
  }

  private static void packHighHalves(int[] bits, int pairs, byte[] data, int offset) {
    for (int i = 0; i < pairs; i++) {
      LittleEndian.putInt(
          data, offset + 4 * i, bits[2 * i] >>> 16 | (bits[2 * i + 1] & 0xFFFF_0000));
    }
  }
}
