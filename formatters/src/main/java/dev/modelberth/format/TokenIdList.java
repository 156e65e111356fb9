package dev.modelberth.format;

import java.util.Arrays;

/** A growing list of token ids. */
final class TokenIdList {
  private int[] ids;
  private int size;

  TokenIdList(int capacity) {
    ids = new int[capacity];
  }

  void add(int id) {
    reserve(1);
    ids[size++] = id;
  }

  void addAll(int[] more) {
    reserve(more.length);
    for (int id : more) {
      ids[size++] = id;
    }
  }

  private void reserve(int count) {
    if (size + count > ids.length) {
      ids = Arrays.copyOf(ids, 2 * size + count);
    }
  }

  int[] toArray() {
    return Arrays.copyOf(ids, size);
  }

  /** Whether {@code ids} holds all of a non-empty {@code run}, starting at {@code index}. */
  static boolean holdsAt(int[] ids, int index, int[] run) {
    return run.length > 0
        && index >= 0
        && index + run.length <= ids.length
        && Arrays.equals(ids, index, index + run.length, run, 0, run.length);
  }
}
