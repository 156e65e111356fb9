package dev.modelberth.quantize.internal.layout;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;

/** Cuts a run of tensors into files. */
public final class Shards {
  private Shards() {}

  /** Keeps the order. A tensor that is larger than a shard gets one of its own. */
  public static <T> List<List<T>> split(List<T> tensors, ToLongFunction<T> bytes, long shardSize) {
    List<List<T>> shards = new ArrayList<>();
    long room = 0;
    for (T tensor : tensors) {
      long size = bytes.applyAsLong(tensor);
      if (size > room) {
        shards.add(new ArrayList<>());
        room = shardSize;
      }
      shards.get(shards.size() - 1).add(tensor);
      room -= size;
    }
    return shards;
  }
}
