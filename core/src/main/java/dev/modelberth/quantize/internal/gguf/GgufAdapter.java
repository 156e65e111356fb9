package dev.modelberth.quantize.internal.gguf;

import dev.modelberth.quantize.internal.kernels.GgmlType;
import dev.modelberth.quantize.internal.layout.OutputFile;
import dev.modelberth.source.internal.adapter.LowRankFactors;
import dev.modelberth.source.internal.checkpoint.Checkpoint;
import dev.modelberth.source.internal.families.GgufProfile;
import dev.modelberth.source.internal.families.Role;
import java.util.ArrayList;
import java.util.List;

/** An adapter as llama.cpp's {@code --lora} reads it. */
public final class GgufAdapter {
  private GgufAdapter() {}

  public static OutputFile of(Checkpoint checkpoint, List<LowRankFactors> factors) {
    GgufProfile profile = checkpoint.ggufProfile();
    GgufMetadata keys = new GgufMetadata();
    keys.putString("general.architecture", profile.name());
    keys.putString("general.type", "adapter");
    keys.putString("adapter.type", "lora");
    keys.putF32("adapter.lora.alpha", 0); // No scale but the request's: B has the adapter's own.

    List<GgufTensor> tensors = new ArrayList<>();
    for (LowRankFactors pair : factors) {
      String name = GgufNames.of(pair.b(), profile.tensorNames());
      Role role = pair.b().role();
      // The base's rows are reordered, and so are B's. A's rows are only the rank.
      boolean reordered = profile.interleavesRope() && (role == Role.QUERY || role == Role.KEY);
      int head = reordered ? checkpoint.config().headDim() : 0;
      tensors.add(new GgufTensor.Copied(name + ".lora_a", List.of(pair.a()), 0));
      tensors.add(new GgufTensor.Copied(name + ".lora_b", List.of(pair.b()), head));
    }
    return GgufLayout.file("adapter.gguf", keys, tensors, tensor -> GgmlType.BF16);
  }
}
