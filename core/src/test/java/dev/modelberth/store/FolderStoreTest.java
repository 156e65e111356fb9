package dev.modelberth.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchIOException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class FolderStoreTest extends ArtifactStoreContract {
  private static final byte[] WEIGHTS = Contents.random(1000, 3);

  @TempDir Path temp;

  @Override
  protected ArtifactStore newStore() {
    return ArtifactStore.folder(root());
  }

  @Override
  protected void overwrite(String key, byte[] content) throws IOException {
    Files.createDirectories(root().resolve(key).getParent());
    Files.write(root().resolve(key), content);
  }

  @Override
  protected List<String> everythingStored() throws IOException {
    try (Stream<Path> files = Files.walk(temp)) {
      return files.filter(file -> !root().startsWith(file)).map(Path::toString).toList();
    }
  }

  @Test
  void namesADiskWithTooLittleRoomAndGivesBackWhatItTook() throws IOException {
    ArtifactUpload upload = artifacts.upload("model");
    upload.write("config.json", WEIGHTS);

    assertThatThrownBy(() -> upload.create("model.gguf", 1L << 60))
        .isInstanceOf(StoreFullException.class)
        .hasMessageContainingAll("The disk is full", "model.gguf");
    assertThat(everythingStored()).isEmpty();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void knowsTheSystemsErrorForADiskThatFillsUp() {
    IOException full = catchIOException(() -> Files.write(Path.of("/dev/full"), WEIGHTS));

    assertThat(FolderStore.failure("write", root(), full)).isInstanceOf(StoreFullException.class);
  }

  @Test
  void noticesAChangeThatKeepsTheSizeAndTheTime() throws IOException {
    upload(artifacts, "model", WEIGHTS);
    Path file = root().resolve("model/model.gguf");
    FileTime time = Files.getLastModifiedTime(file);
    Path other = Files.write(temp.resolve("other"), Contents.random(WEIGHTS.length, 4));
    Files.setLastModifiedTime(other, time);
    Files.move(other, file, StandardCopyOption.REPLACE_EXISTING);

    assertThat(artifacts.find("model")).isEmpty();
  }

  @Test
  void adoptsAnArtifactsFolderCopiedFromAnotherStoreAndHashesItOnce() throws IOException {
    Artifact artifact = upload(artifacts, "model", WEIGHTS);
    Path elsewhere = Files.createDirectory(temp.resolve("elsewhere"));
    Files.move(root().resolve("model"), elsewhere.resolve("model"));
    WatchedStore other = new WatchedStore(ArtifactStore.folder(elsewhere));

    assertThat(Artifacts.in(other).find("model").orElseThrow().files()).isEqualTo(artifact.files());
    assertThat(Artifacts.in(other).find("model")).isPresent();
    assertThat(other.read).containsExactly("model/config.json", "model/model.gguf");
  }

  @Test
  void sparesTheUnfinishedFileOfALiveProcess() throws Exception {
    Process uploader = startAnUploader();
    try {
      artifacts.sweep(Duration.ofMinutes(-1));

      assertThat(everythingStored()).singleElement().asString().contains(".partial-");
    } finally {
      uploader.destroyForcibly().waitFor();
    }
  }

  @Test
  void refusesAFileAsItsFolder() throws IOException {
    Path file = Files.write(temp.resolve("notes.txt"), WEIGHTS);

    assertThatThrownBy(ArtifactStore.folder(file.resolve("artifacts"))::check)
        .isInstanceOf(StoreConfigurationException.class)
        .hasMessageContaining("notes.txt is a file");
  }

  private Path root() {
    return temp.resolve("artifacts");
  }
}
