package dev.modelberth.quantize.internal.kernels;

import dev.modelberth.source.internal.weights.LittleEndian;
import dev.modelberth.source.internal.weights.Minifloats;

/** A kernel for a GGUF block format, which works through its rows one {@link Tile} at a time. */
abstract class TiledKernel implements Kernel {
  final Tile tile;

  TiledKernel(int columns) {
    tile = new Tile(columns);
  }

  @Override
  public final void encode(Rows rows, byte[] out, byte[] scales) {
    int written = 0;
    for (int block = 0; block < rows.weights() / Tile.BLOCK; block += tile.lanes) {
      tile.load(rows, block);
      tile.rescaleRows(rows, block);
      written += encodeTile(out, written);
    }
  }

  /** Encodes the loaded tile, and returns how many bytes that took. */
  abstract int encodeTile(byte[] out, int start);

  /** Writes a block's scale as F16, and returns the bits. */
  static int putScale(byte[] out, int at, float scale) {
    int bits = Minifloats.toF16(Kernel.requireAtMost(scale, Minifloats.F16_MAX));
    LittleEndian.putShort(out, at, bits);
    return bits;
  }
}
