package dev.modelberth.quantize.internal.kernels;

import static dev.modelberth.source.internal.weights.FloatFormat.BF16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.quantize.internal.kernels.Kernel.UnusableWeight;
import dev.modelberth.source.internal.weights.FloatFormat;
import dev.modelberth.source.internal.weights.LittleEndian;
import java.io.ByteArrayOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

public class KernelsTest {
  private static final int COLUMNS = 768;

  static Stream<Encoding> encodings() {
    return Stream.concat(
        Arrays.stream(GgmlType.values()),
        Stream.of(
            new PackedInt(4, 128, true),
            new PackedInt(4, 64, false),
            new PackedInt(4, 32, true),
            new PackedInt(8, 128, false),
            new Fp8()));
  }

  /** The hashes come from scripts/lib/conformance/packing.py. */
  @ParameterizedTest
  @CsvSource({
    "4, 128, 626f438bc495af53",
    "4, 64, 98f6ae89662ad57b",
    "4, 32, 932946c4334628a2",
    "8, 128, 05c53c6303eed3ef"
  })
  void thePlainRuleGivesTheBytesOfCompressedTensors(int bits, int group, String expected) {
    assertThat(hash(encode(new PackedInt(bits, group, false), reference()))).isEqualTo(expected);
  }

  @Test
  void fp8GivesTheBytesOfCompressedTensors() {
    assertThat(hash(encode(new Fp8(), reference()))).isEqualTo("55e4c7835bc8169b");
  }

  @Test
  void aSignedScalePutsTheExtremeWeightOnTheLowestLevel() {
    float[] weights = Arrays.copyOf(new float[] {4, 3.5f, 0.5f, 0, -0.5f, -1, -3, -3.5f}, 32);

    byte[] encoded = encode(new PackedInt(4, 32, true), rows(weights, BF16, 32, Rescaling.NONE));

    // The levels are -8, -7, -1, 0, 1, 2, 6 and 7.
    assertThat(LittleEndian.getInt(encoded, 0)).isEqualTo(0xFEA98710);
    assertThat(BF16.get(encoded, 8)).isEqualTo(-0.5f);
  }

  @ParameterizedTest
  @MethodSource("encodings")
  void aRowDoesNotDependOnItsNeighbours(Encoding encoding) {
    float[] weights = awkward(60);
    Kernel kernel = encoding.kernel(COLUMNS);
    ByteArrayOutputStream oneByOne = new ByteArrayOutputStream();
    for (int at = 0; at < weights.length; at += COLUMNS) {
      byte[] row = encode(kernel, encoding, rows(Arrays.copyOfRange(weights, at, at + COLUMNS)));
      oneByOne.write(row, 0, encoding.rowBytes(COLUMNS));
    }

    assertThat(Arrays.copyOf(encode(encoding, rows(weights)), oneByOne.size()))
        .isEqualTo(oneByOne.toByteArray());
  }

  @ParameterizedTest
  @EnumSource
  void theSameValuesInF16OrF32GiveTheSameBlocks(GgmlType type) {
    float[] weights = awkward(50);
    for (int i = 0; i < weights.length; i++) {
      weights[i] = FloatFormat.F16.round(weights[i]);
    }
    byte[] expected = encode(type, rows(weights));

    for (FloatFormat format : List.of(FloatFormat.F16, FloatFormat.F32)) {
      assertThat(encode(type, rows(weights, format, COLUMNS, Rescaling.NONE))).isEqualTo(expected);
    }
  }

  @ParameterizedTest
  @MethodSource("encodings")
  void refusesNanAndInfinityWhereverTheyAre(Encoding encoding) {
    Random random = new Random(4);
    for (FloatFormat format : FloatFormat.values()) {
      for (Rescaling rescaling : List.of(Rescaling.NONE, calibrated())) {
        for (int bad : new int[] {0x7FC0, 0xFFC0, 0x7F80, 0xFF80}) {
          Rows rows = rows(awkward(2), format, COLUMNS, rescaling);
          int topHalf = (random.nextInt(rows.weights()) + 1) * format.bytes - 2;
          boolean f16Infinity = format == FloatFormat.F16 && (bad & 0x40) == 0;
          LittleEndian.putShort(rows.data(), topHalf, f16Infinity ? bad & 0xFC00 : bad);

          assertThatThrownBy(() -> encode(encoding, rows)).isInstanceOf(UnusableWeight.class);
        }
      }
    }
  }

  private static Rows reference() {
    int columns = 384;
    byte[] data = new byte[2 * 300 * columns];
    int state = 1;
    for (int at = 0; at < data.length; at += 2) {
      state = state * 1664525 + 1013904223;
      LittleEndian.putShort(data, at, (state >>> 16 & 0x83FF) | 0x3800);
    }
    Arrays.fill(data, 2 * columns, 4 * columns, (byte) 0);
    return new Rows(data, BF16, 0, 300, columns, Rescaling.NONE);
  }

  /** Blocks of zeros, of one sign, of one value, of ties and of tiny weights, among usual ones. */
  public static float[] awkward(int rows) {
    Random random = new Random(2);
    float[] weights = new float[rows * COLUMNS];
    for (int start = 0; start < weights.length; start += 128) {
      int kind = random.nextInt(16);
      for (int i = start; i < start + 128; i++) {
        float usual = (float) random.nextGaussian() * 0.05f;
        weights[i] =
            BF16.round(
                switch (kind) {
                  case 0 -> 0;
                  case 1 -> -0f;
                  case 2 -> Math.abs(usual);
                  case 3 -> -Math.abs(usual);
                  case 4 -> -0.25f;
                  case 5 -> (random.nextInt(33) - 16) / 16f;
                  case 6 -> usual * 1e-4f;
                  case 7 -> usual * 1e-25f;
                  case 8 -> random.nextInt(32) == 0 ? 300 * usual : usual;
                  default -> usual;
                });
      }
    }
    return weights;
  }

  private static Rescaling calibrated() {
    Random random = new Random(3);
    return new Rescaling(factors(random, COLUMNS), null, 0, factors(random, COLUMNS));
  }

  private static float[] factors(Random random, int count) {
    float[] factors = new float[count];
    for (int i = 0; i < count; i++) {
      factors[i] = 0.25f + 3 * random.nextFloat();
    }
    return factors;
  }

  private static Rows rows(float[] weights) {
    return rows(weights, BF16, COLUMNS, Rescaling.NONE);
  }

  private static Rows rows(float[] weights, FloatFormat format, int columns, Rescaling rescaling) {
    byte[] data = new byte[weights.length * format.bytes];
    for (int i = 0; i < weights.length; i++) {
      format.put(data, i, weights[i]);
    }
    return new Rows(data, format, 0, weights.length / columns, columns, rescaling);
  }

  private static byte[] encode(Encoding encoding, Rows rows) {
    return encode(encoding.kernel(rows.columns()), encoding, rows);
  }

  /** The rows, and then their scales. */
  private static byte[] encode(Kernel kernel, Encoding encoding, Rows rows) {
    int size = rows.count() * encoding.rowBytes(rows.columns());
    int scaleCount = rows.count() * encoding.scalesPerRow(rows.columns());
    byte[] scales = new byte[scaleCount * rows.format().bytes];
    byte[] out = new byte[size + scales.length];
    kernel.encode(rows, out, scales);
    System.arraycopy(scales, 0, out, size, scales.length);
    return out;
  }

  private static String hash(byte[] bytes) {
    try {
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes), 0, 8);
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError(e);
    }
  }
}
