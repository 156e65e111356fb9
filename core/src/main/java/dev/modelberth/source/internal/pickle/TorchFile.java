package dev.modelberth.source.internal.pickle;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelFile;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.files.JsonFiles;
import dev.modelberth.source.internal.files.WorkerPool;
import dev.modelberth.source.internal.weights.FileRange;
import dev.modelberth.source.internal.weights.StoredTensor;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;

/** Lists the tensors of a file that torch.save wrote, as a ZIP file or in the format before 1.6. */
public final class TorchFile {
  private static final byte[] ZIP = {'P', 'K', 3, 4};
  private static final byte[] OLD_MAGIC = HexFormat.of().parseHex("80028a0a6cfc9c46f9206aa85019");
  private static final String PICKLE = "/data.pkl";
  private static final int MAX_OLD_PICKLE_BYTES = 8 << 20;

  /** Each batch of rows takes all the bytes of a matrix that is stored by columns. */
  private static final int MAX_COLUMN_MAJOR_BYTES = 4 << 20;

  private static final int PARALLEL_HEADERS = 8;

  private final ModelSnapshot snapshot;
  private final ModelFile file;
  private final Map<String, Unpickler.Storage> storages = new LinkedHashMap<>();
  private final Map<String, FileRange> ranges = new HashMap<>();

  private TorchFile(ModelSnapshot snapshot, String name) {
    this.snapshot = snapshot;
    this.file = snapshot.file(name);
  }

  /**
   * The tensors, each within its storage and the file. They may share bytes.
   *
   * @throws InvalidModelException if the file is cut or corrupt, or holds more than a state dict
   */
  public static List<StoredTensor> read(ModelSnapshot snapshot, String name) {
    TorchFile file = new TorchFile(snapshot, name);
    try {
      return file.tensors();
    } catch (Unpickler.Malformed e) {
      throw file.unreadable(e);
    } catch (IndexOutOfBoundsException | BufferUnderflowException e) {
      throw file.unreadable(ZipDirectory.damaged());
    } catch (ArithmeticException e) {
      throw file.unreadable(new Unpickler.Malformed("a tensor is impossibly large"));
    }
  }

  private InvalidModelException unreadable(Unpickler.Malformed reason) {
    return new InvalidModelException(
        "%s in %s can't be read: %s. Copy it again, or save the model as safetensors."
            .formatted(file.name(), snapshot.repository(), reason.getMessage()));
  }

  private List<StoredTensor> tensors() {
    byte[] start = snapshot.read(file.name(), 0, (int) Math.min(file.size(), 32));
    JsonFiles.refuseLfsPointer(snapshot, file.name(), start);
    boolean zip = Arrays.equals(Arrays.copyOf(start, ZIP.length), ZIP);
    if (!zip && !Arrays.equals(Arrays.copyOf(start, OLD_MAGIC.length), OLD_MAGIC)) {
      throw new Unpickler.Malformed("it doesn't begin as torch.save's files do");
    }
    List<StoredTensor> tensors = new ArrayList<>();
    Unpickler.as(Unpickler.Dict.class, zip ? readZip() : readOldFormat())
        .entries
        .forEach((name, value) -> tensors.add(tensor(name, value)));
    return tensors;
  }

  private Object readZip() {
    ZipDirectory zip = new ZipDirectory(snapshot, file);
    Map<String, ZipDirectory.Entry> entries = zip.entries();
    String folder =
        entries.keySet().stream()
            .filter(name -> name.endsWith(PICKLE))
            .min(Comparator.comparingInt(String::length))
            .map(name -> name.substring(0, name.length() - PICKLE.length()))
            .orElse("");
    if (entries.containsKey(folder + "/byteorder")) {
      requireLittleEndian(
          UTF_8
              .decode(content(zip, entry(entries, folder + "/byteorder")))
              .toString()
              .equals("little"));
    }
    Object state = Unpickler.load(content(zip, entry(entries, folder + PICKLE)), storages);
    List<String> keys = List.copyOf(storages.keySet());
    List<FileRange> found =
        WorkerPool.map(
            keys, PARALLEL_HEADERS, key -> zip.data(entry(entries, folder + "/data/" + key)));
    for (int i = 0; i < keys.size(); i++) {
      ranges.put(keys.get(i), found.get(i));
    }
    return state;
  }

