package dev.modelberth.quantize;

import dev.modelberth.source.ModelReadException;
import dev.modelberth.source.ModelSnapshot;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;

/** The buffers that carry one piece of the source to the store. They grow, and are reused. */
final class Tray {
  byte[] source = {};
  byte[] encoded = {};
  byte[] scales = {};

  /** Reads a range of a file into {@link #source}. */
  void read(ModelSnapshot snapshot, String file, long offset, int length) {
    source = atLeast(source, length);
    try (InputStream in = snapshot.open(file, offset, length)) {
      if (in.readNBytes(source, 0, length) < length) {
        throw new EOFException("it ends before byte " + (offset + length));
      }
    } catch (IOException e) {
      throw new ModelReadException(
          "Could not read %s from %s: %s".formatted(file, snapshot.repository(), e.getMessage()),
          e);
    }
  }

  /** Makes room for source rows, encoded rows and their scales. */
  void reserve(Piece.Extent size) {
    source = atLeast(source, size.source());
    encoded = atLeast(encoded, size.encoded());
    scales = atLeast(scales, size.scales());
  }

  static byte[] atLeast(byte[] buffer, int length) {
    return buffer.length >= length ? buffer : new byte[length];
  }
}
