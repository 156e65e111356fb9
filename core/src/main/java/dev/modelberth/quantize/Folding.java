package dev.modelberth.quantize;

import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.Feed;
import dev.modelberth.source.internal.Tensor;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
  private static final int READ_BYTES = 4 << 20;

  private final ModelSnapshot snapshot;
  private final IdentityHashMap<Tensor, Feed> consumed = new IdentityHashMap<>();
  private final IdentityHashMap<Tensor, Feed> produced = new IdentityHashMap<>();
  private final Map<String, Factors> recent = new LinkedHashMap<>();
  private final Queue<Tray> trays = new ConcurrentLinkedQueue<>();
  private final int remembered;

  Folding(ModelSnapshot snapshot, List<Feed> feeds) {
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
    Tray idle = trays.poll();
    Tray tray = idle == null ? new Tray() : idle;
    List<Tensor> matrices = feed.consumers().stream().filter(Tensor::isProjection).toList();
    float[] row = new float[matrices.get(0).columns()];
    ColumnSpread spread = new ColumnSpread(row.length);
    for (RowSample.Run run : RowSample.of(matrices)) {
      Tensor matrix = run.tensor();
      int step = Math.max(1, READ_BYTES / matrix.rowBytes());
      for (int done = 0; done < run.count(); done += step) {
        int count = Math.min(step, run.count() - done);
        long offset = matrix.offset() + (long) (run.first() + done) * matrix.rowBytes();
        tray.read(snapshot, matrix.file(), offset, count * matrix.rowBytes());
        for (int i = 0; i < count; i++) {
          FloatFormat.of(matrix).get(tray.source, i * row.length, row);
          spread.add(row);
        }
      }
    }
    trays.add(tray);
    float[] factors = spread.factors();
    if (feed.producer().vector()) {
      makeExact(factors, feed.producer());
    }
    return factors;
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
