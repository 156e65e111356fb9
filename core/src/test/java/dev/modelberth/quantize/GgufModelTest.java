package dev.modelberth.quantize;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.source.ModelSource;
import dev.modelberth.source.internal.Checkpoint;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class GgufModelTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource
  void describesEveryFamilyWithoutANote(Family family) {
    GgufModel model = describe(TinyModels.of(family).shards(2).fusedExperts().write(folder));

    assertThat(model.notes()).isEmpty();
    assertThat(model.tensors()).extracting(GgufTensor::name).contains("blk.1.attn_q.weight");
  }

  private static GgufModel describe(Path folder) {
    return GgufModel.of(Checkpoint.of(ModelSource.folder().resolve(folder.toString())));
  }
}
