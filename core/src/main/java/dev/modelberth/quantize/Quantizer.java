package dev.modelberth.quantize;

import dev.modelberth.quantize.internal.gguf.GgufLayout;
import dev.modelberth.quantize.internal.imatrix.Importance;
import dev.modelberth.quantize.internal.layout.ArtifactLayout;
import dev.modelberth.quantize.internal.layout.OutputFile;
import dev.modelberth.quantize.internal.lora.AdapterLayout;
import dev.modelberth.quantize.internal.safetensors.AsIsLayout;
import dev.modelberth.quantize.internal.safetensors.CompressedTensorsLayout;
import dev.modelberth.quantize.internal.streaming.Transfer;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.ModelSource;
import dev.modelberth.source.internal.checkpoint.Checkpoint;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactFormat;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.ArtifactUpload;
import dev.modelberth.store.Artifacts;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Fetches, quantizes and stores a model as one stream, in bounded memory and with no local copy.
 *
 * <pre>{@code
 * Quantizer quantizer = Quantizer.create();
 * QuantizationPlan plan = quantizer.plan(source.resolve("org/model"), Recipe.w4a16());
 * Artifact artifact = quantizer.run(plan, store).artifact();
 * }</pre>
 *
 * <p>The same model and recipe give the same bytes, whatever the threads, pods, JDK or CPU. A
 * quantizer is immutable and thread-safe. Its threads live only as long as a call.
 */
public final class Quantizer {
  private final int threads;
  private final ProgressListener progress;

  /**
   * An artifact, and how it came to be there.
   *
   * @param reused whether the store already had it, so that no weight was read
   */
  public record Result(Artifact artifact, boolean reused) {}

  /** Hears of progress, on the thread that called the quantizer. */
  @FunctionalInterface
  public interface ProgressListener {
    /** Counts bytes of the source. What an earlier attempt left counts as done. */
    void onProgress(long done, long total);
  }

  private Quantizer(Builder builder) {
    threads = builder.threads;
    progress = builder.progress;
  }

  /** A quantizer that uses every core. */
  public static Quantizer create() {
    return builder().build();
  }

  /** Starts a quantizer with other options. */
  public static Builder builder() {
    return new Builder();
  }

  /** Plans for one GPU, or none. */
  public QuantizationPlan plan(ModelSnapshot snapshot, Recipe recipe) {
    return plan(snapshot, recipe, 1);
  }

  /**
   * Checks the model against the recipe and lays out the artifact. Reads no weights, but for a tied
   * output matrix that is stored beside its embedding, and a few norms to check a calibration by.
   *
   * @param gpuCount how many GPUs vLLM will split each matrix over; GGUF recipes ignore it
   * @throws IllegalArgumentException if the model is faulty, or can't be served that way
   */
  public QuantizationPlan plan(ModelSnapshot snapshot, Recipe recipe, int gpuCount) {
    if (recipe.prefersExisting()) {
      throw new IllegalArgumentException(
          "To prefer an existing repository, pass plan() the ModelSource to look for it in.");
    }
    return plan(snapshot, recipe, gpuCount, List.of());
  }

  /**
   * Plans as {@link #plan(ModelSnapshot, Recipe, int)} does, but first looks in the source for an
   * adapter's {@linkplain ModelSource#withBase(ModelSnapshot) base}, and for {@code
   * <repository>-W4A16} if the recipe {@linkplain Recipe#preferExisting prefers} that.
   */
  public QuantizationPlan plan(
      ModelSource source, ModelSnapshot model, Recipe recipe, int gpuCount) {
    ModelSnapshot snapshot = source.withBase(model);
    if (!recipe.prefersExisting()) {
      return plan(snapshot, recipe, gpuCount);
    }
    List<String> notes = new ArrayList<>();
    String name = snapshot.repository() + "-W4A16";
    if (source.exists(name)) {
      try {
        ModelSnapshot existing = source.resolve(name);
        AsIsLayout.requireW4a16Of(snapshot, existing, recipe);
        notes.add("%s is copied in place of quantizing %s.".formatted(name, snapshot.repository()));
        return plan(existing, Recipe.asIs(), gpuCount, notes);
      } catch (IllegalArgumentException unfit) {
        notes = List.of("%s is not used. %s".formatted(name, unfit.getMessage()));
      }
    }
    return plan(snapshot, recipe.preferExisting(false), gpuCount, notes);
  }

