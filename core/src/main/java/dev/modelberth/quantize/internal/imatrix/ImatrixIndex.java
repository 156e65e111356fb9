package dev.modelberth.quantize.internal.imatrix;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds the entries of an imatrix file, in its GGUF form or the older one, and checks each value.
 */
final class ImatrixIndex {
  private static final int GGUF_MAGIC = 0x46554747;
  private static final int MOST_NAME_BYTES = 1024;
  private static final int MOST_ENTRIES = 100_000;
  private static final int MOST_MATRICES = 1 << 16;
  private static final String SUMS = ".in_sum2";
  private static final String COUNTS = ".counts";

  private static final int STRING = 8;
  private static final int ARRAY = 9;
  private static final int[] VALUE_BYTES = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

  /**
   * Where a weight's sums of squared inputs are.
   *
   * @param values its columns, times its experts
   * @param counts what each expert's sums are divided by, or one number for all
   * @param countsTokens false in the older form, which counts batches
   */
  record Entry(long offset, long values, List<Float> counts, boolean countsTokens) {}

  private record Place(long offset, long values) {}

  private final FileChannel file;
  private final ByteBuffer window = ByteBuffer.allocate(1 << 16).order(LITTLE_ENDIAN).limit(0);
  private final Map<String, Entry> entries = new LinkedHashMap<>();
  private long position;

  private ImatrixIndex(FileChannel file) {
    this.file = file;
  }

  /**
   * By the weight's name in GGUF.
   *
   * @throws IOException saying what is wrong with the file
   */
  static Map<String, Entry> of(FileChannel file) throws IOException {
    ImatrixIndex index = new ImatrixIndex(file);
    int first = index.next(4).getInt();
    if (first == GGUF_MAGIC) {
      index.readGguf();
    } else {
      index.readLegacy(first);
    }
    require(!index.entries.isEmpty(), "it has no entries");
    return index.entries;
  }

  private void readLegacy(int count) throws IOException {
    require(count > 0 && count <= MOST_ENTRIES, "it starts as neither form of one does");
    for (int i = 0; i < count; i++) {
      String name = text(next(4).getInt());
      int calls = next(4).getInt();
      Place sums = new Place(position + Integer.BYTES, next(4).getInt());
      add(name, sums, List.of((float) Math.max(1, calls)), false);
    }
  }

  private void readGguf() throws IOException {
    int version = next(4).getInt();
    require(version == 2 || version == 3, "it has GGUF version " + version);
    long tensors = next(8).getLong();
    int alignment = readKeys(next(8).getLong());
    require(tensors >= 0 && tensors <= 2 * MOST_ENTRIES, "it claims " + tensors + " tensors");
    Map<String, Place> places = new LinkedHashMap<>();
    for (int i = 0; i < tensors; i++) {
      String name = text(next(8).getLong());
      require(places.put(name, readPlace(name)) == null, "it has " + name + " twice");
    }
    long start = position + Math.floorMod(-position, alignment);
    for (Map.Entry<String, Place> tensor : places.entrySet()) {
      if (tensor.getKey().endsWith(SUMS)) {
        String name = tensor.getKey().substring(0, tensor.getKey().length() - SUMS.length());
        Place sums = tensor.getValue();
        Place counted = places.get(name + COUNTS);
        if (counted == null || counted.values > MOST_MATRICES) {
          throw new IOException(name + " has no usable counts");
        }
        seek(start + counted.offset);
        List<Float> counts = new ArrayList<>();
        while (counts.size() < counted.values) {
          counts.add(value(name));
        }
        add(name, new Place(start + sums.offset, sums.values), List.copyOf(counts), true);
      }
    }
  }

  /** Returns the alignment. */
  private int readKeys(long count) throws IOException {
    int alignment = 32;
    String kind = "model";
    for (long i = 0; i < count; i++) {
      String key = text(next(8).getLong());
      int type = next(4).getInt();
      if (key.equals("general.type") && type == STRING) {
        kind = text(next(8).getLong());
      } else if (key.equals("general.alignment")) {
        alignment = next(4).getInt();
      } else if (type == ARRAY) {
        int elements = next(4).getInt();
        for (long left = next(8).getLong(); left > 0; left--) {
          skip(elements);
        }
      } else {
        skip(type);
      }
    }
    require(kind.equals("imatrix"), "it is a GGUF " + kind);
    require(alignment > 0, "its alignment is " + alignment);
    return alignment;
  }

  private void skip(int type) throws IOException {
    require(type >= 0 && type < VALUE_BYTES.length && type != ARRAY, "a key has type " + type);
    long bytes = type == STRING ? next(8).getLong() : VALUE_BYTES[type];
    require(bytes >= 0, "a key has a negative length");
    seek(position + bytes);
  }

  private Place readPlace(String name) throws IOException {
    long values = 1;
    for (int rank = next(4).getInt(); rank > 0; rank--) {
      long size = next(8).getLong();
      require(size > 0 && size <= Integer.MAX_VALUE / values, name + " has an impossible shape");
      values *= size;
    }
    require(next(4).getInt() == 0, name + " is not F32");
    return new Place(next(8).getLong(), values);
  }

  /** Leaves the position after the sums. */
  private void add(String name, Place sums, List<Float> counts, boolean countsTokens)
      throws IOException {
    require(sums.values > 0, name + " is empty");
    seek(sums.offset);
    for (long i = 0; i < sums.values; i++) {
      value(name);
    }
    Entry entry = new Entry(sums.offset, sums.values, counts, countsTokens);
    require(entries.put(name, entry) == null, "it has " + name + " twice");
  }

  private float value(String name) throws IOException {
    float value = next(4).getFloat();
    if (!(value >= 0 && value <= Float.MAX_VALUE)) {
      throw new IOException(name + " holds " + value);
    }
    return value;
  }

  private String text(long length) throws IOException {
    require(length >= 0 && length <= MOST_NAME_BYTES, "a name has " + length + " bytes");
    byte[] utf8 = new byte[(int) length];
    next(utf8.length).get(utf8);
    return new String(utf8, UTF_8).replaceAll("\\p{Cntrl}", "?");
  }

  private void seek(long target) throws IOException {
    require(target >= 0, "an offset is negative");
    long ahead = target - position;
    boolean inWindow = ahead >= 0 && ahead <= window.remaining();
    window.position(inWindow ? window.position() + (int) ahead : window.limit());
    position = target;
  }

  /** The window, from which the caller takes exactly that many bytes. */
  private ByteBuffer next(int bytes) throws IOException {
    if (window.remaining() < bytes) {
      window.clear();
      while (window.position() < bytes) {
        require(file.read(window, position + window.position()) >= 0, "it is cut short");
      }
      window.flip();
    }
    position += bytes;
    return window;
  }

  private static void require(boolean holds, String fault) throws IOException {
    if (!holds) {
      throw new IOException(fault);
    }
  }
}
