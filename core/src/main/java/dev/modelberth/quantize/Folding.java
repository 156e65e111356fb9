package dev.modelberth.quantize;

import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.checkpoint.Feed;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.files.InParallel;
import java.util.IdentityHashMap;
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
 * multiplying whatever feeds it by the same, leaves the model's function as it was.
 *
 * <p>Factors are measured when first asked for, from a {@link RowSample}, so every thread and pod
 * finds the same. Only those of about a layer are remembered. Thread-safe.
 */
final class Folding {
  private final ModelSnapshot snapshot;
  private final IdentityHashMap<Tensor, Feed> consumed = new IdentityHashMap<>();
  private final IdentityHashMap<Tensor, Feed> produced = new IdentityHashMap<>();
  private final Map<String, Factors> recent = new LinkedHashMap<>();
  private final Queue<Tray> trays = new ConcurrentLinkedQueue<>();
  private final int remembered;
  private final int connections;

  /** Fetches the runs of a sample {@code connections} at a time. */
  Folding(ModelSnapshot snapshot, List<Feed> feeds, int connections) {
    this.connections = connections;
    this.snapshot = snapshot;
    for (Feed feed : feeds) {
      produced.put(feed.producer(), feed);
      feed.consumers().forEach(consumer -> consumed.put(consumer, feed));
    }
    // The norm before a layer's experts feeds two matrices of each, and each has a feed of its own.
    remembered = 32 + feeds.stream().mapToInt(feed -> feed.consumers().size()).max().orElse(0);
  }

  /** What to multiply the tensor by. */
  Rescaling of(Tensor tensor) {
    Feed input = consumed.get(tensor);
    Feed output = produced.get(tensor);
    float[] columns = input == null ? null : factors(input).forConsumers();
    float[] outputs = output == null ? null : factors(output).forProducer();
    return tensor.vector() ? new Rescaling(outputs, null) : new Rescaling(columns, outputs);
  }

  private synchronized Factors factors(Feed feed) {
    Factors factors = recent.remove(feed.producer().name());
    if (factors == null) {
      factors = new Factors(feed);
    }
    recent.put(feed.producer().name(), factors);
    if (recent.size() > remembered) {
      recent.remove(recent.keySet().iterator().next());
    }
    return factors;
  }

  private float[] measure(Feed feed) {
    List<Tensor> matrices = feed.consumers().stream().filter(Tensor::isProjection).toList();
    float[] row = new float[matrices.get(0).columns()];
    ColumnSpread spread = new ColumnSpread(row.length);
    List<RowSample.Run> runs = RowSample.of(matrices);
    for (int next = 0; next < runs.size(); next += connections) {
      List<RowSample.Run> batch = runs.subList(next, Math.min(runs.size(), next + connections));
      List<Tray> fetched = InParallel.map(batch, connections, this::fetch);
      for (int i = 0; i < batch.size(); i++) {
        RowSample.Run run = batch.get(i);
        for (int r = 0; r < run.count(); r++) {
          FloatFormat.of(run.tensor()).get(fetched.get(i).source, r * row.length, row);
          spread.add(row);
        }
      }
      trays.addAll(fetched);
    }
    float[] factors = spread.factors();
    if (feed.producer().vector()) {
      makeExact(factors, feed.producer());
    }
    return factors;
  }

  private Tray fetch(RowSample.Run run) {
    Tray tray = Objects.requireNonNullElseGet(trays.poll(), Tray::new);
    Tensor matrix = run.tensor();
    long offset = matrix.offset() + (long) run.first() * matrix.rowBytes();
    tray.read(snapshot, matrix.file(), offset, run.count() * matrix.rowBytes());
    return tray;
  }

  /** Nudges each factor so that the norm's new weight needs no rounding. */
  private void makeExact(float[] factors, Tensor norm) {
    FloatFormat format = FloatFormat.of(norm);
    byte[] weights = snapshot.read(norm.file(), norm.offset(), norm.rowBytes());
    for (int j = 0; j < factors.length; j++) {
      float weight = format.get(weights, j);
      float exact = format.round(weight * factors[j]) / weight;
      factors[j] = exact > 0 && Float.isFinite(exact) ? exact : 1;
    }
  }

  /** One feed's factors. The first thread to ask measures them, and others wait for it. */
  private final class Factors {
    private final Feed feed;
    private float @Nullable [] forProducer;
    private float @Nullable [] forConsumers;

    Factors(Feed feed) {
      this.feed = feed;
    }

    synchronized float[] forProducer() {
      if (forProducer == null) {
        forProducer = measure(feed);
      }
      return forProducer;
    }

    synchronized float[] forConsumers() {
      if (forConsumers == null) {
        float[] inverses = forProducer().clone();
        for (int j = 0; j < inverses.length; j++) {
          inverses[j] = 1 / inverses[j];
        }
        forConsumers = inverses;
      }
      return forConsumers;
    }
  }
}
