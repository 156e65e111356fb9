package dev.modelberth.source.internal.weights;

import static java.lang.Float.floatToRawIntBits;
import static java.lang.Float.intBitsToFloat;

/** The 16-bit and 8-bit float formats, which Java 17 lacks. Ties round to even. */
public final class Minifloats {
  public static final float F16_MAX = 65504;
  public static final float E4M3_MAX = 448;

  private static final int MAGNITUDE = 0x7FFF_FFFF;

  private Minifloats() {}

  /** The bits of |value|. As integers they keep their order, and NaN is above them all. */
  public static int magnitudeBits(float value) {
    return floatToRawIntBits(value) & MAGNITUDE;
  }

  public static float fromBf16(int bits) {
    return intBitsToFloat(bits << 16);
  }

  /** Rounds a finite value. */
  static int toBf16(float value) {
    int bits = floatToRawIntBits(value);
    return (bits + 0x7FFF + (bits >>> 16 & 1)) >>> 16;
  }

  public static float fromF16(int bits) {
    int sign = (bits & 0x8000) << 16;
    int magnitude = bits & 0x7FFF;
    if (magnitude < 0x400) {
      return intBitsToFloat(sign | floatToRawIntBits(magnitude * 0x1p-24f));
    }
    int rebias = magnitude >= 0x7C00 ? 255 - 31 : 127 - 15;
    return intBitsToFloat(sign | ((magnitude << 13) + (rebias << 23)));
  }

  /** Rounds a finite value; one too large becomes infinite. */
  public static int toF16(float value) {
    int bits = floatToRawIntBits(value);
    return (bits >>> 16 & 0x8000) | Math.min(narrow(bits & MAGNITUDE, 15, 10), 0x7C00);
  }

  /** Rounds a finite value; one too large becomes the largest, as the format has no infinity. */
  public static int toE4m3(float value) {
    int bits = floatToRawIntBits(value);
    return (bits >>> 24 & 0x80) | Math.min(narrow(bits & MAGNITUDE, 7, 3), 0x7E);
  }

  static float fromE4m3(int bits) {
    int magnitude = bits & 0x7F;
    float value =
        magnitude < 8 ? magnitude * 0x1p-9f : intBitsToFloat((magnitude << 20) + ((127 - 7) << 23));
    return magnitude == 0x7F ? Float.NaN : bits == magnitude ? value : -value;
  }

  private static int narrow(int magnitude, int exponentBias, int mantissaBits) {
    int dropped = 23 - mantissaBits;
    int rebias = (127 - exponentBias) << 23;
    if (magnitude < rebias + (1 << 23)) {
      // Subnormal: add a number whose last place is the smallest step, and the CPU rounds.
      int anchor = rebias + ((dropped + 1) << 23);
      return floatToRawIntBits(intBitsToFloat(magnitude) + intBitsToFloat(anchor)) - anchor;
    }
    int almostHalf = (1 << (dropped - 1)) - 1;
    return (magnitude - rebias + almostHalf + (magnitude >>> dropped & 1)) >>> dropped;
  }
}
