package dev.modelberth.format;

import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the ids of words, in bounded memory. A hit allocates nothing and writes nothing, so
 * threads don't contend. Entries are immutable, so a race can only lose one.
 */
final class WordCache {
  private static final int LONGEST_WORD = 32;

  /** Text without spaces, such as Chinese, comes as whole lines. They get a small table. */
  private static final int LONGEST_LINE = 1024;

  private final @Nullable Entry[] words;
  private final @Nullable Entry[] lines = new Entry[1024];
  private final Function<String, int[]> encoder;

  /** The capacity is a power of two. */
  WordCache(int capacity, Function<String, int[]> encoder) {
    this.words = new Entry[capacity];
    this.encoder = encoder;
  }

  /** The ids of a range of the text. The caller must not change them. */
  int[] ids(char[] text, int start, int end) {
    int length = end - start;
    if (length > LONGEST_LINE) {
      return encoder.apply(new String(text, start, length));
    }
    int hash = 0;
    for (int i = start; i < end; i++) {
      hash = 31 * hash + text[i];
    }
    @Nullable Entry[] table = length > LONGEST_WORD ? lines : words;
    // A word may lie in any of four slots, so that common words seldom push each other out.
    int home = ((hash * 0x9E3779B9) >>> 12) & (table.length - 1);
    int free = -1;
    for (int way = 0; way < 4 && free < 0; way++) {
      Entry entry = table[home ^ way];
      if (entry == null) {
        free = way;
      } else if (entry.hash == hash
          && Arrays.equals(entry.text, 0, entry.text.length, text, start, end)) {
        return entry.ids;
      }
    }
    int[] ids = encoder.apply(new String(text, start, length));
    int way = free < 0 ? ThreadLocalRandom.current().nextInt(4) : free;
    table[home ^ way] = new Entry(hash, Arrays.copyOfRange(text, start, end), ids);
    return ids;
  }

  private static final class Entry {
    final int hash;
    final char[] text;
    final int[] ids;

    Entry(int hash, char[] text, int[] ids) {
      this.hash = hash;
      this.text = text;
      this.ids = ids;
    }
  }
}
