package dev.modelberth.quantize.internal.imatrix;

import static java.util.Objects.requireNonNull;

import dev.modelberth.quantize.internal.gguf.GgufNames;
import dev.modelberth.source.internal.checkpoint.Checkpoint;
import dev.modelberth.source.internal.checkpoint.FoldingGroup;
import dev.modelberth.source.internal.families.Role;
import dev.modelberth.source.internal.families.Tensor;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An imatrix that fits a model: the mean squared input of each column of its matrices, which is
 * what a squared error in that column costs. Thread-safe.
 */
public final class Importance {
  /** Knows of no tensor. */
  public static final Importance NONE = new Importance(null, List.of());

  /** As a share of the mean. It keeps the factor of a dead column finite. */
  private static final double FLOOR = 1e-4;

  /**
   * llama.cpp multiplies by latent attention's last matrix in another form than it is stored in.
   */
  private static final Pattern UNUSED = Pattern.compile(".*\\.attn_(k|v|kv)_b\\.weight");

  private static final int NORMS_CHECKED = 5;

  /** A fine-tune's norms stay far within this factor of its base's. */
  private static final double NORM_TOLERANCE = 2;

  private final @Nullable ImatrixFile file;
  private final List<String> warnings;

  private Importance(@Nullable ImatrixFile file, List<String> warnings) {
    this.file = file;
    this.warnings = warnings;
  }

  /**
   * Matches the file's entries with the model's matrices.
   *
   * @throws IllegalArgumentException naming a tensor that shows the file to be another model's
   */
  public static Importance of(ImatrixFile file, Checkpoint model) {
    Set<String> unclaimed = new LinkedHashSet<>(file.entries().keySet());
    unclaimed.removeIf(name -> !name.startsWith("blk.") || UNUSED.matcher(name).matches());
    Set<String> unvisited = new HashSet<>();
    for (Tensor tensor : model.tensors()) {
      if (!isMeasured(tensor)) {
        continue;
      }
      String name = GgufNames.of(tensor);
      ImatrixIndex.Entry entry = file.entries().get(name);
      boolean expert = tensor.expert() != Tensor.NONE;
      int matrices = expert ? model.config().experts() : 1;
      unclaimed.remove(name);
      if (entry == null && tensor.isProjection() && !expert) {
        throw misfit(file, model, "it has no " + name);
      } else if (entry != null && !fits(entry, tensor.columns(), matrices)) {
        throw misfit(
            file,
            model,
            "its %s has %d columns, and the model's has %d"
                .formatted(name, entry.values(), (long) tensor.columns() * matrices));
      } else if (expert && (entry == null || count(entry, tensor) == 0)) {
        unvisited.add(tensor.layer() + "." + tensor.expert());
      }
    }
    if (!unclaimed.isEmpty()) {
      throw misfit(
          file, model, "it has " + unclaimed.iterator().next() + ", which the model lacks");
    }
    List<String> warnings = new ArrayList<>();
    if (!unvisited.isEmpty()) {
      warnings.add(
          "The calibration never visited %d of the layers' experts, which get the data-free rule."
              .formatted(unvisited.size()));
    }
    double agreement = normAgreement(file, model);
    if (agreement > NORM_TOLERANCE || agreement < 1 / NORM_TOLERANCE) {
      warnings.add(
          String.format(
              Locale.ROOT,
              "%s has this model's shapes, but its activations are %.3g times what the model's norms"
                  + " give. It is probably of an unrelated model, and would cost accuracy.",
              file.path(),
              agreement));
    }
    return new Importance(file, List.copyOf(warnings));
  }

  /** What a user should hear before the work starts, as sentences. */
  public List<String> warnings() {
    return warnings;
  }

  /** Positive, with a mean of about 1. Null for a tensor that the calibration says nothing of. */
  public float @Nullable [] of(Tensor tensor) {
    if (file == null || !isMeasured(tensor)) {
      return null;
    }
    ImatrixIndex.Entry entry = file.entries().get(GgufNames.of(tensor));
    if (entry == null || count(entry, tensor) == 0) {
      return null;
    }
    float[] sums = file.sums(entry, Math.max(0, tensor.expert()), tensor.columns());
    double total = 0;
    boolean varies = false;
    for (float sum : sums) {
      total += sum;
      varies |= sum != sums[0];
    }
    // The older form has no counts, and fills an expert that was never visited with one value.
    if (total == 0 || (!varies && !entry.countsTokens())) {
      return null;
    }
    // A column that a few tokens left quiet may not stay so, so one typical token is added.
    double floor = entry.countsTokens() ? Math.max(FLOOR, 1 / (1.0 + count(entry, tensor))) : FLOOR;
    double inverseMean = sums.length / total;
    for (int j = 0; j < sums.length; j++) {
      sums[j] = (float) (sums[j] * inverseMean + floor);
    }
    return sums;
  }

  private static boolean isMeasured(Tensor tensor) {
    Role role = tensor.role();
    return role != Role.KV_FROM_LATENT
        && (tensor.isProjection() || role == Role.ROUTER || role == Role.OUTPUT);
  }

  private static boolean fits(ImatrixIndex.Entry entry, int columns, int matrices) {
    int counts = entry.counts().size();
    return entry.values() == (long) columns * matrices && (counts == 1 || counts == matrices);
  }

  private static float count(ImatrixIndex.Entry entry, Tensor tensor) {
    return entry.counts().get(entry.counts().size() == 1 ? 0 : tensor.expert());
  }

  /**
   * An imatrix doesn't name its model. But a norm's output, divided by its weights, has a mean
   * square of 1, and so it has in the file only if those weights are the model's own. This is the
   * median of that over some layers.
   */
  private static double normAgreement(ImatrixFile file, Checkpoint model) {
    List<FoldingGroup> norms =
        model.foldingGroups().stream()
            .filter(group -> group.producer().role() == Role.ATTENTION_NORM)
            .toList();
    int checked = Math.min(NORMS_CHECKED, norms.size());
    double[] meanSquares =
        IntStream.rangeClosed(1, checked)
            .mapToObj(i -> norms.get(i * norms.size() / checked - 1))
            .mapToDouble(norm -> meanSquare(file, model, norm))
            .sorted()
            .toArray();
    return checked == 0 ? 1 : meanSquares[checked / 2];
  }

  private static double meanSquare(ImatrixFile file, Checkpoint model, FoldingGroup norm) {
    Tensor reader = norm.consumers().get(0);
    ImatrixIndex.Entry entry = requireNonNull(file.entries().get(GgufNames.of(reader)));
    float[] sums = file.sums(entry, 0, reader.columns());
    float[] weights = norm.producer().source().read(model.snapshot(), 0, 1)[0];
    double total = 0;
    for (int j = 0; j < sums.length; j++) {
      double weight = weights[j] + norm.offset();
      total += weight == 0 ? 0 : sums[j] / (weight * weight);
    }
    return total / sums.length / count(entry, reader);
  }

  private static IllegalArgumentException misfit(ImatrixFile file, Checkpoint model, String why) {
    return new IllegalArgumentException(
        "%s is not a calibration of %s: %s. Calibrate this model, or its base."
            .formatted(file.path(), model.snapshot().repository(), why));
  }
}
