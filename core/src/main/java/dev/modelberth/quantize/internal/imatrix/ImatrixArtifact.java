package dev.modelberth.quantize.internal.imatrix;

import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactFormat;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.ArtifactUpload;
import dev.modelberth.store.ArtifactWriter;
import dev.modelberth.store.Artifacts;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** An imatrix file as an artifact. */
public final class ImatrixArtifact {
  public static final String FILE = "imatrix.gguf";

  private ImatrixArtifact() {}

  /** Stores the file under that id, unless the store has such an artifact. */
  public static Artifact store(
      ImatrixFile file, String id, Map<String, String> facts, ArtifactStore store) {
    Optional<Artifact> existing = Artifacts.in(store).find(id);
    if (existing.isPresent()) {
      return existing.get();
    }
    ArtifactUpload upload = Artifacts.in(store).upload(id);
    try (InputStream in = Files.newInputStream(file.path());
        ArtifactWriter writer = upload.create(FILE, Files.size(file.path()))) {
      byte[] buffer = new byte[1 << 20];
      for (int count; (count = in.read(buffer)) >= 0; ) {
        writer.write(buffer, 0, count);
      }
      if (!writer.finish().sha256().equals(file.sha256())) {
        upload.discard();
        throw file.changed();
      }
    } catch (IOException e) {
      throw file.unreadable(e);
    }
    return upload.commit(ArtifactFormat.IMATRIX, List.of(FILE), facts);
  }

  /** See {@link Artifacts#localFolder}. */
  public static Path fetch(Artifact artifact, ArtifactStore store, Path cache) {
    if (artifact.format() != ArtifactFormat.IMATRIX) {
      throw new IllegalArgumentException(
          artifact.location() + " holds weights, and is no calibration.");
    }
    return Artifacts.in(store).localFolder(artifact, cache).resolve(FILE);
  }
}
