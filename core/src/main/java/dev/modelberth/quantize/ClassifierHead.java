package dev.modelberth.quantize;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.Checkpoint;
import dev.modelberth.source.internal.Role;
import dev.modelberth.source.internal.Tensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * A classifier's last layers, which llama-server doesn't run. They are stored beside the GGUF file
 * as F32 safetensors, under their names in the source.
 */
final class ClassifierHead {
  static final String FILE_NAME = "head.safetensors";

  private final ModelSnapshot snapshot;
  private final List<Tensor> tensors;
  private final byte[] header;

  private ClassifierHead(ModelSnapshot snapshot, List<Tensor> tensors) {
    this.snapshot = snapshot;
    this.tensors = tensors;
    this.header = header(tensors);
    if (size() > ModelSnapshot.MAX_READ_BYTES) {
      throw new InvalidModelException(
          "The classifier head of %s takes %d bytes, and the limit is %d."
              .formatted(snapshot.repository(), size(), ModelSnapshot.MAX_READ_BYTES));
    }
  }

  /** Empty unless the model is a classifier. Reads nothing yet. */
  static Optional<ClassifierHead> of(Checkpoint checkpoint) {
    List<Tensor> tensors = checkpoint.tensors().stream().filter(ClassifierHead::holds).toList();
    return tensors.isEmpty()
        ? Optional.empty()
        : Optional.of(new ClassifierHead(checkpoint.snapshot(), tensors));
  }

  static boolean holds(Tensor tensor) {
    return tensor.role() == Role.POOLER || tensor.role() == Role.SCORE;
  }

  private static byte[] header(List<Tensor> tensors) {
    ObjectNode header = JsonNodeFactory.instance.objectNode();
    header.putObject("__metadata__").put("format", "pt");
    long offset = 0;
    for (Tensor tensor : tensors) {
      ObjectNode entry = header.putObject(tensor.name()).put("dtype", "F32");
      Arrays.stream(tensor.shape()).forEach(entry.putArray("shape")::add);
      long end = offset + tensor.elements() * Float.BYTES;
      entry.putArray("data_offsets").add(offset).add(end);
      offset = end;
    }
    String json = header.toString();
    return (json + " ".repeat(-json.length() & 7)).getBytes(UTF_8);
  }

  /** The file's size in bytes. */
  long size() {
    return 8L + header.length + Float.BYTES * tensors.stream().mapToLong(Tensor::elements).sum();
  }

  /** Reads the weights, and returns the whole file. */
  byte[] bytes() {
    ByteBuffer file = ByteBuffer.allocate((int) size()).order(ByteOrder.LITTLE_ENDIAN);
    file.putLong(header.length).put(header);
    for (Tensor tensor : tensors) {
      byte[] stored = snapshot.read(tensor.file(), tensor.offset(), (int) tensor.length());
      ByteBuffer values = ByteBuffer.wrap(stored).order(ByteOrder.LITTLE_ENDIAN);
      while (values.hasRemaining()) {
        float value = next(values, tensor);
        if (!Float.isFinite(value)) {
          throw new InvalidModelException(
              "%s in %s holds %s.".formatted(tensor.name(), snapshot.repository(), value));
        }
        file.putFloat(value);
      }
    }
    return file.array();
  }

  private static float next(ByteBuffer values, Tensor tensor) {
    return switch (tensor.dtype()) {
      case BF16 -> Float.intBitsToFloat(values.getShort() << 16);
      case F16 -> half(values.getShort());
      default -> values.getFloat();
    };
  }

  private static float half(short bits) {
    float size = Float.intBitsToFloat((bits & 0x7fff) << 13) * 0x1p112f;
    return (bits & 0x7c00) == 0x7c00 ? Float.NaN : bits < 0 ? -size : size;
  }
}
