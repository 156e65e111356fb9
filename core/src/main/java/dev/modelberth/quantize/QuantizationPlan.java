package dev.modelberth.quantize;

import dev.modelberth.internal.Digests;
import dev.modelberth.quantize.internal.imatrix.Importance;
import dev.modelberth.quantize.internal.layout.ArtifactLayout;
import dev.modelberth.quantize.internal.layout.OutputFile;
import dev.modelberth.quantize.internal.lora.AdapterLayout;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.store.ArtifactFormat;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/**
 * The artifact that a recipe will make of a model, worked out from headers alone. Immutable.
 *
 * <p>Another process gets the same plan from {@link #snapshot}'s repository and commit, {@link
 * #recipe} and {@link #gpuCount}.
 */
public final class QuantizationPlan {
  /**
   * Part of every artifact's id. Raise it only when every input gets other bytes: a correction to
   * some of them goes in {@link ArtifactLayout#corrections}.
   */
  static final int WRITER_VERSION = 1;

  private static final int ID_HASH_BYTES = 10;

  /** A file to be written, and its exact size in bytes. */
  public record File(String name, long size) {}

  private final ModelSnapshot snapshot;
  private final ArtifactLayout layout;
  private final Importance importance;
  private final int gpuCount;
  private final List<String> warnings;

  QuantizationPlan(
      ModelSnapshot snapshot,
      ArtifactLayout layout,
      Importance importance,
      int gpuCount,
      List<String> notes) {
    this.importance = importance;
    this.snapshot = snapshot;
    this.layout = layout;
    this.gpuCount = gpuCount;
    List<String> all = new ArrayList<>(notes);
    all.addAll(layout.warnings());
    all.addAll(importance.warnings());
    this.warnings = List.copyOf(all);
  }

  /**
   * The artifact's address in any store: the recipe's name, and a hash of all that decides its
   * bytes. For a folder, the first call reads the files whose hashes are not remembered.
   */
  public String artifactId() {
    String origin = snapshot.commit().isPresent() ? snapshot.repository() : "";
    String inputs =
        String.join(
            "\n",
            String.valueOf(WRITER_VERSION),
            origin,
            snapshot.identity(),
            recipe().toJson(),
            String.join(",", layout.unquantized()));
    if (!layout.corrections().isEmpty()) {
      inputs += "\n" + String.join(",", new TreeSet<>(layout.corrections()));
    }
    String kind = layout.corrections().contains(AdapterLayout.UNMERGED) ? "lora" : recipe().name();
    return kind + "-" + Digests.sha256(inputs).substring(0, 2 * ID_HASH_BYTES);
  }

  /** What is read: the model, or the existing {@code -W4A16} repository that was preferred. */
  public ModelSnapshot snapshot() {
    return snapshot;
  }

  /** The recipe with its group size chosen, or {@code as-is} for an existing repository. */
  public Recipe recipe() {
    return layout.recipe();
  }

  /** The tensor-parallel size that the shapes were checked against. */
  public int gpuCount() {
    return gpuCount;
  }

  /** The format of the artifact. */
  public ArtifactFormat format() {
    return layout.format();
  }

  /** The architecture and parameter counts. */
  public ModelInfo model() {
    return layout.model();
  }

  /** Every file but the manifest. */
  public List<File> files() {
    return layout.files().stream().map(file -> new File(file.name(), file.size())).toList();
  }

  /** The size of all the files, in bytes. */
  public long size() {
    return layout.files().stream().mapToLong(OutputFile::size).sum();
  }

  /** How many bytes of the source go into them, which is the total that progress counts to. */
  public long sourceBytes() {
    return layout.files().stream().mapToLong(OutputFile::sourceBytes).sum();
  }

  /** What a user should hear before the work starts, as sentences. */
  public List<String> warnings() {
    return warnings;
  }

  ArtifactLayout layout() {
    return layout;
  }

  /** Throws if the recipe has only the hash of its calibration. */
  Importance importance() {
    if (recipe().calibrationHash().isPresent() && recipe().calibration().isEmpty()) {
      throw new IllegalArgumentException(
          "The recipe names the calibration %s, but has no file. Give it that with calibration(Path)."
              .formatted(recipe().calibrationHash().get()));
    }
    return importance;
  }

  /** What the manifest records. */
  Map<String, String> facts() {
    Map<String, String> facts = new HashMap<>();
    facts.put("source", snapshot.repository());
    putVersion(facts, "", snapshot);
    snapshot
        .base()
        .ifPresent(
            base -> {
              facts.put("base", base.repository());
              putVersion(facts, "base_", base);
            });
    facts.put("recipe", recipe().name());
    recipe().groupSize().ifPresent(size -> facts.put("group_size", String.valueOf(size)));
    if (recipe().scheme().hasGroups()) {
      facts.put("signed_scale", String.valueOf(recipe().signedScale()));
    }
    recipe().calibrationHash().ifPresent(hash -> facts.put("calibration", hash));
    if (recipe().canFold()) {
      facts.put("rule", recipe().rule());
      facts.put("folding", String.valueOf(recipe().folding()));
    }
    facts.put("architecture", model().architecture());
    facts.put("parameters", String.valueOf(model().parameters()));
    facts.put("active_parameters", String.valueOf(model().activeParameters()));
    facts.put("writer_version", String.valueOf(WRITER_VERSION));
    return facts;
  }

  private static void putVersion(Map<String, String> facts, String prefix, ModelSnapshot model) {
    String key = model.commit().isPresent() ? "commit" : "content_hash";
    facts.put(prefix + key, model.commit().orElseGet(model::identity));
  }

  @Override
  public String toString() {
    return "%s of %s: %d files, %d bytes"
        .formatted(recipe(), snapshot.repository(), layout.files().size(), size());
  }
}