  /**
   * Plans an adapter's factors alone, in 16 bits and in the form that the base's engine loads
   * beside it. Reads no weights.
   *
   * @param adapter a snapshot that has its {@linkplain ModelSnapshot#base base}
   * @param base the plan of that base, which must not be {@linkplain Recipe#folding folded}
   * @throws IllegalArgumentException if the adapter is faulty or must be merged, saying why
   */
  public QuantizationPlan planAdapter(ModelSnapshot adapter, QuantizationPlan base, int maxRank) {
    if (base.recipe().folding()) {
      throw new IllegalArgumentException(
          "An adapter on a folded base computes another function. Use folding(false).");
    } else if (!adapter
        .base()
        .map(ModelSnapshot::identity)
        .equals(Optional.of(base.snapshot().identity()))) {
      throw new IllegalArgumentException(
          "%s is not the base of %s.".formatted(base.snapshot(), adapter));
    }
    ArtifactLayout layout = AdapterLayout.of(Checkpoint.of(adapter), base.layout(), maxRank);
    return new QuantizationPlan(adapter, layout, Importance.NONE, base.gpuCount(), List.of());
  }

  private static QuantizationPlan plan(
      ModelSnapshot snapshot, Recipe recipe, int gpuCount, List<String> notes) {
    if (gpuCount < 1) {
      throw new IllegalArgumentException("The GPU count must be at least 1, not " + gpuCount + ".");
    }
    if (recipe.format() == ArtifactFormat.SAFETENSORS) {
      return new QuantizationPlan(
          snapshot, AsIsLayout.of(snapshot, gpuCount), Importance.NONE, gpuCount, notes);
    }
    Checkpoint model = Checkpoint.of(snapshot);
    ArtifactLayout layout =
        recipe.format() == ArtifactFormat.GGUF
            ? GgufLayout.of(model, recipe)
            : CompressedTensorsLayout.of(model, recipe, gpuCount);
    Importance importance =
        recipe.imatrix().map(file -> Importance.of(file, model)).orElse(Importance.NONE);
    return new QuantizationPlan(snapshot, layout, importance, gpuCount, notes);
  }

  /**
   * Makes the artifact, unless the store has it. Files that an earlier attempt finished are kept,
   * and a GGUF file goes on from its last checkpoint.
   *
   * <p>Interrupting the thread ends the call with an exception and the interrupt flag set.
   *
   * @throws dev.modelberth.source.InvalidModelException if a weight is NaN or infinite; nothing is
   *     left in the store
   * @throws dev.modelberth.source.ModelReadException if the source fails, or a hash is wrong
   * @throws dev.modelberth.store.StoreException if the store fails
   */
  public Result run(QuantizationPlan plan, ArtifactStore store) {
    Optional<Artifact> existing = Artifacts.in(store).find(plan.artifactId());
    if (existing.isPresent()) {
      return new Result(existing.get(), true);
    }
    runShare(plan, store, 0, 1);
    return new Result(commit(plan, store), false);
  }

  /**
   * Writes the files that fall to one of {@code count} processes, which may be none. When all have
   * done so, any process calls {@link #commit}. Idempotent, and it fails as {@link #run} does.
   *
   * @param index from 0 to {@code count - 1}
   */
  public void runShare(QuantizationPlan plan, ArtifactStore store, int index, int count) {
    if (index < 0 || index >= count) {
      throw new IllegalArgumentException(
          "There is no share %d among %d. They are numbered from 0.".formatted(index, count));
    }
    List<OutputFile> share = OutputFile.shares(plan.layout().files(), count).get(index);
    long total = share.stream().mapToLong(OutputFile::sourceBytes).sum();
    new Transfer(
            plan.snapshot(),
            plan.layout().foldingGroups(),
            plan.importance(),
            share,
            upload(plan, store),
            threads,
            done -> progress.onProgress(done, total))
        .run();
  }

  /**
   * Writes the manifest, with which the artifact starts to exist. Idempotent.
   *
   * @throws dev.modelberth.store.StoreException naming the files that are not finished
   */
  public Artifact commit(QuantizationPlan plan, ArtifactStore store) {
    List<String> names = plan.files().stream().map(QuantizationPlan.File::name).toList();
    return upload(plan, store).commit(plan.format(), names, plan.facts());
  }

  private static ArtifactUpload upload(QuantizationPlan plan, ArtifactStore store) {
    return Artifacts.in(store).upload(plan.artifactId());
  }

  /** The options of a quantizer. None of them changes the bytes. */
  public static final class Builder {
    private int threads = Runtime.getRuntime().availableProcessors();
    private ProgressListener progress = (done, total) -> {};

    private Builder() {}

    /**
     * How many threads encode at once. For every two, one more may write a file. Default: the
     * number of cores.
     */
    public Builder threads(int threads) {
      if (threads < 1) {
        throw new IllegalArgumentException("Threads must be at least 1, not " + threads + ".");
      }
      this.threads = threads;
      return this;
    }

    /** Who hears of progress. It is called for every few megabytes, so it should be quick. */
    public Builder progress(ProgressListener progress) {
      this.progress = progress;
      return this;
    }

    /** The quantizer. */
    public Quantizer build() {
      return new Quantizer(this);
    }
  }
}
