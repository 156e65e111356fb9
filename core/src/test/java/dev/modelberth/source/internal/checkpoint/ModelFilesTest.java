package dev.modelberth.source.internal.checkpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.ModelSource;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactFile;
import dev.modelberth.store.ArtifactStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ModelFilesTest {
  private static final String SECOND_SHARD = "model-00002-of-00003.safetensors";

  @TempDir Path folder;

  /** vllm-project/vllm#40765 and InftyAI/llmaz#163. */
  @ParameterizedTest
  @ValueSource(strings = {"w4a16", "as-is"})
  void neitherFetchesNorCopiesMistralsSecondSetOfWeights(String recipe, @TempDir Path store)
      throws IOException {
    Files.copy(sharded().resolve(SECOND_SHARD), folder.resolve("consolidated.safetensors"));
    Files.writeString(folder.resolve("params.json"), "{}");

    try (LoopbackHub hub = LoopbackHub.start().serve("acme/tiny", folder);
        ModelSource source = hub.source()) {
      Quantizer quantizer = Quantizer.create();
      Artifact artifact =
          quantizer
              .run(
                  quantizer.plan(source.resolve("acme/tiny"), Recipe.named(recipe)),
                  ArtifactStore.folder(store))
              .artifact();

      assertThat(hub.requests()).noneMatch(it -> it.matches(".*(consolidated|params).*"));
      assertThat(artifact.files())
          .extracting(ArtifactFile::name)
          .contains("config.json", "tokenizer.json")
          .doesNotContain("consolidated.safetensors", "params.json");
    }
  }

  /** Neph0s/CoSER#3. */
  @Test
  void namesTheShardsThatAnUploadLacks() throws IOException {
    Files.delete(sharded().resolve(SECOND_SHARD));

    assertRefused("lacks 1 of the 3 files", SECOND_SHARD);
  }

  @Test
  void prefersASingleFileToAnOldIndex() throws IOException {
    Files.delete(sharded().resolve(SECOND_SHARD));
    TinyModels.llama(folder);

    assertThat(ModelFiles.all(snapshot()))
        .containsExactly(
            "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json");
  }

  /** ggml-org/llama.cpp#16361. */
  @Test
  void readsAShardOfAnyNameThatTheIndexGives() throws IOException {
    Files.move(sharded().resolve(SECOND_SHARD), folder.resolve("mtp.safetensors"));
    editIndex(SECOND_SHARD, "mtp.safetensors");

    assertThat(Checkpoint.of(snapshot()).tensors())
        .extracting(tensor -> tensor.range().file())
        .contains("mtp.safetensors");
  }

  @ParameterizedTest
  @ValueSource(strings = {"../other.safetensors", "/other.safetensors", "..\\\\other", ""})
  void refusesAnIndexThatPointsOutOfTheFolder(String file) throws IOException {
    sharded();
    editIndex(SECOND_SHARD, file);

    assertRefused("not a file of the model's own folder");
  }

  @Test
  void refusesAnIndexThatListsATensorWhichNoShardHas() throws IOException {
    sharded();
    editIndex("model.norm.weight", "model.gone.weight");

    assertRefused("missing from its files: model.gone.weight");
  }

  @ParameterizedTest
  @CsvSource({
    "model.pt, use save_pretrained",
    "adapter_model.safetensors, need their adapter_config.json",
    "model.gguf, holds GGUF files",
    "consolidated.safetensors, only when the index names them"
  })
  void saysWhatToDoWithOtherKindsOfWeights(String file, String advice) throws IOException {
    Files.move(TinyModels.llama(folder).resolve("model.safetensors"), folder.resolve(file));

    assertRefused("neither model.safetensors nor", advice);
  }

  @ParameterizedTest
  @ValueSource(strings = {"config.json", SECOND_SHARD})
  void namesAGitLfsPointer(String file) throws IOException {
    Files.writeString(
        sharded().resolve(file),
        "version https://git-lfs.github.com/spec/v1\noid sha256:" + "0".repeat(64) + "\nsize 9\n");

    assertRefused(file, "Git LFS pointer", "git lfs pull");
  }

  private Path sharded() {
    return TinyModels.of(Family.MISTRAL).shards(3).write(folder);
  }

  private void editIndex(String from, String to) throws IOException {
    Path index = folder.resolve(ModelFiles.INDEX);
    Files.writeString(index, Files.readString(index).replace(from, to));
  }

  private ModelSnapshot snapshot() {
    return ModelSource.local().resolve(folder.toString());
  }

  private void assertRefused(String... words) {
    assertThatThrownBy(() -> Checkpoint.of(snapshot()))
        .isInstanceOf(InvalidModelException.class)
        .hasMessageContainingAll(words);
  }
}
