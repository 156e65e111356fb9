package dev.modelberth.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.modelberth.store.s3.S3Store;
import java.io.IOException;
import java.nio.file.Path;

/** A process that finishes one file, writes most of another, and waits to be killed. */
public final class DyingUploader {
  private DyingUploader() {}

  public static void main(String[] arguments) throws IOException {
    String location = arguments[0];
    ArtifactStore store =
        location.startsWith("s3://")
            ? S3Store.builder(location)
                .environment(System.getenv())
                .partSize(5 * Contents.MIB)
                .parallelParts(1)
                .build()
            : ArtifactStore.folder(Path.of(location));
    ArtifactUpload upload = Artifacts.in(store).upload("model");
    upload.write("config.json", "abc".getBytes(UTF_8));
    // With one part at a time, the first is stored once the second has been handed over.
    upload
        .create("model.gguf", Contents.WEIGHTS.length)
        .write(Contents.WEIGHTS, 0, 11 * Contents.MIB);
    System.out.println("writing");
    System.in.read();
  }
}
