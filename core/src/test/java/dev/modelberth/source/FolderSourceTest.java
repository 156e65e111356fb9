package dev.modelberth.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.source.internal.files.FileVerifier;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FolderSourceTest {
  private static final String SHARD = "model-00001-of-00002.safetensors";

  @TempDir Path model;
  @TempDir Path cache;
  private String identity;

  @BeforeEach
  void writeModel() {
    identity = identity(TinyModels.of(Family.LLAMA).shards(2).write(model));
  }

  @Test
  void identifiesAModelByContentAloneAndFollowsLinks() throws IOException {
    String[] names = model.toFile().list();
    Path links = Files.createDirectory(model.resolve("links"));
    for (String name : names) {
      Files.createSymbolicLink(links.resolve(name), model.resolve(name));
    }
    Files.writeString(links.resolve("README.md"), "Not part of the model.");

    assertThat(ModelSource.local().resolve(links.toString()).identity()).isEqualTo(identity);
  }

  @ParameterizedTest
  @ValueSource(strings = {SHARD, "config.json", "tokenizer_config.json"})
  void givesAnotherIdentityWhenAFileChanges(String name) throws IOException {
    flipLastBit(name, 1);

    assertThat(identity(model)).isNotEqualTo(identity);
  }

  @Test
  void remembersAHashByPathSizeAndTime() throws IOException {
    flipLastBit(SHARD, 0);

    assertThat(identity(model)).isEqualTo(identity);
    assertThat(ModelSource.local().resolve(model.toString()).identity()).isNotEqualTo(identity);
  }

  @Test
  void hashesAgainWhenTheCacheIsDamagedOrCannotBeWritten() throws IOException {
    for (String entry : cache.toFile().list()) {
      Files.writeString(
          cache.resolve(entry), Files.readString(cache.resolve(entry)).substring(0, 60));
    }
    ModelSource blocked = ModelSource.local(model.resolve("config.json"));

    assertThat(identity(model)).isEqualTo(identity);
    assertThat(blocked.resolve(model.toString()).identity()).isEqualTo(identity);
  }

  @Test
  void noticesAFileThatChangesWhileItIsRead() throws IOException {
    FileVerifier verifier = FileVerifier.of(ModelSource.local().resolve(model.toString()), SHARD);

    flipLastBit(SHARD, 1);

    assertThatThrownBy(verifier::finish)
        .isInstanceOf(ModelReadException.class)
        .hasMessageContainingAll(SHARD, "changed while it was being read");
  }

  @Test
  void refusesWhatIsNotAFolder() {
    ModelSource source = ModelSource.local();

    assertThatThrownBy(() -> source.resolve(model + "-absent")).hasMessageContaining("no folder");
    assertThatThrownBy(() -> source.resolve(model + "/" + SHARD)).hasMessageContaining("is a file");
    assertThatThrownBy(() -> source.resolve(model.toString(), "v2"))
        .hasMessageContaining("no revision");
    assertThat(source.exists(model + "-W4A16")).isFalse();
    assertThat(source.exists(model.toString())).isTrue();
  }

  private String identity(Path folder) {
    return ModelSource.local(cache).resolve(folder.toString()).identity();
  }

  private void flipLastBit(String name, int secondsLater) throws IOException {
    Path file = model.resolve(name);
    FileTime before = Files.getLastModifiedTime(file);
    byte[] bytes = Files.readAllBytes(file);
    bytes[bytes.length - 1] ^= 1;
    Files.write(file, bytes);
    Files.setLastModifiedTime(file, FileTime.from(before.toInstant().plusSeconds(secondsLater)));
  }
}
