package dev.modelberth.calibration;

import dev.modelberth.internal.Digests;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.source.ModelSnapshot;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** What a {@link Calibrator} will measure, worked out with no weight read. Immutable. */
public final class CalibrationPlan {
  /** Part of every calibration's id. Raise it when the same text would be measured another way. */
  private static final int VERSION = 1;

  private static final int CHUNK_TOKENS = 512;
  private static final int FEWEST_CHUNKS = 2;

  private final QuantizationPlan weights;
  private final CalibrationText text;
  private final LlamaImatrix program;
  private final int chunkTokens;
  private final int chunks;

  CalibrationPlan(
      QuantizationPlan weights, CalibrationText text, int wantedTokens, LlamaImatrix program) {
    this.weights = weights;
    this.text = text;
    this.program = program;
    chunkTokens = Math.min(CHUNK_TOKENS, weights.model().contextLength());
    chunks = Math.min(wantedTokens, text.tokens()) / chunkTokens;
    if (chunks < FEWEST_CHUNKS) {
      throw new IllegalArgumentException(
          String.format(
              Locale.ROOT,
              "A calibration needs at least %,d tokens, and there are %s. %s",
              FEWEST_CHUNKS * chunkTokens,
              text,
              String.join(
                  " ", Stream.concat(Stream.of("Give it more."), warnings().stream()).toList())));
    }
  }

  /** The calibration's address in any store: a hash of the model and of the formatted text. */
  public String artifactId() {
    String inputs =
        VERSION + " " + weights.artifactId() + " " + chunks + " " + Digests.sha256(text.text());
    return "calibration-" + Digests.sha256(inputs).substring(0, 20);
  }

  /** How many tokens will be measured. */
  public int tokens() {
    return chunks * chunkTokens;
  }

  /** What a user should hear before the work starts, as sentences. */
  public List<String> warnings() {
    return text.leftOut() == 0
        ? List.of()
        : List.of(
            "%d conversations are left out, because a control token was typed into them."
                .formatted(text.leftOut()));
  }

  QuantizationPlan weights() {
    return weights;
  }

  /** Leaves the file in the folder, and returns what its manifest records. */
  Map<String, String> measure(Path model, Path folder, BiConsumer<Integer, Integer> progress)
      throws IOException, InterruptedException {
    int measured =
        program.run(
            model,
            text.text(),
            chunkTokens,
            chunks,
            folder,
            (done, total) -> progress.accept(done * chunkTokens, total * chunkTokens));
    ModelSnapshot source = weights.snapshot();
    return Map.of(
        "source",
        source.repository(),
        source.commit().isPresent() ? "commit" : "content_hash",
        source.commit().orElseGet(source::identity),
        "conversations",
        String.valueOf(text.conversations()),
        "tokens",
        String.valueOf(measured * chunkTokens));
  }

  @Override
  public String toString() {
    return String.format(
        Locale.ROOT,
        "%,d tokens of %,d conversations through %s",
        tokens(),
        text.conversations(),
        weights.snapshot().repository());
  }
}
