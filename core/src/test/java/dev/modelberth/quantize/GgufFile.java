package dev.modelberth.quantize;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;

/** Reads the tensors of a small GGUF file. */
final class GgufFile {
  private static final int STRING = 8;
  private static final int ARRAY = 9;
  private static final int[] VALUE_BYTES = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

  /** The data includes its padding. */
  record Entry(int type, ByteBuffer data) {}

  private record Place(int type, int offset) {}

  private GgufFile() {}

  static Map<String, Entry> tensors(Path path) throws IOException {
    ByteBuffer file = ByteBuffer.wrap(Files.readAllBytes(path)).order(ByteOrder.LITTLE_ENDIAN);
    long tensorCount = file.position(8).getLong();
    for (long keys = file.getLong(); keys > 0; keys--) {
      string(file);
      skipValue(file, file.getInt());
    }
    Map<String, Place> places = new LinkedHashMap<>();
    TreeMap<Integer, String> byOffset = new TreeMap<>();
    for (int i = 0; i < tensorCount; i++) {
      String name = string(file);
      skip(file, Long.BYTES * file.getInt());
      Place place = new Place(file.getInt(), (int) file.getLong());
      places.put(name, place);
      byOffset.put(place.offset, name);
    }
    int start = (file.position() + 31) / 32 * 32;
    byOffset.put(file.limit() - start, "end");
    Map<String, Entry> tensors = new TreeMap<>();
    places.forEach(
        (name, place) -> {
          int size = byOffset.higherKey(place.offset) - place.offset;
          ByteBuffer data = file.slice(start + place.offset, size).order(file.order());
          tensors.put(name, new Entry(place.type, data));
        });
    return tensors;
  }

  private static void skipValue(ByteBuffer file, int type) {
    if (type == STRING) {
      string(file);
    } else if (type == ARRAY) {
      int elementType = file.getInt();
      for (long left = file.getLong(); left > 0; left--) {
        skipValue(file, elementType);
      }
    } else {
      skip(file, VALUE_BYTES[type]);
    }
  }

  private static void skip(ByteBuffer file, int bytes) {
    file.position(file.position() + bytes);
  }

  private static String string(ByteBuffer file) {
    byte[] utf8 = new byte[(int) file.getLong()];
    file.get(utf8);
    return new String(utf8, UTF_8);
  }
}
