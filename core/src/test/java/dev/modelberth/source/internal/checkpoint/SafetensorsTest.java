package dev.modelberth.source.internal.checkpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.fixtures.SafetensorsFiles;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.internal.weights.DType;
import dev.modelberth.source.internal.weights.Safetensors;
import dev.modelberth.source.internal.weights.StoredTensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SafetensorsTest {
  private static final String FILE = "model.safetensors";
  private static final String HEADER =
      """
      {"__metadata__":{"format":"pt"},\
      "b":{"dtype":"BF16","shape":[2,3],"data_offsets":[4,16]},\
      "scalar":{"dtype":"F32","shape":[],"data_offsets":[0,4]},\
      "empty":{"dtype":"I64","shape":[0,7],"data_offsets":[4,4]}}""";
  private static final byte[] VALID = SafetensorsFiles.file(HEADER, new byte[16]);

  private static final List<MatchResult> HEADER_TOKENS =
      Pattern.compile("\"\\w+\"|\\[[\\d,]*]|\\{\"format[^}]*}").matcher(HEADER).results().toList();
  private static final List<String> HOSTILE_VALUES =
      List.of(
          "0",
          "-1",
          "4",
          "16",
          "1.5",
          "1e400",
          "2147483648",
          "9223372036854775807",
          "99999999999999999999",
          "null",
          "true",
          "\"\"",
          "\"b\"",
          "\"F4\"",
          "\"shape\"",
          "{}",
          "[]",
          "[[0]]",
          "[4294967296,4294967296]",
          "[9223372036854775795,9223372036854775807]",
          "[16,4]",
          "[".repeat(2000),
          "9".repeat(2000));

  @Test
  void readsTensorsInFileOrderWithScalarsAndEmptyOnes() {
    int data = VALID.length - 16;

    assertThat(read(VALID))
        .containsExactly(
            new StoredTensor("scalar", DType.F32, List.of(), FILE, data, 4),
            new StoredTensor("empty", DType.I64, List.of(0L, 7L), FILE, data + 4L, 0),
            new StoredTensor("b", DType.BF16, List.of(2L, 3L), FILE, data + 4L, 12));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          [4,16]   | [2,14]                  | overlaps another tensor
          [4,4]    | [20,20]                 | empty follows a gap
          [2,3]    | [2,4]                   | b is BF16 [2, 4], but takes 12 bytes
          [2,3]    | [4294967296,4294967296] | impossibly large
          [2,3]    | [-2,-3]                 | none negative
          "BF16"   | "BF17"                  | unknown dtype "BF17"
          "scalar" | "b"                     | Duplicate field 'b'
          "dtype"  | "type"                  | needs a dtype
          """)
  void namesTheFaultInAHeader(String from, String to, String message) {
    byte[] file = SafetensorsFiles.file(HEADER.replace(from, to), new byte[16]);

    assertThatThrownBy(() -> read(file))
        .isInstanceOf(InvalidModelException.class)
        .hasMessageContainingAll(FILE, "corrupt", message);
  }

  @Test
  void saysThatAFileIsTruncatedWhereverItWasCut() {
    for (int length = 0; length < VALID.length; length++) {
      byte[] cut = Arrays.copyOf(VALID, length);

      assertThatThrownBy(() -> read(cut)).hasMessageContaining("truncated: it has " + length);
    }
  }

  @Test
  void refusesBytesAfterTheLastTensor() {
    assertThatThrownBy(() -> read(Arrays.copyOf(VALID, VALID.length + 3)))
        .hasMessageContaining("3 bytes after its last tensor");
  }

  @Test
  void allocatesNothingForADamagedLengthInALargeFile() {
    byte[] start = VALID.clone();
    ByteBuffer.wrap(start).order(ByteOrder.LITTLE_ENDIAN).putLong(99_000_000);
    HeadersOnly snapshot = new HeadersOnly().with(FILE, start, 5_000_000_000L);

    assertThatThrownBy(() -> Safetensors.read(snapshot, FILE))
        .hasMessageContaining("length of its header");
    assertThat(snapshot.largestRead()).isLessThan(100);
  }

  @Test
  @Timeout(60)
  void endsEveryMutationInASoundResultOrAClearRefusal() {
    Random random = new Random(6);
    int accepted = 0;
    for (int i = 0; i < 20_000; i++) {
      byte[] file = mutate(random);
      HeadersOnly snapshot = new HeadersOnly().with(FILE, file, file.length);
      try {
        assertSound(Safetensors.read(snapshot, FILE), file);
        accepted++;
      } catch (InvalidModelException refusal) {
        assertThat(refusal).hasMessageStartingWith(FILE).hasMessageNotContaining("Feature");
      }
      assertThat(snapshot.largestRead()).isLessThanOrEqualTo(file.length);
    }
    assertThat(accepted).isBetween(200, 10_000);
  }

  private static byte[] mutate(Random random) {
    byte[] file = VALID.clone();
    switch (random.nextInt(5)) {
      case 0 -> file[random.nextInt(file.length)] ^= (byte) (1 << random.nextInt(8));
      case 1 -> random.ints(4, 0, file.length).forEach(at -> file[at] = (byte) random.nextInt());
      case 2 ->
          ByteBuffer.wrap(file)
              .order(ByteOrder.LITTLE_ENDIAN)
              .putLong(random.nextLong() >> random.nextInt(64));
      default -> {
        MatchResult token = HEADER_TOKENS.get(random.nextInt(HEADER_TOKENS.size()));
        String value = HOSTILE_VALUES.get(random.nextInt(HOSTILE_VALUES.size()));
        String header = HEADER.substring(0, token.start()) + value + HEADER.substring(token.end());
        return SafetensorsFiles.file(header, new byte[16]);
      }
    }
    return file;
  }

  private static void assertSound(List<StoredTensor> tensors, byte[] file) {
    long next = 8 + ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN).getLong();
    for (StoredTensor tensor : tensors) {
      double elements = tensor.shape().stream().mapToDouble(it -> it).reduce(1, (a, b) -> a * b);
      assertThat(tensor.offset()).isEqualTo(next);
      assertThat(elements * tensor.dtype().bits()).isEqualTo(8.0 * tensor.length());
      next += tensor.length();
    }
    assertThat(next).isEqualTo(file.length);
  }

  private static List<StoredTensor> read(byte[] file) {
    return Safetensors.read(new HeadersOnly().with(FILE, file, file.length), FILE);
  }
}
