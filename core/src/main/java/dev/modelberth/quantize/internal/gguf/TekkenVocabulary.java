package dev.modelberth.quantize.internal.gguf;

import static dev.modelberth.quantize.internal.gguf.GgufTokenizer.PREFIX;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.internal.files.JsonFiles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Mistral's tekken.json, which lists byte strings by rank and leaves the merges implied. */
final class TekkenVocabulary implements GgufTokenizer.Kind {
  static final String NAME = "tekken.json";

  /** What files before version 7 don't list. */
  private static final List<String> FIRST_SPECIALS =
      List.of(
          "<unk>",
          "<s>",
          "</s>",
          "[INST]",
          "[/INST]",
          "[AVAILABLE_TOOLS]",
          "[/AVAILABLE_TOOLS]",
          "[TOOL_RESULTS]",
          "[/TOOL_RESULTS]",
          "[TOOL_CALLS]",
          "[IMG]",
          "<pad>",
          "[IMG_BREAK]",
          "[IMG_END]",
          "[PREFIX]",
          "[MIDDLE]",
          "[SUFFIX]",
          "[SYSTEM_PROMPT]",
          "[/SYSTEM_PROMPT]",
          "[TOOL_CONTENT]");

  private static final char[] BYTE_SYMBOLS = byteSymbols();

  private record Merge(int left, int right) {}

  private final TokenizerFiles files;
  private final ObjectNode settings = JsonNodeFactory.instance.objectNode();
  private final List<String> byRank = new ArrayList<>();

  TekkenVocabulary(TokenizerFiles files) {
    this.files = files;
    try (JsonParser json = JsonFiles.parser(files.snapshot(), NAME)) {
      json.nextToken();
      for (String key; (key = json.nextFieldName()) != null; ) {
        if (json.nextToken() == JsonToken.START_ARRAY && key.equals("vocab")) {
          readTokens(json);
        } else {
          settings.set(key, json.readValueAsTree());
        }
      }
    } catch (IOException e) {
      throw JsonFiles.malformed(files.snapshot(), NAME, e);
    }
  }

  private void readTokens(JsonParser json) throws IOException {
    while (json.nextToken() == JsonToken.START_OBJECT) {
      for (String key; (key = json.nextFieldName()) != null; ) {
        json.nextToken();
        if (key.equals("token_bytes")) {
          byRank.add(symbols(json.getBinaryValue()));
        }
        json.skipChildren();
      }
    }
  }

  @Override
  public void describe(Vocabulary vocabulary, GgufMetadata keys) {
    int specials = settings.path("config").path("default_num_special_tokens").asInt(-1);
    int size = settings.path("config").path("default_vocab_size").asInt(-1);
    if (specials < 0 || specials > vocabulary.rows() || size <= specials || byRank.isEmpty()) {
      throw files.invalid(NAME, "lacks its vocab, or has sizes in its config that don't fit");
    }
    if (!settings.at("/config/pattern").asText().equals(ByteLevelVocabulary.TEKKEN_PATTERN)) {
      throw files.invalid(NAME, "has another pattern than the one that llama.cpp knows as tekken");
    }
    for (int id = 0; id < specials; id++) {
      boolean usual = id < FIRST_SPECIALS.size() && !settings.hasNonNull("special_tokens");
      vocabulary.put(
          id, usual ? FIRST_SPECIALS.get(id) : "<SPECIAL_" + id + ">", Vocabulary.CONTROL);
    }
    for (JsonNode special : settings.path("special_tokens")) {
      String text = special.path("token_str").asText();
      vocabulary.put(special.path("rank").asInt(-1), text, Vocabulary.CONTROL);
    }
    List<String> tokens = byRank.subList(0, Math.min(byRank.size(), size - specials));
    for (int rank = 0; rank < tokens.size(); rank++) {
      vocabulary.put(specials + rank, tokens.get(rank), Vocabulary.NORMAL);
    }
    keys.putString(PREFIX + "model", "gpt2");
    keys.putString(PREFIX + "pre", "tekken");
    keys.putStrings(PREFIX + "merges", merges(tokens));
  }

  /** Every split of a token into two tokens: by the token's rank, then by the halves' ranks. */
  private static List<String> merges(List<String> tokens) {
    Map<String, Integer> ranks = new HashMap<>();
    for (int rank = 0; rank < tokens.size(); rank++) {
      ranks.put(tokens.get(rank), rank);
    }
    List<String> merges = new ArrayList<>();
    for (String token : tokens) {
      List<Merge> splits = new ArrayList<>();
      for (int cut = 1; cut < token.length(); cut++) {
        Integer left = ranks.get(token.substring(0, cut));
        Integer right = left == null ? null : ranks.get(token.substring(cut));
        if (left != null && right != null) {
          splits.add(new Merge(left, right));
        }
      }
      splits.sort(Comparator.comparingInt(Merge::left).thenComparingInt(Merge::right));
      splits.forEach(it -> merges.add(tokens.get(it.left()) + ' ' + tokens.get(it.right())));
    }
    return merges;
  }

  private static String symbols(byte[] bytes) {
    char[] symbols = new char[bytes.length];
    for (int i = 0; i < bytes.length; i++) {
      symbols[i] = BYTE_SYMBOLS[bytes[i] & 0xff];
    }
    return new String(symbols);
  }

  /** GPT-2's alphabet: a printable byte stands for itself, and the others follow from U+0100. */
  private static char[] byteSymbols() {
    char[] symbols = new char[256];
    char next = 256;
    for (char b = 0; b < 256; b++) {
      boolean printable = (b > ' ' && b < 0x7f) || (b > 0xa0 && b != 0xad);
      symbols[b] = printable ? b : next++;
    }
    return symbols;
  }

  @Override
  public boolean addsBos() {
    return true;
  }

  @Override
  public String usualToken(String role) {
    return SentencePieceVocabulary.USUAL_TOKENS.getOrDefault(role, "");
  }
}
