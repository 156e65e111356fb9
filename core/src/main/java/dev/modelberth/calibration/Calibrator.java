package dev.modelberth.calibration;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.modelberth.format.Conversation;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.internal.Folders;
import dev.modelberth.internal.Programs;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.quantize.internal.imatrix.ImatrixArtifact;
import dev.modelberth.quantize.internal.imatrix.ImatrixFile;
import dev.modelberth.score.ConversationSet;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Formats conversations as they will be served, and has llama.cpp's {@code llama-imatrix} measure
 * the model's activations on them. The result is for {@link Recipe#calibration(Path)}, and serves
 * the model's fine-tunes too. Immutable and thread-safe.
 *
 * <pre>{@code
 * Calibrator calibrator = Calibrator.builder().conversations(ConversationSet.read(chats)).build();
 * Artifact made = calibrator.run(calibrator.plan(model), store, work).artifact();
 * Recipe recipe = Recipe.w4a16().calibration(Calibrator.file(made, store, work));
 * }</pre>
 *
 * <p>Unlike quantizing, this runs the whole model, at 8 bits, on this machine.
 */
public final class Calibrator {
  static final String FILE = ImatrixArtifact.FILE;

  private static final int FEWEST_TOKENS = 1024;

  private final ConversationSet conversations;
  private final @Nullable PromptFormatter formatter;
  private final int maxInputTokens;
  private final int tokens;
  private final Path executable;
  private final List<String> arguments;
  private final ProgressListener progress;

  /** Hears of progress, on the thread that called the calibrator. */
  @FunctionalInterface
  public interface ProgressListener {
    /** Counts the {@code bytes} of the source as they are converted, and then {@code tokens}. */
    void onProgress(long done, long total, String unit);
  }

  private Calibrator(Builder builder) {
    conversations = builder.conversations != null ? builder.conversations : builtIn();
    formatter = builder.formatter;
    maxInputTokens = builder.maxInputTokens;
    tokens = builder.tokens;
    executable = builder.executable;
    arguments = builder.arguments;
    progress = builder.progress;
  }

  /** Starts a calibrator. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * A calibration's file on this machine: the store's own, or else a copy that is kept in {@code
   * cache}.
   */
  public static Path file(Artifact calibration, ArtifactStore store, Path cache) {
    return ImatrixArtifact.fetch(calibration, store, cache);
  }

  /**
   * Formats the conversations with the model's tokenizer.
   *
   * @param model an adapter must come {@linkplain dev.modelberth.source.ModelSource#withBase with
   *     its base}
   * @throws IllegalArgumentException if llama-imatrix is missing or can't run the model, or the
   *     conversations are too few
   */
  public CalibrationPlan plan(ModelSnapshot model) {
    Map<String, byte[]> files = new HashMap<>();
    Tokenizer.FILE_NAMES.stream()
        .filter(model::has)
        .forEach(name -> files.put(name, model.read(name)));
    try (Tokenizer tokenizer = Tokenizer.of(files)) {
      return plan(model, tokenizer);
    }
  }

