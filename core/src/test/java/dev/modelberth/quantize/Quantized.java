package dev.modelberth.quantize;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.ModelSource;
import dev.modelberth.source.internal.files.JsonFiles;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.source.internal.weights.Safetensors;
import dev.modelberth.source.internal.weights.StoredTensor;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;

/** Makes artifacts of folders, and reads compressed-tensors back by the format's description. */
record Quantized(Artifact artifact) {
  static ModelSnapshot snapshot(Path folder) {
    return ModelSource.local().resolve(folder.toString());
  }

  static QuantizationPlan plan(Path model, Recipe recipe, int gpus) {
    return Quantizer.create().plan(ModelSource.local(), snapshot(model), recipe, gpus);
  }

  static Quantized of(Path model, Recipe recipe) {
    return of(model, recipe, 1);
  }

  /** Stores the artifact beside the model's folder. */
  static Quantized of(Path model, Recipe recipe, int gpus) {
    ArtifactStore store = ArtifactStore.folder(model.resolveSibling("store"));
    return new Quantized(Quantizer.create().run(plan(model, recipe, gpus), store).artifact());
  }

  Path folder() {
    return Path.of(artifact.location());
  }

  JsonNode json(String file) {
    return JsonFiles.object(snapshot(folder()), file);
  }

  Map<String, StoredTensor> tensors() {
    ModelSnapshot files = snapshot(folder());
    Map<String, StoredTensor> tensors = new TreeMap<>();
    for (String file : ModelFiles.weights(files)) {
      Safetensors.read(files, file).forEach(tensor -> tensors.put(tensor.name(), tensor));
    }
    return tensors;
  }

  /** A module's weights, from BF16 or from four bits and BF16 scales. */
  float[] weights(String module) {
    Map<String, StoredTensor> tensors = tensors();
    StoredTensor packed = tensors.get(module + ".weight_packed");
    if (packed == null) {
      return bf16(tensors.get(module + ".weight"));
    }
    ByteBuffer words = bytes(packed);
    float[] scales = bf16(tensors.get(module + ".weight_scale"));
    float[] weights = new float[2 * words.capacity()];
    for (int i = 0; i < weights.length; i++) {
      int level = (words.getInt(i / 8 * 4) >>> (i % 8 * 4) & 0xF) - 8;
      weights[i] = level * scales[i / (weights.length / scales.length)];
    }
    return weights;
  }

  /** A weight or a bias, by its name in the source. */
  float[] tensor(String name) {
    return name.endsWith(".weight")
        ? weights(name.replace(".weight", ""))
        : bf16(tensors().get(name));
  }

  private float[] bf16(StoredTensor tensor) {
    ByteBuffer bytes = bytes(tensor);
    float[] values = new float[bytes.capacity() / 2];
    for (int i = 0; i < values.length; i++) {
      values[i] = Float.intBitsToFloat(bytes.getShort() << 16);
    }
    return values;
  }

  ByteBuffer bytes(StoredTensor tensor) {
    byte[] bytes = snapshot(folder()).read(tensor.file(), tensor.offset(), (int) tensor.length());
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
