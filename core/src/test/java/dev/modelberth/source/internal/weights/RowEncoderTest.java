package dev.modelberth.source.internal.weights;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RowEncoderTest {
  /** The expected bits are those of PyTorch's bfloat16(). */
  @ParameterizedTest
  @CsvSource({
    "3F808000, 3F80",
    "3F818000, 3F82",
    "3F808001, 3F81",
    "BF818000, BF82",
    "80000000, 8000",
    "00018000, 0002",
    "7F7FFFFF, 7F80",
    "FF800000, FF80"
  })
  void roundsToTheNearestAndTiesToEven(String bits, String expected) {
    byte[] encoded = encodeThrice(bits);

    for (int at = 0; at < encoded.length; at += 2) {
      assertThat(LittleEndian.getUnsignedShort(encoded, at))
          .isEqualTo(Integer.parseInt(expected, 16));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"7FC00000", "7FFFFFFF", "FFFFFFFF", "7FFF8000"})
  void aNanStaysOne(String bits) {
    byte[] encoded = encodeThrice(bits);

    for (int index = 0; index < 3; index++) {
      assertThat(FloatFormat.BF16.get(encoded, index)).isNaN();
    }
  }

  /** Both halves of a pair, and the value that is left over. */
  private static byte[] encodeThrice(String bits) {
    float value = Float.intBitsToFloat(Integer.parseUnsignedInt(bits, 16));
    byte[] encoded = new byte[6];
    new RowEncoder(3).encode(new float[] {value, value, value}, FloatFormat.BF16, encoded, 0);
    return encoded;
  }
}
