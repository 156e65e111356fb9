package dev.modelberth.source.internal.weights;

/** The element types of safetensors, under their names in a header. */
public enum DType {
  BOOL(8),
  U8(8),
  I8(8),
  U16(16),
  I16(16),
  U32(32),
  I32(32),
  U64(64),
  I64(64),
  F4(4),
  F6_E2M3(6),
  F6_E3M2(6),
  F8_E4M3(8),
  F8_E4M3FNUZ(8),
  F8_E5M2(8),
  F8_E5M2FNUZ(8),
  F8_E8M0(8),
  F16(16),
  BF16(16),
  F32(32),
  F64(64),
  C64(64);

  private final int bits;

  DType(int bits) {
    this.bits = bits;
  }

  public int bits() {
    return bits;
  }

  /** The size of an element. Only for types of whole bytes. */
  public int bytes() {
    return bits / 8;
  }

  /** Whether unquantized weights come in this type. */
  public boolean isWeightType() {
    return this == BF16 || this == F16 || this == F32;
  }
}
