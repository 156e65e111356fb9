package dev.modelberth.source.internal.families;

import static dev.modelberth.source.internal.families.Tensor.NONE;

import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.internal.config.ModelConfig;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.source.internal.weights.StoredTensor;
import dev.modelberth.source.internal.weights.TensorRows;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Matches the tensors that an architecture describes with those that a repository stores. In the
 * end each must have been found in the right shape, with none left over.
 */
public final class Layout {
  /** A config that claims millions of layers or experts is refused after this many misses. */
  private static final int MAX_MISSING = 1000;

  private final String repository;
  private final ModelConfig config;
  private final boolean tied;
  private final Function<StoredTensor, TensorRows> values;
  private final Map<String, StoredTensor> unclaimed;
  private final List<Tensor> tensors = new ArrayList<>();
  private final List<String> missing = new ArrayList<>();

  /** Takes {@code values} to give a tensor's rows, or to refuse its type. */
  public Layout(
      String repository,
      ModelConfig config,
      Map<String, StoredTensor> stored,
      boolean tied,
      Function<StoredTensor, TensorRows> values) {
    this.values = values;
    this.repository = repository;
    this.config = config;
    this.tied = tied;
    this.unclaimed = new LinkedHashMap<>(stored);
  }

  boolean tied() {
    return tied;
  }

  /** The tensors outside the layers. */
  Scope top() {
    return new Scope("", NONE, NONE);
  }

  Scope layer(String prefix, int layer) {
    return new Scope(prefix + layer + ".", layer, NONE);
  }

  public List<Tensor> finish() {
    if (!missing.isEmpty() || !unclaimed.isEmpty()) {
      throw mismatch(true);
    }
    return List.copyOf(tensors);
  }

  private InvalidModelException mismatch(boolean complete) {
    List<String> faults = new ArrayList<>();
    if (!missing.isEmpty()) {
      faults.add("Missing tensors: " + ModelFiles.some(missing) + ".");
    }
    if (missing.contains("lm_head.weight")) {
      faults.add("If the output is tied to the embedding, set tie_word_embeddings to true.");
    }
    if (complete && !unclaimed.isEmpty()) {
      List<String> names = unclaimed.values().stream().map(StoredTensor::name).toList();
      faults.add("Unknown tensors: " + ModelFiles.some(names) + ".");
    }
    return new InvalidModelException(
        "%s doesn't match the %s of its config.json. %s"
            .formatted(repository, config.architecture(), String.join(" ", faults)));
  }

  private void check(StoredTensor stored, List<Long> shape) {
    if (!stored.shape().equals(shape)) {
      throw new InvalidModelException(
          "%s in %s has the shape %s, but config.json implies %s."
              .formatted(stored.name(), repository, stored.shape(), shape));
    }
  }

  /** Tensors with a common prefix, layer and expert. Modules are named without ".weight". */
  final class Scope {
    private final String prefix;
    private final int layer;
    private final int expert;

    private Scope(String prefix, int layer, int expert) {
      this.prefix = prefix;
      this.layer = layer;
      this.expert = expert;
    }

    Scope expert(String module, int index) {
      return new Scope(prefix + module + "." + index + ".", layer, index);
    }

    void matrix(Role role, String module, int rows, int columns) {
      claim(role, module + ".weight", false, List.of((long) rows, (long) columns));
    }

    void linear(Role role, String module, int rows, int columns, boolean hasBias) {
      matrix(role, module, rows, columns);
      if (hasBias) {
        bias(role, module + ".bias", rows);
      }
    }

    void norm(Role role, String module, int size) {
      claim(role, module + ".weight", false, List.of((long) size));
    }

    void bias(Role role, String name, int size) {
      claim(role, name, true, List.of((long) size));
    }

    /**
     * If the experts' matrices are stored as one tensor [experts, parts x rows, columns], offers
     * each under its own name, as if they had been stored apart.
     */
    void unfuse(String module, String fusedName, int rows, int columns, String... parts) {
      StoredTensor fused = unclaimed.remove(prefix + module + "." + fusedName);
      if (fused == null) {
        return;
      }
      check(fused, List.of((long) config.experts(), (long) parts.length * rows, (long) columns));
      List<Long> shape = List.of((long) rows, (long) columns);
      long length = (long) rows * columns * fused.dtype().bytes();
      for (int i = 0; i < config.experts() * parts.length; i++) {
        String name = expert(module, i / parts.length).prefix + parts[i % parts.length] + ".weight";
        long offset = fused.offset() + i * length;
        StoredTensor part =
            new StoredTensor(name, fused.dtype(), shape, fused.file(), offset, length);
        if (unclaimed.put(name, part) != null) {
          throw new InvalidModelException(
              "%s holds %s twice: by itself, and in %s.".formatted(repository, name, fused.name()));
        }
      }
    }

    private void claim(Role role, String suffix, boolean bias, List<Long> shape) {
      String name = prefix + suffix;
      StoredTensor stored = unclaimed.remove(name);
      if (stored == null) {
        missing.add(name);
        if (missing.size() == MAX_MISSING) {
          throw mismatch(false);
        }
        return;
      }
      check(stored, shape);
      boolean vector = shape.size() == 1;
      int rows = vector ? 1 : shape.get(0).intValue();
      tensors.add(new Tensor(name, role, bias, layer, expert, vector, rows, values.apply(stored)));
    }
  }
}
