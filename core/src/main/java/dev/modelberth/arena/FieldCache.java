package dev.modelberth.arena;

import java.util.Arrays;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What a field means, remembered by its bytes, so that each spelling is decoded once. */
final class FieldCache<T> {
  private final Function<String, T> parse;
  private @Nullable Entry<T>[] table = newTable(4096);
  private int size;

  FieldCache(Function<String, T> parse) {
    this.parse = parse;
  }

  T get(CsvRows row, int field) {
    byte[] bytes = row.bytes();
    int start = row.start(field);
    int end = row.end(field);
    int hash = hash(bytes, start, end);
    for (Entry<T> entry = table[hash & (table.length - 1)]; entry != null; entry = entry.next) {
      if (entry.hash == hash && Arrays.equals(entry.key, 0, entry.key.length, bytes, start, end)) {
        return entry.value;
      }
    }
    T value = parse.apply(row.text(field));
    if (++size > table.length / 2) {
      grow();
    }
    link(new Entry<>(hash, Arrays.copyOfRange(bytes, start, end), value));
    return value;
  }

  private static int hash(byte[] bytes, int start, int end) {
    int hash = 0;
    for (int i = start; i < end; i++) {
      hash = 31 * hash + bytes[i];
    }
    return hash ^ (hash >>> 15);
  }

  private void grow() {
    @Nullable Entry<T>[] old = table;
    table = newTable(2 * old.length);
    for (Entry<T> head : old) {
      Entry<T> entry = head;
      while (entry != null) {
        Entry<T> next = entry.next;
        link(entry);
        entry = next;
      }
    }
  }

  private void link(Entry<T> entry) {
    int slot = entry.hash & (table.length - 1);
    entry.next = table[slot];
    table[slot] = entry;
  }

  @SuppressWarnings("unchecked") // It holds only nulls.
  private static <T> @Nullable Entry<T>[] newTable(int length) {
    return (Entry<T>[]) new Entry<?>[length];
  }

  private static final class Entry<T> {
    final int hash;
    final byte[] key;
    final T value;
    @Nullable Entry<T> next;

    Entry(int hash, byte[] key, T value) {
      this.hash = hash;
      this.key = key;
      this.value = value;
    }
  }
}
