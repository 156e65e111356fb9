package dev.modelberth.source.internal.pickle;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.modelberth.source.ModelFile;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.weights.FileRange;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;

/** Finds the entries of a ZIP or ZIP64 file by ranged reads, where the JDK needs a local file. */
final class ZipDirectory {
  private static final int END = 0x06054b50;
  private static final int END_BYTES = 22;
  private static final int ZIP64_LOCATOR = 0x07064b50;
  private static final int ZIP64_LOCATOR_BYTES = 20;
  private static final int CENTRAL_HEADER = 0x02014b50;
  private static final int LOCAL_HEADER = 0x04034b50;
  private static final int LOCAL_HEADER_BYTES = 30;
  private static final long SEE_ZIP64 = 0xFFFF_FFFFL;
  private static final int MAX_DIRECTORY_BYTES = 32 << 20;

  record Entry(boolean compressed, int crc, long size, long headerOffset) {}

  private final ModelSnapshot snapshot;
  private final ModelFile file;

  ZipDirectory(ModelSnapshot snapshot, ModelFile file) {
    this.snapshot = snapshot;
    this.file = file;
  }

  Map<String, Entry> entries() {
    ByteBuffer directory = directory();
    Map<String, Entry> entries = new HashMap<>();
    for (int at = 0; at < directory.limit(); ) {
      if (directory.getInt(at) != CENTRAL_HEADER) {
        throw damaged();
      }
      int nameBytes = directory.getChar(at + 28);
      int extraBytes = directory.getChar(at + 30);
      ByteBuffer zip64 = zip64Field(slice(directory, at + 46 + nameBytes, extraBytes));
      long size = widened(directory.getInt(at + 24), zip64);
      long storedSize = widened(directory.getInt(at + 20), zip64);
      long offset = widened(directory.getInt(at + 42), zip64);
      boolean compressed = directory.getChar(at + 10) != 0 || storedSize != size;
      entries.put(
          UTF_8.decode(slice(directory, at + 46, nameBytes)).toString(),
          new Entry(compressed, directory.getInt(at + 16), size, offset));
      at += 46 + nameBytes + extraBytes + directory.getChar(at + 32);
    }
    return entries;
  }

  /** Where an entry's bytes lie. Only its own header knows how far they are padded. */
  FileRange data(Entry entry) {
    if (entry.compressed) {
      throw new Unpickler.Malformed("it was repacked with compression, so it can't be streamed");
    }
    ByteBuffer header = read(entry.headerOffset, LOCAL_HEADER_BYTES);
    long start = entry.headerOffset + LOCAL_HEADER_BYTES + header.getChar(26) + header.getChar(28);
    if (header.getInt(0) != LOCAL_HEADER || entry.size < 0 || entry.size > file.size() - start) {
      throw damaged();
    }
    return new FileRange(file.name(), start, entry.size);
  }

  private ByteBuffer directory() {
    long tailBytes = Math.min(file.size(), ZIP64_LOCATOR_BYTES + END_BYTES + 0xFFFF);
    ByteBuffer tail = read(file.size() - tailBytes, tailBytes);
    int end = tail.limit() - END_BYTES;
    while (end >= 0 && tail.getInt(end) != END) {
      end--;
    }
    if (end < 0) {
      throw new Unpickler.Malformed("it is truncated, as its ZIP directory is missing");
    }
    if (end >= ZIP64_LOCATOR_BYTES && tail.getInt(end - ZIP64_LOCATOR_BYTES) == ZIP64_LOCATOR) {
      ByteBuffer end64 = read(tail.getLong(end - 12), 56);
      return read(end64.getLong(48), end64.getLong(40));
    }
    return read(Integer.toUnsignedLong(tail.getInt(end + 16)), tail.getInt(end + 12));
  }

  private static ByteBuffer zip64Field(ByteBuffer extra) {
    for (int at = 0; at + 4 <= extra.limit(); at += 4 + extra.getChar(at + 2)) {
      if (extra.getChar(at) == 1) {
        return slice(extra, at + 4, extra.getChar(at + 2));
      }
    }
    return ByteBuffer.allocate(0);
  }

  private static long widened(int value, ByteBuffer zip64) {
    long narrow = Integer.toUnsignedLong(value);
    return narrow == SEE_ZIP64 ? zip64.getLong() : narrow;
  }

  private static ByteBuffer slice(ByteBuffer buffer, int at, int length) {
    return buffer.slice(at, length).order(ByteOrder.LITTLE_ENDIAN);
  }

  ByteBuffer read(long offset, long length) {
    if (offset < 0 || length < 0 || length > MAX_DIRECTORY_BYTES || offset > file.size() - length) {
      throw damaged();
    }
    return ByteBuffer.wrap(snapshot.read(file.name(), offset, (int) length))
        .order(ByteOrder.LITTLE_ENDIAN);
  }

  static Unpickler.Malformed damaged() {
    return new Unpickler.Malformed(
        "its ZIP directory is damaged, or it lists more than 32 MiB of names");
  }
}
