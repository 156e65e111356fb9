package dev.modelberth.source.internal.weights;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.IntToDoubleFunction;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Every value of each format, and every boundary between two, against the format's definition. */
class MinifloatsTest {
  @Test
  void decodesEveryF16() {
    assertThat(IntStream.range(0, 0x7C00))
        .allMatch(bits -> Minifloats.fromF16(bits) == defined(bits, 10, 15))
        .allMatch(bits -> Minifloats.fromF16(bits | 0x8000) == -defined(bits, 10, 15));
    assertThat(Minifloats.fromF16(0x7C00)).isInfinite();
    assertThat(Minifloats.fromF16(0x7E00)).isNaN();
  }

  @Test
  void roundsToTheNearestF16() {
    assertRounds(Minifloats::toF16, bits -> defined(bits, 10, 15), 0x7BFF, 0x8000);
    assertThat(Minifloats.toF16(65520)).isEqualTo(0x7C00);
    assertThat(Minifloats.toF16(1e30f)).isEqualTo(0x7C00);
  }

  @Test
  void roundsToTheNearestBf16() {
    assertRounds(Minifloats::toBf16, bits -> defined(bits, 7, 127), 0x7F7F, 0x8000);
  }

  @Test
  void roundsToTheNearestE4m3AndStopsAt448() {
    assertRounds(Minifloats::toE4m3, bits -> defined(bits, 3, 7), 0x7E, 0x80);
    assertThat(Minifloats.toE4m3(448)).isEqualTo(0x7E);
    assertThat(Minifloats.toE4m3(-1000)).isEqualTo(0xFE);
  }

  private static double defined(int bits, int mantissaBits, int bias) {
    int exponent = bits >> mantissaBits;
    double fraction = (bits % (1 << mantissaBits)) / Math.pow(2, mantissaBits);
    return (exponent == 0 ? 2 * fraction : 1 + fraction) * Math.pow(2, exponent - bias);
  }

  private static void assertRounds(
      ToIntFunction<Float> round, IntToDoubleFunction value, int largest, int sign) {
    assertThat(IntStream.range(0, largest))
        .allMatch(
            bits -> {
              float exact = (float) value.applyAsDouble(bits);
              float tie = (float) ((value.applyAsDouble(bits) + value.applyAsDouble(bits + 1)) / 2);
              return round.applyAsInt(exact) == bits
                  && round.applyAsInt(-exact) == (bits | sign)
                  && round.applyAsInt(Math.nextDown(tie)) == bits
                  && round.applyAsInt(tie) == bits + bits % 2
                  && round.applyAsInt(Math.nextUp(tie)) == bits + 1;
            });
  }
}
