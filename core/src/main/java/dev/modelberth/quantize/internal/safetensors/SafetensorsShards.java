package dev.modelberth.quantize.internal.safetensors;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.modelberth.quantize.internal.kernels.PackedInt;
import dev.modelberth.quantize.internal.kernels.Unquantized;
import dev.modelberth.quantize.internal.layout.OutputFile;
import dev.modelberth.quantize.internal.layout.Part;
import dev.modelberth.quantize.internal.layout.Shards;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.source.internal.weights.DType;
import dev.modelberth.source.internal.weights.LittleEndian;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;

/**
 * Lays tensors out as safetensors files, with an index where there are several. Names come from an
 * architecture's description, so they need no escaping.
 */
public final class SafetensorsShards {
  private static final int SHAPE_BYTES = 2 * Long.BYTES;

  private final StringJoiner weightMap = new StringJoiner(",\n", "{\n", "\n  }");
  private long totalSize;

  private SafetensorsShards() {}

  static List<OutputFile> of(List<Part.Encoded> parts, long shardSize) {
    List<List<Part.Encoded>> groups =
        Shards.split(parts, part -> part.size() + (isPacked(part) ? SHAPE_BYTES : 0), shardSize);
    if (groups.size() == 1) {
      return List.of(single(ModelFiles.SINGLE, parts));
    }
    SafetensorsShards shards = new SafetensorsShards();
    List<OutputFile> files = new ArrayList<>();
    for (List<Part.Encoded> group : groups) {
      String name =
          String.format(
              Locale.ROOT, "model-%05d-of-%05d.safetensors", files.size() + 1, groups.size());
      files.add(shards.new Shard(name).holding(group));
    }
    files.add(OutputFile.of(ModelFiles.INDEX, shards.index()));
    return files;
  }

  public static OutputFile single(String name, List<Part.Encoded> parts) {
    return new SafetensorsShards().new Shard(name).holding(parts);
  }

  private static boolean isPacked(Part.Encoded part) {
    return part.encoding() instanceof PackedInt;
  }

  private byte[] index() {
    String metadata = "  \"metadata\": {\"total_size\": " + totalSize + "}";
    return ("{\n" + metadata + ",\n  \"weight_map\": " + weightMap + "\n}\n").getBytes(UTF_8);
  }

  /** One file, built up tensor by tensor. */
  private final class Shard {
    private final String name;
    private final StringBuilder header = new StringBuilder("{\"__metadata__\":{\"format\":\"pt\"}");
    private long offset;

    Shard(String name) {
      this.name = name;
    }

    /** Keeps every tensor aligned: 8-byte shapes go first, and tensors of an odd size last. */
    OutputFile holding(List<Part.Encoded> parts) {
      byte[] shapes = shapes(parts.stream().filter(SafetensorsShards::isPacked).toList());
      List<Part.Encoded> aligned = new ArrayList<>(parts);
      aligned.sort(Comparator.comparing(part -> part.size() % Integer.BYTES != 0));
      aligned.forEach(this::describe);
      totalSize += offset;

      List<Part> all = new ArrayList<>(List.of(Part.of(header()), Part.of(shapes)));
      all.addAll(aligned);
      return new OutputFile(name, all);
    }

    private byte[] shapes(List<Part.Encoded> packed) {
      byte[] shapes = new byte[packed.size() * SHAPE_BYTES];
      for (Part.Encoded part : packed) {
        LittleEndian.putLong(shapes, (int) offset, part.tensor().rows());
        LittleEndian.putLong(shapes, (int) offset + Long.BYTES, part.tensor().columns());
        add(part.tensor().name() + "_shape", DType.I64, 2);
      }
      return shapes;
    }

    private void describe(Part.Encoded part) {
      Tensor tensor = part.tensor();
      if (part.encoding() instanceof Unquantized plain) {
        add(tensor.name(), DType.valueOf(plain.target().name()), tensor.shape());
        return;
      }
      if (isPacked(part)) {
        add(tensor.name() + "_packed", DType.I32, tensor.rows(), part.rowBytes() / Integer.BYTES);
      } else {
        add(tensor.name(), DType.F8_E4M3, tensor.shape());
      }
      int scales = part.encoding().scalesPerRow(tensor.columns());
      add(tensor.name() + "_scale", DType.valueOf(tensor.format().name()), tensor.rows(), scales);
    }

    private void add(String tensor, DType type, long... shape) {
      header.append(",\"").append(tensor).append("\":{\"dtype\":\"").append(type);
      header.append("\",\"shape\":[");
      long size = type.bytes();
      for (int i = 0; i < shape.length; i++) {
        header.append(i == 0 ? "" : ",").append(shape[i]);
        size *= shape[i];
      }
      header.append("],\"data_offsets\":[").append(offset).append(',');
      offset += size;
      header.append(offset).append("]}");
      weightMap.add("    \"" + tensor + "\": \"" + name + "\"");
    }

    private byte[] header() {
      header.append('}').append(" ".repeat(-header.length() & 7));
      byte[] json = header.toString().getBytes(UTF_8);
      byte[] bytes = new byte[Long.BYTES + json.length];
      LittleEndian.putLong(bytes, 0, json.length);
      System.arraycopy(json, 0, bytes, Long.BYTES, json.length);
      return bytes;
    }
  }
}
