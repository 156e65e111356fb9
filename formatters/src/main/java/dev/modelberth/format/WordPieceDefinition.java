package dev.modelberth.format;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Locale;

/** Writes the {@code tokenizer.json} of a BERT model that has only {@code vocab.txt}. */
final class WordPieceDefinition {
  private WordPieceDefinition() {}

  /** Also fills in BERT's special tokens where {@code config} names none. */
  static ObjectNode of(String vocabulary, ObjectNode config) {
    ObjectNode vocab = config.objectNode();
    List<String> pieces = vocabulary.lines().toList();
    for (int id = 0; id < pieces.size(); id++) {
      vocab.put(pieces.get(id), id);
    }
    for (String role : List.of("unk", "sep", "pad", "cls", "mask")) {
      if (!config.hasNonNull(role + "_token")) {
        config.put(role + "_token", "[" + role.toUpperCase(Locale.ROOT) + "]");
      }
    }

    ObjectNode definition = config.objectNode().put("version", "1.0");
    definition
        .putObject("normalizer")
        .put("type", "BertNormalizer")
        .put("clean_text", true)
        .put("handle_chinese_chars", config.path("tokenize_chinese_chars").asBoolean(true))
        .put("lowercase", config.path("do_lower_case").asBoolean(true))
        .set("strip_accents", config.get("strip_accents"));
    definition.putObject("pre_tokenizer").put("type", "BertPreTokenizer");
    definition
        .putObject("model")
        .put("type", "WordPiece")
        .put("unk_token", required("unk_token", config, vocab))
        .put("continuing_subword_prefix", "##")
        .put("max_input_chars_per_word", 100)
        .set("vocab", vocab);
    ObjectNode frame = definition.putObject("post_processor").put("type", "BertProcessing");
    for (String role : List.of("cls", "sep")) {
      String token = required(role + "_token", config, vocab);
      ArrayNode tokenAndId = frame.putArray(role);
      tokenAndId.add(token).add(vocab.get(token));
    }
    definition
        .putObject("decoder")
        .put("type", "WordPiece")
        .put("prefix", "##")
        .put("cleanup", true);
    return definition;
  }

  private static String required(String role, ObjectNode config, ObjectNode vocab) {
    String token = TokenizerFiles.content(config.path(role));
    if (!vocab.has(token)) {
      throw new InvalidTokenizerException(
          "vocab.txt is not a WordPiece vocabulary: it has no " + token + ".");
    }
    return token;
  }
}
