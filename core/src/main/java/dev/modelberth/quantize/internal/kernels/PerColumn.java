package dev.modelberth.quantize.internal.kernels;

import org.jspecify.annotations.Nullable;

/** One value for each column of a matrix, laid out as a {@link Tile} lays out the weights. */
final class PerColumn {
  private final int capacity;
  private float[][] tiled = {};
  private float @Nullable [] held;

  PerColumn(int capacity) {
    this.capacity = capacity;
  }

  /** The values, repeated for each row of the tile. They must never change. */
  float[][] tiled(float[] values) {
    if (values == held) {
      return tiled;
    }
    if (held == null) {
      tiled = new float[Tile.BLOCK][capacity];
    }
    int blocks = values.length / Tile.BLOCK;
    for (int j = 0; j < Tile.BLOCK; j++) {
      for (int block = 0; block < blocks; block++) {
        tiled[j][block] = values[block * Tile.BLOCK + j];
      }
      for (int lane = blocks; lane < capacity; lane += blocks) {
        System.arraycopy(tiled[j], 0, tiled[j], lane, blocks);
      }
    }
    held = values;
    return tiled;
  }
}
