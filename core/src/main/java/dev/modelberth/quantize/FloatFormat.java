package dev.modelberth.quantize;

import dev.modelberth.source.internal.families.Tensor;

/** A format of unquantized weights. */
enum FloatFormat implements Encoding {
  BF16(2, 0x1p-7f, 0x7F80_7F80_7F80_7F80L),
  F16(2, 0x1p-10f, 0x7C00_7C00_7C00_7C00L),
  F32(4, 0x1p-23f, 0x7F80_0000_7F80_0000L);

  final int bytes;

  /** The distance from 1 to the next value. */
  private final float epsilon;

  /** The exponent bits of every value in eight bytes. */
  private final long exponents;

  FloatFormat(int bytes, float epsilon, long exponents) {
    this.bytes = bytes;
    this.epsilon = epsilon;
    this.exponents = exponents;
  }

  static FloatFormat of(Tensor tensor) {
    return valueOf(tensor.dtype().name());
  }

  @Override
  public int rowBytes(int columns) {
    return columns * bytes;
  }

  @Override
  public Kernel kernel(int columns) {
    return new FloatKernel(this);
  }

  float get(byte[] data, int index) {
    return switch (this) {
      case BF16 -> Minifloats.fromBf16(Bytes.getUnsignedShort(data, 2 * index));
      case F16 -> Minifloats.fromF16(Bytes.getUnsignedShort(data, 2 * index));
      case F32 -> Float.intBitsToFloat(Bytes.getInt(data, 4 * index));
    };
  }

  /** Fills {@code values} from value number {@code first} on. */
  void get(byte[] data, int first, float[] values) {
    if (this == BF16) {
      for (int i = 0; i < values.length; i++) {
        values[i] = Minifloats.fromBf16(Bytes.getUnsignedShort(data, 2 * (first + i)));
      }
    } else {
      for (int i = 0; i < values.length; i++) {
        values[i] = get(data, first + i);
      }
    }
  }

  void put(byte[] data, int index, float value) {
    switch (this) {
      case BF16 -> Bytes.putShort(data, 2 * index, Minifloats.toBf16(value));
      case F16 -> Bytes.putShort(data, 2 * index, Minifloats.toF16(value));
      case F32 -> Bytes.putInt(data, 4 * index, Float.floatToRawIntBits(value));
    }
  }

  /** The nearest value that this format holds. */
  float round(float value) {
    return switch (this) {
      case BF16 -> Minifloats.fromBf16(Minifloats.toBf16(value));
      case F16 -> Minifloats.fromF16(Minifloats.toF16(value));
      case F32 -> value;
    };
  }

  /** A scale as compressed-tensors stores it. A reader divides by it, so it is never 0. */
  float storedScale(float scale) {
    float stored = round(scale);
    return Math.abs(stored) < Float.MIN_NORMAL ? epsilon : stored;
  }

  /** Whether none of the first {@code count} values is NaN or infinite. */
  boolean allFinite(byte[] data, int count) {
    // Adding one to an exponent of all ones carries into the sign's place.
    long ones = exponents & ~(exponents << 1);
    long carries = 0;
    int words = count * bytes / 8;
    for (int word = 0; word < words; word++) {
      carries |= (Bytes.getLong(data, 8 * word) & exponents) + ones;
    }
    for (int i = words * 8 / bytes; i < count; i++) {
      if (!Float.isFinite(get(data, i))) {
        return false;
      }
    }
    return (carries & ~exponents) == 0;
  }
}
