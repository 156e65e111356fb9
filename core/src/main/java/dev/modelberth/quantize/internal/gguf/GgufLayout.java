package dev.modelberth.quantize.internal.gguf;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.modelberth.quantize.Recipe;
import dev.modelberth.quantize.internal.kernels.GgmlType;
import dev.modelberth.quantize.internal.kernels.Unquantized;
import dev.modelberth.quantize.internal.layout.ArtifactLayout;
import dev.modelberth.quantize.internal.layout.OutputFile;
import dev.modelberth.quantize.internal.layout.Part;
import dev.modelberth.quantize.internal.layout.Scheme;
import dev.modelberth.quantize.internal.layout.Shards;
import dev.modelberth.quantize.internal.safetensors.SafetensorsShards;
import dev.modelberth.source.internal.checkpoint.Checkpoint;
import dev.modelberth.source.internal.checkpoint.FoldingGroup;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.source.internal.weights.EditedRows;
import dev.modelberth.source.internal.weights.FloatFormat;
import dev.modelberth.store.ArtifactFormat;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lays a model out as GGUF: a header, the keys, a table of tensors, then their data. Of several
 * shards, only the first has the model's keys.
 */
public final class GgufLayout {
  private static final String FILE = "model.gguf";

  /**
   * A classifier's last layers, which llama-server doesn't run, under their names in the source.
   */
  private static final String HEAD_FILE = "head.safetensors";

  private static final int VERSION = 3;
  private static final int QUANTIZATION_VERSION = 2;
  private static final int ALIGNMENT = 32;

  private GgufLayout() {}

  public static ArtifactLayout of(Checkpoint checkpoint, Recipe recipe) {
    GgufModel model = GgufModel.of(checkpoint);
    List<OutputFile> files = new ArrayList<>();
    files.addAll(
        files(model, new GgufTypes(Scheme.of(recipe.name()), checkpoint), recipe.shardSize()));
    List<Part.Encoded> head =
        checkpoint.tensors().stream()
            .filter(tensor -> tensor.role().isClassifierHead())
            .map(tensor -> new Part.Encoded(tensor, new Unquantized(FloatFormat.F32), 0))
            .toList();
    if (!head.isEmpty()) {
      files.add(SafetensorsShards.single(HEAD_FILE, head));
    }
    files.add(OutputFile.of(ModelFiles.CONFIG, checkpoint.configJson()));
    files.addAll(OutputFile.companionsOf(checkpoint.snapshot()));
    List<String> warnings =
        Stream.concat(checkpoint.notes().stream(), model.notes().stream()).toList();
    Set<String> corrections = new TreeSet<>(checkpoint.corrections());
    corrections.addAll(model.corrections());
    return new ArtifactLayout(
        checkpoint.info(),
        recipe,
        ArtifactFormat.GGUF,
        files,
        recipe.folding() ? foldingGroups(checkpoint) : List.of(),
        List.of(),
        corrections,
        warnings);
  }

  /** GGUF holds norms and biases in F32, and a norm's weight with its offset already added. */
  private static List<FoldingGroup> foldingGroups(Checkpoint checkpoint) {
    return Stream.concat(checkpoint.foldingGroups().stream(), checkpoint.valueGroups().stream())
        .map(
            group ->
                new FoldingGroup(
                    group.producer().vector() ? inF32(group.producer()) : group.producer(),
                    group.producerBias() == null ? null : inF32(group.producerBias()),
                    group.consumers(),
                    0,
                    group.sharing()))
        .toList();
  }

  private static Tensor inF32(Tensor vector) {
    return vector.with(EditedRows.in(FloatFormat.F32, vector.source()));
  }

