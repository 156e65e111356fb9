package dev.modelberth.store;

import static dev.modelberth.store.Contents.MIB;
import static dev.modelberth.store.Contents.WEIGHTS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.fixtures.JavaProcess;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What must hold of artifacts in every store. */
public abstract class ArtifactStoreContract {
  private static final byte[] ABC = "abc".getBytes(UTF_8);

  /** The example in FIPS 180-2. */
  private static final String ABC_SHA256 =
      "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

  private static final List<String> NAMES = List.of("config.json", "model.gguf");
  private static final byte[] SMALL_WEIGHTS = Contents.random(4096, 2);

  /** A sweep with this takes everything for idle, whatever the server's clock says. */
  private static final Duration ALL = Duration.ofMinutes(-1);

  protected ArtifactStore store;
  protected Artifacts artifacts;

  /** A new, empty store. */
  protected abstract ArtifactStore newStore();

  /** Writes an object behind the store's back. */
  protected abstract void overwrite(String key, byte[] content) throws IOException;

  /** All that takes up room, unfinished things included, as seen from outside the store. */
  protected abstract List<String> everythingStored() throws IOException;

  /** The variables that another process needs to open the store. */
  protected Map<String, String> environment() {
    return Map.of();
  }

  @BeforeEach
  void open() {
    store = newStore();
    artifacts = Artifacts.in(store);
  }

  @AfterEach
  void close() {
    store.close();
  }

