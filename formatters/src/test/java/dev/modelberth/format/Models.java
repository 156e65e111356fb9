package dev.modelberth.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Tokenizers for the tests, loaded once. A name with a slash is a real one from the Hub. The others
 * are small stand-ins with a family's pipeline and markers, from {@code make_tokenizers.py}.
 */
final class Models {
  static final String SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct";
  static final String TOXIC_BERT = "unitary/toxic-bert";
  static final String T5 = "google-t5/t5-small";

  private static final Path ROOT = Path.of(System.getProperty("modelberth.root"));
  static final Path STAND_INS = ROOT.resolve("formatters/src/test/resources/tokenizers");

  private static final Map<String, Tokenizer> OURS = new ConcurrentHashMap<>();
  private static final Map<String, ai.djl.huggingface.tokenizers.HuggingFaceTokenizer> REFERENCES =
      new ConcurrentHashMap<>();

  private Models() {}

  static Path folder(String name) {
    return (name.contains("/") ? ROOT.resolve(".tools/models") : STAND_INS).resolve(name);
  }

  static Tokenizer tokenizer(String name) {
    return OURS.computeIfAbsent(name, unused -> Tokenizer.load(folder(name)));
  }

  /** What Hugging Face's library gives for the whole text, from the unchanged tokenizer.json. */
  static int[] referenceIds(String name, String text, boolean withBos) {
    long[] ids =
        REFERENCES.computeIfAbsent(name, Models::reference).encode(text, withBos, false).getIds();
    return Arrays.stream(ids).mapToInt(Math::toIntExact).toArray();
  }

  private static ai.djl.huggingface.tokenizers.HuggingFaceTokenizer reference(String name) {
    NativeTokenizer.requireLibrary(); // Switches telemetry off.
    try {
      return ai.djl.huggingface.tokenizers.HuggingFaceTokenizer.newInstance(
          folder(name), Map.of("truncation", "false", "padding", "false"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A file of outside material. Skips the test where {@code ../shared} is absent. */
  static Path shared(String name) {
    Path file = ROOT.resolveSibling("shared").resolve(name);
    assumeTrue(Files.exists(file), "../shared/" + name + " is not beside this checkout");
    return file;
  }

  /** The files of the llama3 stand-in, to change. */
  static Map<String, byte[]> standIn(String... namesAndTexts) {
    try {
      Map<String, byte[]> files = new HashMap<>();
      files.put("tokenizer.json", Files.readAllBytes(folder("llama3").resolve("tokenizer.json")));
      for (int i = 0; i < namesAndTexts.length; i += 2) {
        files.put(namesAndTexts[i], namesAndTexts[i + 1].getBytes(UTF_8));
      }
      return files;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
