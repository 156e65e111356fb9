package dev.modelberth.quantize.internal.scaling;

import dev.modelberth.quantize.internal.imatrix.Importance;
import dev.modelberth.quantize.internal.kernels.Rescaling;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.checkpoint.FoldingGroup;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.files.WorkerPool;
import dev.modelberth.source.internal.weights.FileRange;
import dev.modelberth.source.internal.weights.FloatFormat;
import dev.modelberth.source.internal.weights.RowDecoder;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Evens out the columns of matrices before they are rounded. A group of weights shares one scale,
 * so one large column costs all the others their precision. Dividing that column by a factor, and
 * multiplying whatever feeds it by the same, leaves the model's function as it was. With a
 * calibration, a column whose input is large is made large too, and so gets finer steps.
 *
 * <p>Factors are measured when first asked for, from a {@link RowSample}, so every thread and pod
 * finds the same. Only those of about a layer are remembered. Thread-safe.
 */
public final class Folding {
  private final ModelSnapshot snapshot;
  private final Importance importance;
  private final Map<String, FoldingGroup> consumed = new HashMap<>();
  private final Map<String, FoldingGroup> produced = new HashMap<>();
  private final Map<String, Factors> recent = new LinkedHashMap<>();
  private final Queue<byte[]> buffers = new ConcurrentLinkedQueue<>();
  private final Queue<RowDecoder> decoders = new ConcurrentLinkedQueue<>();
  private final int remembered;
  private final int connections;

  /** Fetches the runs of a sample {@code connections} at a time. */
  public Folding(
      ModelSnapshot snapshot, List<FoldingGroup> groups, Importance importance, int connections) {
    this.importance = importance;
    this.connections = connections;
    this.snapshot = snapshot;
    for (FoldingGroup group : groups) {
      produced.put(group.producer().name(), group);
      if (group.producerBias() != null) {
        produced.put(group.producerBias().name(), group);
      }
      group.consumers().forEach(consumer -> consumed.put(consumer.name(), group));
    }
    // A norm feeds two matrices of each of its layer's experts, and each has a group of its own.
    remembered = 32 + groups.stream().mapToInt(group -> group.consumers().size()).max().orElse(0);
  }

  /** What to multiply the tensor by. */
  public Rescaling of(Tensor tensor) {
    FoldingGroup input = consumed.get(tensor.name());
    FoldingGroup output = produced.get(tensor.name());
    float[] columns = input == null ? null : factors(input).forConsumers();
    float[] outputs = output == null ? null : factors(output).forProducer();
    return tensor.vector()
        ? new Rescaling(outputs, null, output == null ? 0 : output.offset(), null)
        : new Rescaling(columns, outputs, 0, importanceAfter(columns, tensor));
  }

  /** A column that is multiplied by a factor has its input divided by it. */
  private float @Nullable [] importanceAfter(float @Nullable [] factors, Tensor matrix) {
    float[] costs = importance.of(matrix);
    if (costs != null && factors != null) {
      for (int j = 0; j < costs.length; j++) {
        costs[j] /= factors[j] * factors[j];
      }
    }
    return costs;
  }

  private synchronized Factors factors(FoldingGroup group) {
    Factors factors = recent.remove(group.producer().name());
    if (factors == null) {
      factors = new Factors(group);
    }
    recent.put(group.producer().name(), factors);
    if (recent.size() > remembered) {
      recent.remove(recent.keySet().iterator().next());
    }
    return factors;
  }

  /** One factor for each output of the producer. */
  private float[] measure(FoldingGroup group) {
    ColumnScales sizes = sample(group);
    float[] inputs = inputsOf(group);
    float[] factors =
        inputs == null ? sizes.factors() : Balance.factors(sizes.peaks(), inputs, group.sharing());
    Tensor vector = group.producer().vector() ? group.producer() : group.producerBias();
    if (vector != null) {
      makeExact(factors, vector, group.offset());
    }
    return factors;
  }

  /** The consumers have one input, of which a routed expert sees only its own tokens. */
  private float @Nullable [] inputsOf(FoldingGroup group) {
    return group.consumers().stream()
        .sorted(Comparator.comparing(consumer -> consumer.expert() != Tensor.NONE))
        .map(importance::of)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  private ColumnScales sample(FoldingGroup group) {
    List<Tensor> matrices = group.consumers().stream().filter(Tensor::isProjection).toList();
    float[] row = new float[matrices.get(0).columns()];
    ColumnScales spread = new ColumnScales(row.length);
    RowDecoder decoder = Objects.requireNonNullElseGet(decoders.poll(), RowDecoder::new);
    List<RowSample.Run> runs = RowSample.of(matrices);
    for (int next = 0; next < runs.size(); next += connections) {
      List<RowSample.Run> batch = runs.subList(next, Math.min(runs.size(), next + connections));
      List<FileRange.Fetched> fetched = WorkerPool.map(batch, connections, this::fetch);
      for (int i = 0; i < batch.size(); i++) {
        RowSample.Run run = batch.get(i);
        Tensor matrix = run.tensor();
        byte[] rows = decoder.decode(matrix.source(), fetched.get(i), run.first(), run.count());
        for (int r = 0; r < run.count(); r++) {
          matrix.format().decode(rows, r * matrix.rowBytes(), row);
          spread.add(row);
        }
        buffers.add(fetched.get(i).bytes());
      }
    }
    decoders.add(decoder);
    return spread;
  }

  private FileRange.Fetched fetch(RowSample.Run run) {
    byte[] buffer = Objects.requireNonNullElse(buffers.poll(), new byte[0]);
    return run.tensor().source().range(run.first(), run.count()).fetch(snapshot, buffer);
  }

  /** Nudges each factor so that the new weight of a norm or a bias needs no rounding. */
  private void makeExact(float[] factors, Tensor vector, float offset) {
    FloatFormat format = vector.format();
    float[] weights = vector.source().read(snapshot, 0, 1)[0];
    for (int j = 0; j < factors.length; j++) {
      float weight = format.round(weights[j]);
      float exact =
          (format.round((weight + offset) * factors[j] - offset) + offset) / (weight + offset);
      factors[j] = exact > 0 && Float.isFinite(exact) ? exact : 1;
    }
  }

  /** One group's factors. The first thread to ask measures them, and others wait for it. */
  private final class Factors {
    private final FoldingGroup group;
    private float @Nullable [] forProducer;
    private float @Nullable [] forConsumers;

    Factors(FoldingGroup group) {
      this.group = group;
    }

    synchronized float[] forProducer() {
      if (forProducer == null) {
        float[] factors = measure(group);
        // What is fused with the producer comes first, and stays as it is.
        forProducer = new float[Math.max(factors.length, group.producer().rows())];
        Arrays.fill(forProducer, 1);
        System.arraycopy(
            factors, 0, forProducer, forProducer.length - factors.length, factors.length);
      }
      return forProducer;
    }

    synchronized float[] forConsumers() {
      if (forConsumers == null) {
        float[] factors = forProducer();
        float[] inverses = new float[group.consumers().get(0).columns()];
        int first = factors.length - inverses.length / group.sharing().readers();
        for (int j = 0; j < inverses.length; j++) {
          inverses[j] = 1 / factors[first + group.sharing().output(j)];
        }
        forConsumers = inverses;
      }
      return forConsumers;
    }
  }
}