  @Test
  void givesBackWhatWasCommitted(@TempDir Path cache) throws Exception {
    Artifact artifact = upload(artifacts, "model", WEIGHTS);

    String sha256 = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(WEIGHTS));
    assertThat(artifact.files())
        .containsExactly(
            new ArtifactFile("config.json", 3, ABC_SHA256),
            new ArtifactFile("model.gguf", WEIGHTS.length, sha256));
    assertThat(artifact.facts()).containsExactly(Map.entry("recipe", "q8_0"));
    assertThat(artifacts.find("model")).contains(artifact);
    assertThat(artifacts.read(artifact, "config.json")).isEqualTo(ABC);
    assertThat(artifacts.localFolder(artifact, cache).resolve("model.gguf"))
        .hasDigest("SHA-256", sha256);
  }

  @Test
  void keepsEmptyFilesAndNamesWithFoldersSpacesAndSigns() {
    List<String> names = List.of("empty", "sub folder/a+b=c&d%20.json");
    ArtifactUpload upload = artifacts.upload("model");
    upload.write(names.get(0), new byte[0]);
    upload.write(names.get(1), ABC);

    Artifact artifact = upload.commit(ArtifactFormat.SAFETENSORS, names, Map.of());

    assertThat(artifacts.read(artifact, names.get(0))).isEmpty();
    assertThat(artifacts.read(artifact, names.get(1))).isEqualTo(ABC);
  }

  @Test
  void hasNoArtifactUntilEveryFileIsCommitted() {
    ArtifactUpload upload = artifacts.upload("model");
    upload.write("config.json", ABC);

    assertThatThrownBy(() -> upload.commit(ArtifactFormat.GGUF, NAMES, Map.of()))
        .isInstanceOf(StoreException.class)
        .hasMessageContaining("unfinished or changed: model.gguf");
    assertThat(artifacts.find("model")).isEmpty();
    assertThat(artifacts.list()).isEmpty();
  }

  @Test
  void leavesNothingOfAFileThatBreaksMidPart() throws IOException {
    try (ArtifactWriter writer = artifacts.upload("model").create("model.gguf", WEIGHTS.length)) {
      writer.write(WEIGHTS, 0, 7 * MIB);
      assertThatThrownBy(writer::finish).hasMessageContaining("was planned with");
    }

    assertThat(everythingStored()).isEmpty();
  }

  @Test
  void continuesFromTheFinishedFilesOfAKilledProcess() throws Exception {
    killAnUploader();
    assertThat(artifacts.find("model")).isEmpty();

    WatchedStore watched = new WatchedStore(store);
    Artifact artifact = upload(Artifacts.in(watched), "model", WEIGHTS);

    assertThat(watched.written).containsExactly("model/model.gguf");
    assertThat(artifacts.verify(artifact)).isEmpty();
    artifacts.delete("model");
    assertThat(everythingStored()).isEmpty();
  }

  @Test
  void sweepsAKilledUploadOnceItIsIdleAndSparesTheRest() throws Exception {
    upload(artifacts, "kept", SMALL_WEIGHTS);
    overwrite("foreign/manifest.json", ABC);
    List<String> before = everythingStored();
    killAnUploader();

    artifacts.sweep(Duration.ofHours(1));
    assertThat(artifacts.upload("model").finished("config.json")).isPresent();
    assertThat(artifacts.sweep(ALL)).isPositive();

    assertThat(everythingStored()).containsExactlyInAnyOrderElementsOf(before);
  }

  @Test
  void findsAnUntouchedArtifactWithoutReadingItsFiles() {
    upload(artifacts, "model", SMALL_WEIGHTS);
    WatchedStore watched = new WatchedStore(store);

    assertThat(Artifacts.in(watched).find("model")).isPresent();
    assertThat(watched.read).isEmpty();
  }

  @Test
  void writesOnlyTheChangedFileAgain() throws IOException {
    Artifact artifact = upload(artifacts, "model", SMALL_WEIGHTS);
    byte[] changed = SMALL_WEIGHTS.clone();
    changed[2000] ^= 1;
    overwrite("model/model.gguf", changed);

    assertThat(artifacts.find("model")).isEmpty();
    WatchedStore watched = new WatchedStore(store);
    assertThat(upload(Artifacts.in(watched), "model", SMALL_WEIGHTS)).isEqualTo(artifact);
    assertThat(watched.written).containsExactly("model/model.gguf");
    assertThat(artifacts.find("model")).contains(artifact);
  }

  @ParameterizedTest
  @ValueSource(strings = {"abd", "ab", "abcd"})
  void neverHandsOutAChangedFile(String changed, @TempDir Path cache) throws IOException {
    Artifact artifact = upload(artifacts, "model", SMALL_WEIGHTS);
    overwrite("model/config.json", changed.getBytes(UTF_8));

    assertThatThrownBy(() -> artifacts.read(artifact, "config.json"))
        .hasMessageContaining("config.json is missing or does not match its SHA-256");
    assertThatThrownBy(() -> artifacts.localFolder(artifact, cache))
        .hasMessageContaining("does not match its SHA-256");
    assertThat(artifacts.verify(artifact)).containsExactly(artifact.files().get(0));
  }

  @Test
  void repairsAChangedManifestWithoutWritingAnyFile() throws IOException {
    Artifact artifact = upload(artifacts, "model", SMALL_WEIGHTS);
    overwrite("model/manifest.json", manifest().replace("q8_0", "q4_0").getBytes(UTF_8));

    assertThat(artifacts.find("model")).isEmpty();
    WatchedStore watched = new WatchedStore(store);
    upload(Artifacts.in(watched), "model", SMALL_WEIGHTS);
    assertThat(watched.written).isEmpty();
    assertThat(artifacts.find("model")).contains(artifact);
  }

  @Test
  void refusesANewerManifestAndLeavesItAlone() throws IOException {
    upload(artifacts, "model", SMALL_WEIGHTS);
    String newer = manifest().replace("\"version\" : 1", "\"version\" : 2");
    overwrite("model/manifest.json", newer.getBytes(UTF_8));

    assertThatThrownBy(() -> artifacts.find("model")).hasMessageContaining("has version 2");
    assertThatThrownBy(() -> artifacts.delete("model")).hasMessageContaining("has version 2");
    assertThatThrownBy(() -> upload(artifacts, "model", SMALL_WEIGHTS))
        .hasMessageContaining("has version 2");
    assertThat(artifacts.sweep(ALL)).isZero();
    assertThat(manifest()).isEqualTo(newer);
  }

  @Test
  void racingUploadersAgreeOnOneArtifact() throws Exception {
    List<Artifact> results =
        race(
            3,
            racer ->
                () -> {
                  ArtifactUpload upload = artifacts.upload("model");
                  upload.write("config.json", ABC);
                  Contents.stream(upload, "model.gguf", WEIGHTS);
                  return upload.commit(ArtifactFormat.GGUF, NAMES, Map.of("by", "racer " + racer));
                });

    Artifact found = artifacts.find("model").orElseThrow();
    assertThat(results).containsOnly(found);
    assertThat(artifacts.verify(found)).isEmpty();
  }

  @Test
  void letsTheFirstCreatorWin() throws Exception {
    List<Boolean> won =
        race(8, racer -> () -> store.createIfAbsent("a/b", new byte[] {(byte) racer}));

    assertThat(won).containsOnlyOnce(true);
    try (InputStream stored = store.open("a/b").orElseThrow()) {
      assertThat(stored.readAllBytes()).containsExactly(won.indexOf(true));
    }
  }

  @Test
  void deletesOneArtifactAndNotItsNeighbours() throws IOException {
    Artifact neighbour = upload(artifacts, "m-hf", SMALL_WEIGHTS);
    overwrite("foreign/manifest.json", "{}".getBytes(UTF_8));
    List<String> before = everythingStored();
    Artifact artifact = upload(artifacts, "m", SMALL_WEIGHTS);
    assertThat(artifacts.list())
        .extracting(Artifacts.Entry::artifact)
        .containsExactlyInAnyOrder(artifact, neighbour);

    artifacts.delete("m");
    artifacts.delete("m");
    artifacts.delete("foreign");

    assertThat(everythingStored()).containsExactlyInAnyOrderElementsOf(before);
  }

  @Test
  void discardsAnUploadButNeverAnArtifact() throws IOException {
    ArtifactUpload upload = artifacts.upload("model");
    upload.write("config.json", ABC);
    upload.discard();
    assertThat(everythingStored()).isEmpty();

    Artifact artifact = upload(artifacts, "model", SMALL_WEIGHTS);
    artifacts.upload("model").discard();
    assertThat(artifacts.find("model")).contains(artifact);
  }

  @Test
  void refusesNamesThatCouldLeaveTheArtifact() throws IOException {
    for (String name : List.of("../x", "/etc/x", "a/../../x", "a\\b", "C:x", "", "manifest.json")) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> artifacts.upload("model").write(name, ABC));
    }
    for (String id : List.of("..", "a/b", ".receipts", "")) {
      assertThatIllegalArgumentException().isThrownBy(() -> artifacts.upload(id));
      assertThatIllegalArgumentException().isThrownBy(() -> artifacts.delete(id));
    }
    assertThat(everythingStored()).isEmpty();
  }

  @Test
  void checksAndLooksWithoutChangingAnything() throws IOException {
    store.check();

    assertThat(artifacts.find("model")).isEmpty();
    assertThat(artifacts.sweep(ALL)).isZero();
    assertThat(everythingStored()).isEmpty();
  }

  /** Does as the quantizer does: writes the files that are not finished, and commits. */
  protected static Artifact upload(Artifacts artifacts, String id, byte[] weights) {
    ArtifactUpload upload = artifacts.upload(id);
    upload.write("config.json", ABC);
    if (upload.finished("model.gguf").isEmpty()) {
      Contents.stream(upload, "model.gguf", weights);
    }
    return upload.commit(ArtifactFormat.GGUF, NAMES, Map.of("recipe", "q8_0"));
  }

  /** Returns a process that is in the middle of {@code model/model.gguf}. */
  protected Process startAnUploader() throws IOException {
    ProcessBuilder command = JavaProcess.of(DyingUploader.class, store.location(""));
    command.environment().putAll(environment());
    Process uploader = command.start();
    assertThat(uploader.inputReader().readLine()).isEqualTo("writing");
    return uploader;
  }

  protected void killAnUploader() throws IOException, InterruptedException {
    startAnUploader().destroyForcibly().waitFor();
  }

  private String manifest() throws IOException {
    try (InputStream in = store.open("model/manifest.json").orElseThrow()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  private static <T> List<T> race(int racers, IntFunction<Callable<T>> task) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(racers);
    try {
      CyclicBarrier start = new CyclicBarrier(racers);
      List<Future<T>> futures = new ArrayList<>();
      for (int racer = 0; racer < racers; racer++) {
        Callable<T> work = task.apply(racer);
        futures.add(
            threads.submit(
                () -> {
                  start.await();
                  return work.call();
                }));
      }
      List<T> results = new ArrayList<>();
      for (Future<T> future : futures) {
        results.add(future.get());
      }
      return results;
    } finally {
      threads.shutdownNow();
    }
  }
}
