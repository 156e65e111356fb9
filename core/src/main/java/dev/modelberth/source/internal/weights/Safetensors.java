package dev.modelberth.source.internal.weights;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadFeature;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.files.JsonFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Reads and checks the header of a safetensors file. */
public final class Safetensors {
  /** The format's own limit. */
  private static final int MAX_HEADER_BYTES = 100_000_000;

  private static final int MAX_RANK = 16;

  /** Enough to tell a header from a Git LFS pointer. */
  private static final int PROBE_BYTES = 32;

  private static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .build();

  private final ModelSnapshot snapshot;
  private final String file;
  private final long size;

  private Safetensors(ModelSnapshot snapshot, String file) {
    this.snapshot = snapshot;
    this.file = file;
    this.size = snapshot.file(file).size();
  }

  /**
   * The file's tensors in file order. They are known to cover its data exactly.
   *
   * @throws InvalidModelException if the file is cut, corrupt or something else
   */
  public static List<StoredTensor> read(ModelSnapshot snapshot, String file) {
    return new Safetensors(snapshot, file).tensors();
  }

  private List<StoredTensor> tensors() {
    int headerLength = headerLength();
    long dataStart = 8L + headerLength;
    List<StoredTensor> tensors = new ArrayList<>();
    try (JsonParser json = JSON.createParser(snapshot.read(file, 8, headerLength))) {
      expect(json.nextToken() == JsonToken.START_OBJECT, "its header is not a JSON object");
      for (String name; (name = json.nextFieldName()) != null; ) {
        json.nextToken();
        if (name.equals("__metadata__")) {
          json.skipChildren();
        } else {
          tensors.add(entry(json, name, dataStart));
        }
      }
      expect(json.nextToken() == null, "its header goes on after the closing brace");
    } catch (IOException e) {
      throw corrupt("its header is not valid JSON: " + JsonFiles.reason(e));
    }
    tensors.sort(
        Comparator.comparingLong(StoredTensor::offset).thenComparingLong(StoredTensor::length));
    checkCoverage(tensors, dataStart);
    return tensors;
  }

  private int headerLength() {
    byte[] start = snapshot.read(file, 0, (int) Math.min(size, PROBE_BYTES));
    JsonFiles.refuseLfsPointer(snapshot, file, start);
    if (size < 10) {
      throw cut("no safetensors file is under 10");
    }
    long length = ByteBuffer.wrap(start).order(ByteOrder.LITTLE_ENDIAN).getLong();
    expect(start[8] == '{', "it doesn't begin with a safetensors header");
    expect(
        length >= 2 && length <= MAX_HEADER_BYTES,
        "it claims a header of %s bytes, and the limit is %d"
            .formatted(Long.toUnsignedString(length), MAX_HEADER_BYTES));
    if (length > size - 8) {
      throw cut("its header alone needs " + (length + 8));
    }
    // LittleEndian that no header ends with show a damaged length before anything is allocated for
    // it.
    byte last = length > 1 << 20 ? snapshot.read(file, 7 + length, 1)[0] : (byte) '}';
    expect(last == '}' || Character.isWhitespace(last), "the length of its header is wrong");
    return (int) length;
  }

  private StoredTensor entry(JsonParser json, String name, long dataStart) throws IOException {
    if (!json.isExpectedStartObjectToken()) {
      throw corrupt("the entry for " + name + " is not an object");
    }
    DType dtype = null;
    List<Long> shape = null;
    List<Long> offsets = null;
    for (String key; (key = json.nextFieldName()) != null; ) {
      json.nextToken();
      switch (key) {
        case "dtype" -> dtype = dtype(json.getText(), name);
        case "shape" -> shape = counts(json, name);
        case "data_offsets" -> offsets = counts(json, name);
        default -> json.skipChildren();
      }
    }
    if (dtype == null || shape == null || offsets == null || offsets.size() != 2) {
      throw corrupt(name + " needs a dtype, a shape and two data_offsets");
    }
    long length = offsets.get(1) - offsets.get(0);
    try {
      long bits = shape.stream().reduce((long) dtype.bits(), Math::multiplyExact);
      if (bits != Math.multiplyExact(length, 8)) {
        throw corrupt("%s is %s %s, but takes %d bytes".formatted(name, dtype, shape, length));
      }
      long end = Math.addExact(dataStart, offsets.get(1));
      return new StoredTensor(name, dtype, shape, file, end - length, length);
    } catch (ArithmeticException e) {
      throw corrupt(name + " is impossibly large");
    }
  }

  private DType dtype(String text, String name) {
    try {
      return DType.valueOf(text);
    } catch (IllegalArgumentException e) {
      throw corrupt("%s has the unknown dtype \"%s\"".formatted(name, text));
    }
  }

  private List<Long> counts(JsonParser json, String name) throws IOException {
    List<Long> counts = new ArrayList<>();
    if (json.isExpectedStartArrayToken()) {
      while (json.nextToken() == JsonToken.VALUE_NUMBER_INT
          && json.getLongValue() >= 0
          && counts.size() < MAX_RANK) {
        counts.add(json.getLongValue());
      }
    }
    if (json.currentToken() != JsonToken.END_ARRAY) {
      throw corrupt(
          "the shape and offsets of %s must be lists of at most %d whole numbers, none negative"
              .formatted(name, MAX_RANK));
    }
    return List.copyOf(counts);
  }

  private void checkCoverage(List<StoredTensor> tensors, long dataStart) {
    long end = dataStart;
    for (StoredTensor tensor : tensors) {
      if (tensor.offset() != end) {
        String fault = tensor.offset() < end ? " overlaps another tensor" : " follows a gap";
        throw corrupt(tensor.name() + fault);
      }
      end += tensor.length();
    }
    if (end > size) {
      throw cut("its header describes " + end);
    }
    expect(end == size, "it has " + (size - end) + " bytes after its last tensor");
  }

  private void expect(boolean condition, String otherwise) {
    if (!condition) {
      throw corrupt(otherwise);
    }
  }

  private InvalidModelException corrupt(String reason) {
    return new InvalidModelException(
        "%s in %s is corrupt: %s.".formatted(file, snapshot.repository(), reason));
  }

  private InvalidModelException cut(String needed) {
    return new InvalidModelException(
        "%s in %s is truncated: it has %d bytes, and %s. Copy or upload it again."
            .formatted(file, snapshot.repository(), size, needed));
  }
}
