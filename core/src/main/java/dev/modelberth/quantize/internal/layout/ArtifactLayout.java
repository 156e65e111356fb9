package dev.modelberth.quantize.internal.layout;

import dev.modelberth.quantize.Recipe;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.source.internal.checkpoint.FoldingGroup;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.weights.FileRange;
import dev.modelberth.store.ArtifactFormat;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/**
 * Every file of an artifact, and where each byte of it comes from.
 *
 * @param recipe with every choice made
 * @param foldingGroups where column factors are folded
 * @param unquantized the matrices that the recipe would quantize, but the GPU count rules out
 * @param corrections fixed names for each way in which these bytes differ from what writer version
 *     1 first made of the same input, so that a store's wrong artifact is never reused
 */
public record ArtifactLayout(
    ModelInfo model,
    Recipe recipe,
    ArtifactFormat format,
    List<OutputFile> files,
    List<FoldingGroup> foldingGroups,
    List<String> unquantized,
    Set<String> corrections,
    List<String> warnings) {

  /** Writing tensors in this order reads each source file once, from start to end. */
  public static final Comparator<Tensor> SOURCE_ORDER =
      Comparator.comparing(
          Tensor::range,
          Comparator.comparing(FileRange::file).thenComparingLong(FileRange::offset));
}
