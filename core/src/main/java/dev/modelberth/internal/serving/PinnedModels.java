package dev.modelberth.internal.serving;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.internal.Digests;
import dev.modelberth.internal.Json;
import dev.modelberth.internal.base.TextFiles;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.registry.internal.FactStore;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.ModelSource;
import dev.modelberth.submission.Submission;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Gives each submission one version of its model for life. The tokenizer's files are kept in the
 * database, so that any host can chat with it, whatever becomes of the repository.
 */
public final class PinnedModels implements AutoCloseable {
  private static final StageKey<Pin> PIN = StageKey.of("modelberth.pin", Pin.class);
  private static final StageKey<Pin> BASE_PIN = StageKey.of("modelberth.base-pin", Pin.class);
  private static final StageKey<TokenizerFiles> TOKENIZER_FILES =
      StageKey.of("modelberth.tokenizer-files", TokenizerFiles.class);

  private final ModelSource source;
  private final boolean ownsSource;
  private final FactStore facts;

  /** Shared by fine-tunes of one base model, for as long as a run or a chat uses them. */
  private final Map<TokenizerFiles, WeakReference<Tokenizer>> tokenizers = new HashMap<>();

  public PinnedModels(ModelSource source, boolean ownsSource, FactStore facts) {
    this.source = source;
    this.ownsSource = ownsSource;
    this.facts = facts;
  }

  ModelSource source() {
    return source;
  }

  /** The model as it is now, for a submission that is not stored. */
  ModelSnapshot latest(Submission submission) {
    return withBase(unpinned(submission), submission);
  }

  private ModelSnapshot unpinned(Submission submission) {
    return source.resolve(submission.repository(), submission.revision().orElse(null));
  }

  private ModelSnapshot withBase(ModelSnapshot model, Submission submission) {
    return submission
        .base()
        .map(base -> source.withBase(model, source.resolve(base)))
        .orElseGet(() -> source.withBase(model));
  }

  /** The model, and an adapter's base, as they were when this submission first read them. */
  ModelSnapshot pinned(String id, Submission submission) {
    ModelSnapshot model = pin(id, PIN, () -> Optional.of(unpinned(submission))).orElseThrow();
    return pin(id, BASE_PIN, () -> withBase(model, submission).base())
        .map(base -> source.withBase(model, base))
        .orElse(model);
  }

  private Optional<ModelSnapshot> pin(
      String id, StageKey<Pin> key, Supplier<Optional<ModelSnapshot>> latest) {
    return facts
        .find(id, key)
        .map(this::resolve)
        .or(() -> latest.get().map(it -> pinFirst(id, key, it)));
  }

  private ModelSnapshot pinFirst(String id, StageKey<Pin> key, ModelSnapshot latest) {
    Pin mine = new Pin(latest.repository(), latest.commit().orElse(null));
    Pin first = facts.putIfAbsent(id, key, mine);
    return first.equals(mine) ? latest : resolve(first);
  }

  private ModelSnapshot resolve(Pin pin) {
    return source.resolve(pin.repository(), pin.commit());
  }

  /** A stored submission's tokenizer. The model is read only the first time. */
  Tokenizer tokenizer(String id, Supplier<ModelSnapshot> snapshot) {
    TokenizerFiles files =
        facts
            .find(id, TOKENIZER_FILES)
            .orElseGet(
                () ->
                    facts.putIfAbsent(
                        id,
                        TOKENIZER_FILES,
                        new TokenizerFiles(facts.putBlobs(read(snapshot.get())))));
    return shared(files, () -> facts.blobs(files.sha256ByName()));
  }

  /** A model's tokenizer, with nothing stored. */
  Tokenizer tokenizer(ModelSnapshot snapshot) {
    Map<String, byte[]> contents = read(snapshot);
    Map<String, String> hashes = new HashMap<>();
    contents.forEach((name, content) -> hashes.put(name, Digests.sha256(content)));
    return shared(new TokenizerFiles(hashes), () -> contents);
  }

  private synchronized Tokenizer shared(
      TokenizerFiles files, Supplier<Map<String, byte[]>> contents) {
    WeakReference<Tokenizer> known = tokenizers.get(files);
    Tokenizer tokenizer = known == null ? null : known.get();
    if (tokenizer == null) {
      tokenizer = Tokenizer.of(contents.get());
      tokenizers.values().removeIf(reference -> reference.get() == null);
      tokenizers.put(files, new WeakReference<>(tokenizer));
    }
    return tokenizer;
  }

  private static Map<String, byte[]> read(ModelSnapshot snapshot) {
    return Tokenizer.FILE_NAMES.stream()
        .filter(snapshot::has)
        .filter(name -> !snapshot.has("tokenizer.json") || !name.matches("vocab.json|merges.txt"))
        .collect(Collectors.toMap(name -> name, name -> shareable(name, snapshot.read(name))));
  }

  /**
   * Of a model's settings only what a tokenizer reads, so that fine-tunes still have equal files.
   */
  private static byte[] shareable(String name, byte[] content) {
    if (!name.equals("config.json") && !name.equals("generation_config.json")) {
      return content;
    }
    try {
      return Json.parse(TextFiles.decode(content, name)) instanceof ObjectNode settings
          ? settings
              .retain(
                  "architectures",
                  "is_encoder_decoder",
                  "bos_token_id",
                  "eos_token_id",
                  "text_config")
              .toString()
              .getBytes(UTF_8)
          : content;
    } catch (IllegalArgumentException e) {
      return content; // The tokenizer is more lenient, and else names the fault.
    }
  }

  @Override
  public synchronized void close() {
    tokenizers.values().stream()
        .map(WeakReference::get)
        .filter(Objects::nonNull)
        .forEach(Tokenizer::close);
    tokenizers.clear();
    if (ownsSource) {
      source.close();
    }
  }

  private record Pin(String repository, @Nullable String commit) {}

  private record TokenizerFiles(Map<String, String> sha256ByName) {}
}
