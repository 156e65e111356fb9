package dev.modelberth.source.internal.weights;

import static java.util.Objects.requireNonNullElse;

import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.files.WorkerPool;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;

/**
 * Keeps the small tensors that rows are edited with, such as scales and low-rank factors, while
 * they are in use. Thread-safe: the first thread to ask reads a tensor, and others wait for it.
 */
public final class TensorCache {
  private static final long MOST_VALUES = 4 << 20;

  /** A layer's experts use four tensors by turns, however large those are. */
  private static final int FEWEST_TENSORS = 4;

  private static final int VALUES_PER_READ = 1 << 20;

  private record Key(StoredTensor tensor, boolean transposed) {}

  private final ModelSnapshot snapshot;
  private final Map<Key, FutureTask<float[][]>> recent = new LinkedHashMap<>(16, 0.75f, true);
  private final Queue<byte[]> buffers = new ConcurrentLinkedQueue<>();
  private long values;

  public TensorCache(ModelSnapshot snapshot) {
    this.snapshot = snapshot;
  }

  /**
   * The tensor's rows, or its columns. They are shared, so nobody may change them.
   *
   * @throws InvalidModelException if a value is NaN or infinite
   */
  public float[][] get(StoredTensor tensor, boolean transposed) {
    FutureTask<float[][]> task = task(new Key(tensor, transposed));
    task.run();
    try {
      return WorkerPool.await(task);
    } catch (RuntimeException e) {
      clear(); // The plan may be run again.
      throw e;
    }
  }

  private synchronized void clear() {
    recent.clear();
    values = 0;
  }

  private synchronized FutureTask<float[][]> task(Key key) {
    FutureTask<float[][]> task = recent.get(key);
    if (task == null) {
      task = new FutureTask<>(() -> read(key.tensor, key.transposed));
      recent.put(key, task);
      values += key.tensor.elements();
      while (values > MOST_VALUES && recent.size() > FEWEST_TENSORS) {
        Key oldest = recent.keySet().iterator().next();
        recent.remove(oldest);
        values -= oldest.tensor.elements();
      }
    }
    return task;
  }

  private float[][] read(StoredTensor tensor, boolean transposed) {
    int rows = tensor.rows();
    float[][] all = transposed ? new float[tensor.columns()][rows] : new float[rows][];
    int step = Math.max(1, VALUES_PER_READ / tensor.columns());
    for (int first = 0; first < rows; first += step) {
      float[][] some = read(tensor.values(), first, Math.min(step, rows - first));
      for (int r = 0; r < some.length; r++) {
        requireFinite(tensor, some[r]);
        if (transposed) {
          for (int j = 0; j < all.length; j++) {
            all[j][first + r] = some[r][j];
          }
        } else {
          all[first + r] = some[r];
        }
      }
    }
    return all;
  }

  private float[][] read(TensorRows source, int first, int count) {
    float[][] rows = new float[count][source.columns()];
    byte[] buffer = requireNonNullElse(buffers.poll(), new byte[0]);
    FileRange.Fetched fetched = source.range(first, count).fetch(snapshot, buffer);
    source.decode(fetched, first, count, rows);
    buffers.add(fetched.bytes());
    return rows;
  }

  private static void requireFinite(StoredTensor tensor, float[] row) {
    for (float value : row) {
      if (!Float.isFinite(value)) {
        throw new InvalidModelException(
            "%s in %s holds %s. The training that made it diverged, or the file is corrupt."
                .formatted(tensor.name(), tensor.file(), value));
      }
    }
  }
}
