package dev.modelberth.quantize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.internal.checkpoint.HeadersOnly;
import dev.modelberth.source.internal.pickle.TorchFile;
import dev.modelberth.store.ArtifactStore;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** torch.save wrote these files, in scripts/lib/conformance/checkpoints.py. */
class PickleSourceTest {
  private static final String PICKLE = "pytorch_model.bin";

  @TempDir Path folder;

  /**
   * Their tensors are tied, sliced from one storage, and stored by columns (tracel-ai/burn#5383).
   */
  @ParameterizedTest
  @ValueSource(strings = {"zip.bin", "old.bin"})
  void givesTheTensorsOfTheSameModelInSafetensors(String file) throws IOException {
    Quantized expected =
        Quantized.of(model("model.safetensors", resource("model.safetensors")), Recipe.asIs());
    Quantized actual = Quantized.of(model(PICKLE, resource(file)), Recipe.asIs());

    assertThat(actual.tensors().keySet()).hasSize(11).isEqualTo(expected.tensors().keySet());
    actual
        .tensors()
        .forEach(
            (name, tensor) ->
                assertThat(actual.bytes(tensor))
                    .as(name)
                    .isEqualTo(expected.bytes(expected.tensors().get(name))));
  }

  @ParameterizedTest
  @CsvSource({
    "module.bin, LlamaRMSNorm, is never run",
    "strided.bin, model.norm.weight, not contiguous"
  })
  void refusesWhatIsMoreThanPlainWeights(String file, String what, String why) throws IOException {
    assertRefused(resource(file), what, why);
  }

  @ParameterizedTest
  @ValueSource(strings = {"zip.bin", "old.bin"})
  void refusesATruncatedFile(String file) throws IOException {
    byte[] whole = resource(file);

    assertRefused(Arrays.copyOf(whole, whole.length - 100), PICKLE, "truncated");
  }

  @Test
  void refusesAnArchiveThatWasRepacked() throws IOException {
    ByteArrayOutputStream repacked = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(repacked)) {
      zip.putNextEntry(new ZipEntry("archive/data.pkl"));
      zip.write(new byte[100]);
    }

    assertRefused(repacked.toByteArray(), "repacked with compression");
  }

  /** The old format has no checksum, so its changes reach the interpreter. */
  @ParameterizedTest
  @ValueSource(strings = {"zip.bin", "old.bin"})
  void damageIsRefusedByNameOrLeavesEveryTensorWithinTheFile(String file) throws IOException {
    byte[] whole = resource(file);
    Random random = new Random(1);
    int refused = 0;
    for (int trial = 0; trial < 5000; trial++) {
      byte[] damaged =
          Arrays.copyOf(whole, trial % 10 == 0 ? 1 + random.nextInt(whole.length) : whole.length);
      for (int change = random.nextInt(4); change >= 0; change--) {
        damaged[random.nextInt(damaged.length)] =
            random.nextBoolean() ? (byte) random.nextInt() : whole[random.nextInt(whole.length)];
      }
      try {
        assertThat(TorchFile.read(new HeadersOnly().with(PICKLE, damaged, damaged.length), PICKLE))
            .allMatch(it -> it.offset() >= 0 && it.offset() + it.length() <= damaged.length);
      } catch (InvalidModelException e) {
        assertThat(e).hasMessageStartingWith(PICKLE + " in memory can't be read: ");
        refused++;
      }
    }
    assertThat(refused).isGreaterThan(1000);
  }

  private void assertRefused(byte[] pickle, String... words) throws IOException {
    Path model = model(PICKLE, pickle);
    assertThatThrownBy(() -> Quantized.of(model, Recipe.asIs()))
        .isInstanceOf(InvalidModelException.class)
        .hasMessageContainingAll(words);
    assertThat(ArtifactStore.folder(folder.resolve("store")).list("")).isEmpty();
  }

  private Path model(String name, byte[] weights) throws IOException {
    Path model = Files.createTempDirectory(folder, "model");
    Files.write(model.resolve("config.json"), resource("config.json"));
    Files.write(model.resolve(name), weights);
    return model;
  }

  private static byte[] resource(String name) throws IOException {
    try (InputStream in =
        PickleSourceTest.class.getResourceAsStream("/conformance/pickles/" + name)) {
      return in.readAllBytes();
    }
  }
}
