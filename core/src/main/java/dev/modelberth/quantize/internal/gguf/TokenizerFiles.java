package dev.modelberth.quantize.internal.gguf;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.files.JsonFiles;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the several files of a tokenizer say, and the notes that reading them gives rise to. */
final class TokenizerFiles {
  private record Added(String text, boolean special) {}

  private final ModelSnapshot snapshot;
  private final TokenizerJson json;
  private final JsonNode config;
  private final JsonNode specialTokens;
  private final List<String> notes = new ArrayList<>();

  TokenizerFiles(ModelSnapshot snapshot) {
    this.snapshot = snapshot;
    this.json = TokenizerJson.read(snapshot);
    this.config = JsonFiles.objectOrEmpty(snapshot, "tokenizer_config.json");
    this.specialTokens = JsonFiles.objectOrEmpty(snapshot, "special_tokens_map.json");
  }

  ModelSnapshot snapshot() {
    return snapshot;
  }

  TokenizerJson json() {
    return json;
  }

  /** tokenizer_config.json. */
  JsonNode config() {
    return config;
  }

  /** The text of the token with a role such as "bos". */
  Optional<String> named(String role) {
    return Stream.of(config, specialTokens)
        .map(file -> file.path(role + "_token"))
        .map(token -> token.isObject() ? token.path("content") : token)
        .filter(JsonNode::isTextual)
        .map(JsonNode::asText)
        .findFirst();
  }

  /** Lays the added tokens over the vocabulary. */
  void addTokensTo(Vocabulary vocabulary) {
    Set<String> named =
        Stream.of("bos", "eos", "pad", "unk")
            .flatMap(role -> named(role).stream())
            .collect(Collectors.toSet());
    addedTokens()
        .forEach(
            (id, added) -> {
              String text = added.text();
              boolean known = vocabulary.id(text).orElse(-1) == id;
              if (known && vocabulary.types()[id] == Vocabulary.UNKNOWN) {
                return;
              }
              boolean control =
                  added.special()
                      || named.contains(text)
                      || (text.startsWith("<|") && text.endsWith("|>"));
              vocabulary.put(id, text, control ? Vocabulary.CONTROL : Vocabulary.USER_DEFINED);
              if (!known) {
                vocabulary.score(id, -1000);
              }
            });
  }

  private SortedMap<Integer, Added> addedTokens() {
    SortedMap<Integer, Added> added = new TreeMap<>();
    for (Map.Entry<String, JsonNode> token :
        JsonFiles.objectOrEmpty(snapshot, "added_tokens.json").properties()) {
      added.put(token.getValue().asInt(-1), new Added(token.getKey(), false));
    }
    for (Map.Entry<String, JsonNode> token : config.path("added_tokens_decoder").properties()) {
      if (token.getKey().matches("\\d{1,9}")) {
        added.put(Integer.parseInt(token.getKey()), added(token.getValue()));
      }
    }
    for (JsonNode token : json.setting("added_tokens")) {
      added.put(token.path("id").asInt(-1), added(token));
    }
    added.values().removeIf(token -> token.text().isEmpty());
    return added;
  }

  private static Added added(JsonNode token) {
    return new Added(token.path("content").asText(), token.path("special").asBoolean());
  }

  void note(String sentence) {
    notes.add(sentence);
  }

  List<String> notes() {
    return List.copyOf(notes);
  }

  /** A refusal that completes the sentence "the file in the repository ...". */
  InvalidModelException invalid(String file, String fault) {
    return new InvalidModelException(file + " in " + snapshot.repository() + " " + fault + ".");
  }
}