  /** As {@link #plan(ModelSnapshot)}, with a tokenizer such as that of one of its fine-tunes. */
  public CalibrationPlan plan(ModelSnapshot model, Tokenizer tokenizer) {
    Path program =
        Programs.find(executable)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        Programs.missing(executable)
                            + " Install llama.cpp from conda-forge or Homebrew, or give the path of llama-imatrix to Calibrator.builder().executable."));
    QuantizationPlan weights = Quantizer.create().plan(model, Recipe.q8());
    if (weights.model().classifier()) {
      throw new IllegalArgumentException(
          model.repository()
              + " is a classifier, which llama-imatrix can't run. Calibrate its base.");
    }
    PromptFormatter chosen = formatter != null ? formatter : PromptFormatter.usualFor(tokenizer);
    CalibrationText text =
        CalibrationText.of(
            conversations,
            chat -> chosen.format(chat, tokenizer, maxInputTokens),
            tokenizer,
            tokens);
    return new CalibrationPlan(weights, text, tokens, new LlamaImatrix(program, arguments));
  }

  /**
   * Makes the calibration, unless the store has it. Its facts include the {@code tokens} measured.
   * It holds sums over all of them, and none of the text.
   *
   * @param workFolder where the 8-bit model and the text lie until the call returns
   * @throws CalibrationException if llama-imatrix fails
   */
  public Quantizer.Result run(CalibrationPlan plan, ArtifactStore store, Path workFolder)
      throws InterruptedException {
    Optional<Artifact> existing = Artifacts.in(store).find(plan.artifactId());
    if (existing.isPresent()) {
      return new Quantizer.Result(existing.get(), true);
    }
    try {
      Path folder = Files.createTempDirectory(Files.createDirectories(workFolder), "calibrating-");
      try {
        return new Quantizer.Result(make(plan, store, folder), false);
      } finally {
        Folders.delete(folder);
      }
    } catch (IOException e) {
      throw new CalibrationException("Could not calibrate in " + workFolder + ": " + e, e);
    }
  }

  private Artifact make(CalibrationPlan plan, ArtifactStore store, Path folder)
      throws IOException, InterruptedException {
    Artifact weights =
        Quantizer.builder()
            .progress((done, total) -> progress.onProgress(done, total, "bytes"))
            .build()
            .run(plan.weights(), ArtifactStore.folder(folder))
            .artifact();
    Path model = Path.of(weights.location(), weights.files().get(0).name());
    Map<String, String> facts =
        plan.measure(model, folder, (done, total) -> progress.onProgress(done, total, "tokens"));
    return ImatrixArtifact.store(
        ImatrixFile.open(folder.resolve(FILE)), plan.artifactId(), facts, store);
  }

  private static ConversationSet builtIn() {
    try (InputStream in = Calibrator.class.getResourceAsStream("conversations.jsonl")) {
      String lines = new String(requireNonNull(in).readAllBytes(), UTF_8);
      return ConversationSet.of(lines.lines().map(Conversation::parse).toList());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The settings that choose its text. */
  @Override
  public String toString() {
    return "up to " + tokens + " tokens of " + conversations;
  }

  /** Builds a {@link Calibrator}. */
  public static final class Builder {
    private @Nullable ConversationSet conversations;
    private @Nullable PromptFormatter formatter;
    private int maxInputTokens = 1024;
    private int tokens = 16_384;
    private Path executable = Path.of("llama-imatrix");
    private List<String> arguments = List.of();
    private ProgressListener progress = (done, total, unit) -> {};

    private Builder() {}

    /**
     * Chats like those that the model will serve. Default: 16 built-in ones, of role-play, advice,
     * code and several languages, which no check uses.
     */
    public Builder conversations(ConversationSet conversations) {
      this.conversations = requireNonNull(conversations);
      return this;
    }

    /** Default: {@link PromptFormatter#usualFor}. */
    public Builder formatter(PromptFormatter formatter) {
      this.formatter = requireNonNull(formatter);
      return this;
    }

    /** The budget that each conversation is cut to. Default: 1,024. */
    public Builder maxInputTokens(int maxInputTokens) {
      if (maxInputTokens < 1) {
        throw new IllegalArgumentException(
            "The budget must be at least 1 token, not " + maxInputTokens + ".");
      }
      this.maxInputTokens = maxInputTokens;
      return this;
    }

    /**
     * The most tokens to measure, in whole chunks of 512. At least 1,024; the default is 16,384.
     */
    public Builder tokens(int tokens) {
      if (tokens < FEWEST_TOKENS) {
        throw new IllegalArgumentException(
            "A calibration needs at least 1,024 tokens, not " + tokens + ".");
      }
      this.tokens = tokens;
      return this;
    }

    /** The program: a path, or a bare name to find on the PATH. */
    public Builder executable(Path executable) {
      this.executable = requireNonNull(executable);
      return this;
    }

    /** More options for llama-imatrix, such as {@code "--threads", "8"}. They are not in the id. */
    public Builder arguments(String... arguments) {
      this.arguments = List.of(arguments);
      return this;
    }

    /** Who hears of progress. */
    public Builder progress(ProgressListener progress) {
      this.progress = requireNonNull(progress);
      return this;
    }

    /** The calibrator. */
    public Calibrator build() {
      return new Calibrator(this);
    }
  }
}
