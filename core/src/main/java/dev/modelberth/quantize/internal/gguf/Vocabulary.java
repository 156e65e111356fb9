package dev.modelberth.quantize.internal.gguf;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/** A token, a type and a score for each row of the embedding. Rows that get none are padding. */
final class Vocabulary {
  // The types of GGUF, which are SentencePiece's too.
  static final int NORMAL = 1;
  static final int UNKNOWN = 2;
  static final int CONTROL = 3;
  static final int USER_DEFINED = 4;
  static final int UNUSED = 5;
  static final int BYTE = 6;

  private final String[] texts;
  private final int[] types;
  private final float[] scores;
  private final Map<String, Integer> ids;
  private int overflow;

  Vocabulary(int rows) {
    texts = new String[rows];
    types = new int[rows];
    scores = new float[rows];
    ids = new HashMap<>(rows / 3 * 4 + 4);
    Arrays.fill(types, UNUSED);
  }

  /** Sets a row. llama.cpp aborts on a token that appears twice, so the later one displaces it. */
  void put(int id, String text, int type) {
    if (id < 0 || id >= texts.length) {
      overflow++;
      return;
    }
    if (texts[id] != null) {
      ids.remove(texts[id]);
    }
    Integer twin = ids.put(text, id);
    if (twin != null) {
      texts[twin] = null;
      types[twin] = UNUSED;
    }
    texts[id] = text;
    types[id] = type;
  }

  /**
   * llama.cpp matches and prints a user-defined token as it is written, so SentencePiece's mark for
   * a space must be one there. Returns whether any token had it.
   */
  boolean spellOutSpaces() {
    boolean any = false;
    for (int id = 0; id < texts.length; id++) {
      if (types[id] == USER_DEFINED && texts[id].contains("▁")) {
        put(id, texts[id].replace('▁', ' '), USER_DEFINED);
        any = true;
      }
    }
    return any;
  }

  void score(int id, float score) {
    if (id >= 0 && id < scores.length) {
      scores[id] = score;
    }
  }

  OptionalInt id(String text) {
    Integer id = ids.get(text);
    return id == null ? OptionalInt.empty() : OptionalInt.of(id);
  }

  boolean isEmpty() {
    return ids.isEmpty();
  }

  int rows() {
    return texts.length;
  }

  /** How many tokens were offered that the embedding has no row for. */
  int overflow() {
    return overflow;
  }

  List<String> texts() {
    List<String> all = new ArrayList<>(texts.length);
    for (int id = 0; id < texts.length; id++) {
      all.add(texts[id] == null ? "[PAD" + id + "]" : texts[id]);
    }
    return all;
  }

  int[] types() {
    return types;
  }

  float[] scores() {
    return scores;
  }
}