  private static List<OutputFile> files(GgufModel model, GgufTypes types, long shardSize) {
    model.metadata().putU32("general.file_type", types.fileType());
    model.metadata().putU32("general.quantization_version", QUANTIZATION_VERSION);
    List<List<GgufTensor>> shards = split(model.tensors(), types, shardSize);
    if (shards.size() == 1) {
      return List.of(file(FILE, model.metadata(), shards.get(0), types::of));
    }
    List<OutputFile> files = new ArrayList<>();
    for (int i = 0; i < shards.size(); i++) {
      GgufMetadata keys = i == 0 ? model.metadata() : new GgufMetadata();
      keys.putU16("split.no", i);
      keys.putU16("split.count", shards.size());
      keys.putI32("split.tensors.count", model.tensors().size());
      String name = String.format(Locale.ROOT, "model-%05d-of-%05d.gguf", i + 1, shards.size());
      files.add(file(name, keys, shards.get(i), types::of));
    }
    return files;
  }

  private static List<List<GgufTensor>> split(
      List<GgufTensor> all, GgufTypes types, long shardSize) {
    return Shards.split(
        inSourceOrder(all),
        tensor -> data(tensor, types.of(tensor)).stream().mapToLong(Part::size).sum(),
        shardSize);
  }

  static OutputFile file(
      String name,
      GgufMetadata keys,
      List<GgufTensor> unsorted,
      Function<GgufTensor, GgmlType> types) {
    List<GgufTensor> tensors = inSourceOrder(unsorted);
    List<Part> head = new ArrayList<>(List.of(header(tensors.size(), keys), Part.of(keys.bytes())));
    List<Part> data = new ArrayList<>();
    long offset = 0;
    for (GgufTensor tensor : tensors) {
      GgmlType type = types.apply(tensor);
      head.add(tableEntry(tensor, type, offset));
      offset += addPadded(data, data(tensor, type));
    }

    List<Part> parts = new ArrayList<>();
    addPadded(parts, head);
    parts.addAll(data);
    return new OutputFile(name, parts);
  }

  private static List<GgufTensor> inSourceOrder(List<GgufTensor> tensors) {
    return tensors.stream()
        .sorted(
            Comparator.comparing(
                GgufLayout::firstSource, Comparator.nullsFirst(ArtifactLayout.SOURCE_ORDER)))
        .toList();
  }

  private static @Nullable Tensor firstSource(GgufTensor tensor) {
    return tensor instanceof GgufTensor.Copied copied ? copied.first() : null;
  }

  private static Part header(int tensors, GgufMetadata keys) {
    ByteBuffer header = buffer(24).put("GGUF".getBytes(UTF_8)).putInt(VERSION);
    header.putLong(tensors).putLong(keys.count());
    return new Part.Literal(header.flip());
  }

  private static Part tableEntry(GgufTensor tensor, GgmlType type, long offset) {
    byte[] name = tensor.name().getBytes(UTF_8);
    long[] dimensions = tensor.dimensions();
    ByteBuffer entry = buffer(24 + name.length + Long.BYTES * dimensions.length);
    entry.putLong(name.length).put(name).putInt(dimensions.length);
    for (long dimension : dimensions) {
      entry.putLong(dimension);
    }
    return new Part.Literal(entry.putInt(type.id).putLong(offset).flip());
  }

  private static List<? extends Part> data(GgufTensor tensor, GgmlType type) {
    if (tensor instanceof GgufTensor.Copied copied) {
      return copied.sources().stream()
          .map(source -> new Part.Encoded(source, type, copied.interleavedHead()))
          .toList();
    }
    List<Float> values = ((GgufTensor.Computed) tensor).values();
    ByteBuffer bytes = buffer(Float.BYTES * values.size());
    values.forEach(bytes::putFloat);
    return List.of(new Part.Literal(bytes.flip()));
  }

  /** Adds the parts and then zeros up to the alignment, and returns the size of both. */
  private static long addPadded(List<Part> to, List<? extends Part> parts) {
    long size = parts.stream().mapToLong(Part::size).sum();
    int padding = Math.floorMod(-size, ALIGNMENT);
    to.addAll(parts);
    to.add(Part.of(new byte[padding]));
    return size + padding;
  }

  private static ByteBuffer buffer(int size) {
    return ByteBuffer.allocate(size).order(LITTLE_ENDIAN);
  }
}
