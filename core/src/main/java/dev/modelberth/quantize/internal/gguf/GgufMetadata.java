package dev.modelberth.quantize.internal.gguf;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;

/** The keys and values of a GGUF file, encoded as they are added. llama.cpp checks each type. */
final class GgufMetadata {
  private static final int U16 = 2;
  private static final int U32 = 4;
  private static final int I32 = 5;
  private static final int F32 = 6;
  private static final int BOOL = 7;
  private static final int STRING = 8;
  private static final int ARRAY = 9;

  private ByteBuffer encoded = ByteBuffer.allocate(1 << 16).order(ByteOrder.LITTLE_ENDIAN);
  private int count;

  void putU16(String key, int value) {
    start(key, U16);
    room(2).putShort((short) value);
  }

  void putI32(String key, int value) {
    start(key, I32);
    room(4).putInt(value);
  }

  void putU32(String key, int value) {
    start(key, U32);
    room(4).putInt(value);
  }

  void putF32(String key, double value) {
    start(key, F32);
    room(4).putFloat((float) value);
  }

  void putBool(String key, boolean value) {
    start(key, BOOL);
    room(1).put((byte) (value ? 1 : 0));
  }

  void putString(String key, String value) {
    start(key, STRING);
    string(value);
  }

  void putStrings(String key, List<String> values) {
    startArray(key, STRING, values.size());
    values.forEach(this::string);
  }

  void putI32s(String key, int[] values) {
    startArray(key, I32, values.length);
    for (int value : values) {
      room(4).putInt(value);
    }
  }

  void putF32s(String key, float[] values) {
    startArray(key, F32, values.length);
    for (float value : values) {
      room(4).putFloat(value);
    }
  }

  /** The number of keys. */
  int count() {
    return count;
  }

  /** The keys and values as they lie in the file. */
  byte[] bytes() {
    return Arrays.copyOf(encoded.array(), encoded.position());
  }

  private void start(String key, int type) {
    count++;
    string(key);
    room(4).putInt(type);
  }

  private void startArray(String key, int elementType, int length) {
    start(key, ARRAY);
    room(12).putInt(elementType).putLong(length);
  }

  private void string(String value) {
    byte[] utf8 = value.getBytes(UTF_8);
    room(8 + utf8.length).putLong(utf8.length).put(utf8);
  }

  private ByteBuffer room(int bytes) {
    if (encoded.remaining() < bytes) {
      ByteBuffer larger = ByteBuffer.allocate(2 * encoded.capacity() + bytes);
      encoded = larger.order(ByteOrder.LITTLE_ENDIAN).put(encoded.flip());
    }
    return encoded;
  }
}
