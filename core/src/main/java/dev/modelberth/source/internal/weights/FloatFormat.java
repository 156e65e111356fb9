package dev.modelberth.source.internal.weights;

/** A format of unquantized weights. */
public enum FloatFormat {
  BF16(2, 0x1p-7f, 0x7F80_7F80_7F80_7F80L),
  F16(2, 0x1p-10f, 0x7C00_7C00_7C00_7C00L),
  F32(4, 0x1p-23f, 0x7F80_0000_7F80_0000L);

  public final int bytes;

  /** The distance from 1 to the next value. */
  private final float epsilon;

  /** The exponent bits of every value in eight bytes. */
  private final long exponents;

  FloatFormat(int bytes, float epsilon, long exponents) {
    this.bytes = bytes;
    this.epsilon = epsilon;
    this.exponents = exponents;
  }

  public void put(byte[] data, int index, float value) {
    switch (this) {
      case BF16 -> LittleEndian.putShort(data, 2 * index, Minifloats.toBf16(value));
      case F16 -> LittleEndian.putShort(data, 2 * index, Minifloats.toF16(value));
      case F32 -> LittleEndian.putInt(data, 4 * index, Float.floatToRawIntBits(value));
    }
  }

  public float get(byte[] data, int index) {
    return at(data, index * bytes);
  }

  private float at(byte[] data, int offset) {
    return switch (this) {
      case BF16 -> Minifloats.fromBf16(LittleEndian.getUnsignedShort(data, offset));
      case F16 -> Minifloats.fromF16(LittleEndian.getUnsignedShort(data, offset));
      case F32 -> Float.intBitsToFloat(LittleEndian.getInt(data, offset));
    };
  }

  /** Fills {@code values} from the bytes at {@code offset}. */
  public void decode(byte[] data, int offset, float[] values) {
    int pairs = this == BF16 ? values.length / 2 : 0;
    for (int i = 0; i < pairs; i++) {
      int pair = LittleEndian.getInt(data, offset + 4 * i);
      values[2 * i] = Float.intBitsToFloat(pair << 16);
      values[2 * i + 1] = Float.intBitsToFloat(pair & 0xFFFF_0000);
    }
    for (int i = 2 * pairs; i < values.length; i++) {
      values[i] = at(data, offset + i * bytes);
    }
  }

  /** The nearest value that this format holds. */
  public float round(float value) {
    return switch (this) {
      case BF16 -> Minifloats.fromBf16(Minifloats.toBf16(value));
      case F16 -> Minifloats.fromF16(Minifloats.toF16(value));
      case F32 -> value;
    };
  }

  /** A scale as compressed-tensors stores it. A reader divides by it, so it is never 0. */
  public float storedScale(float scale) {
    float stored = round(scale);
    return Math.abs(stored) < Float.MIN_NORMAL ? epsilon : stored;
  }

  /** Whether none of the first {@code count} values is NaN or infinite. */
  public boolean allFinite(byte[] data, int count) {
    // Adding one to an exponent of all ones carries into the sign's place.
    long ones = exponents & ~(exponents << 1);
    long carries = 0;
    int words = count * bytes / 8;
    for (int word = 0; word < words; word++) {
      carries |= (LittleEndian.getLong(data, 8 * word) & exponents) + ones;
    }
    for (int i = words * 8 / bytes; i < count; i++) {
      if (!Float.isFinite(get(data, i))) {
        return false;
      }
    }
    return (carries & ~exponents) == 0;
  }
}