  private static ZipDirectory.Entry entry(Map<String, ZipDirectory.Entry> entries, String name) {
    ZipDirectory.Entry entry = entries.get(name);
    if (entry == null) {
      throw new Unpickler.Malformed("its ZIP directory lacks " + name);
    }
    return entry;
  }

  private static ByteBuffer content(ZipDirectory zip, ZipDirectory.Entry entry) {
    FileRange range = zip.data(entry);
    ByteBuffer bytes = zip.read(range.offset(), range.length());
    CRC32 crc = new CRC32();
    crc.update(bytes.duplicate());
    // torch.save can be told to leave the checksums at 0.
    if (entry.crc() != 0 && entry.crc() != (int) crc.getValue()) {
      throw new Unpickler.Malformed("its pickle doesn't match its checksum");
    }
    return bytes;
  }

  /** Five pickles, and then each storage after its element count. */
  private Object readOldFormat() {
    ByteBuffer in =
        ByteBuffer.wrap(
            snapshot.read(file.name(), 0, (int) Math.min(file.size(), MAX_OLD_PICKLE_BYTES)));
    Unpickler.load(in, storages); // The magic number.
    Unpickler.load(in, storages); // The format's version.
    Unpickler.Dict system = Unpickler.as(Unpickler.Dict.class, Unpickler.load(in, storages));
    requireLittleEndian(Boolean.TRUE.equals(system.entries.get("little_endian")));
    Object state = Unpickler.load(in, storages);
    List<Object> keys = Unpickler.as(Unpickler.Sequence.class, Unpickler.load(in, storages)).items;
    long end = in.position();
    for (Object key : keys) {
      Unpickler.Storage storage =
          Unpickler.as(Unpickler.Storage.class, storages.get(Unpickler.as(String.class, key)));
      long length = Math.multiplyExact(storage.elements(), storage.dtype().bytes());
      ranges.put(storage.key(), new FileRange(file.name(), end + Long.BYTES, length));
      end = Math.addExact(end + Long.BYTES, length);
    }
    if (end != file.size()) {
      throw new Unpickler.Malformed(
          "it is truncated or corrupt, with %d bytes where it describes %d"
              .formatted(file.size(), end));
    }
    return state;
  }

  private static void requireLittleEndian(boolean little) {
    if (!little) {
      throw new Unpickler.Malformed("its numbers are not little-endian");
    }
  }

  private StoredTensor tensor(String name, Object value) {
    if (!(value instanceof Unpickler.View view)) {
      throw new Unpickler.Malformed(
          name + " is not a tensor, so the file is more than a state dict");
    }
    FileRange storage = Unpickler.as(FileRange.class, ranges.get(view.storage().key()));
    long size = view.dtype().bytes();
    long length = view.shape().stream().reduce(size, Math::multiplyExact);
    long offset = Math.multiplyExact(view.offset(), size);
    if (Math.addExact(offset, length) > storage.length()
        || view.shape().size() != view.strides().size()) {
      throw new Unpickler.Malformed(name + " doesn't lie within its storage");
    }
    boolean columnMajor = !isRowMajor(view);
    if (columnMajor
        && !(view.shape().size() == 2
            && view.strides().equals(List.of(1L, view.shape().get(0)))
            && length <= MAX_COLUMN_MAJOR_BYTES)) {
      throw new Unpickler.Malformed(
          "%s is not contiguous: its shape is %s and its strides are %s"
              .formatted(name, view.shape(), view.strides()));
    }
    return new StoredTensor(
        name,
        view.dtype(),
        view.shape(),
        file.name(),
        storage.offset() + offset,
        length,
        columnMajor);
  }

  private static boolean isRowMajor(Unpickler.View view) {
    long expected = 1;
    for (int i = view.shape().size() - 1; i >= 0; i--) {
      if (view.shape().get(i) > 1 && view.strides().get(i) != expected) {
        return false;
      }
      expected *= view.shape().get(i);
    }
    return true;
  }
}
