package dev.modelberth.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Renames the control tokens in a tokenizer's definition to names that nobody can guess. Their ids
 * stay, but no text that a user types can reach them: not as an added token, not by BPE merges, and
 * not as a Unigram piece.
 */
final class ControlTokenAliases {
  private static final String STEM = "<" + UUID.randomUUID().toString().replace("-", "") + "n";
  private static final Pattern ANY_ALIAS = Pattern.compile(STEM + "\\d+>");
  private final Map<String, String> aliasByText = new HashMap<>();
  private final Map<String, String> textByAlias = new HashMap<>();

  ControlTokenAliases(ControlTokens controls) {
    for (ControlTokens.Token token : controls.all()) {
      aliasByText.put(token.text(), STEM + token.id() + ">");
      textByAlias.put(STEM + token.id() + ">", token.text());
    }
  }

  /** The alias of some control token, or nothing if the model has none. */
  String any() {
    return textByAlias.keySet().stream().findFirst().orElse("");
  }

  /** Decoded text, with the tokens' real names. */
  String restore(String decoded) {
    return ANY_ALIAS
        .matcher(decoded)
        .replaceAll(alias -> Matcher.quoteReplacement(textByAlias.getOrDefault(alias.group(), "")));
  }

  void applyTo(ObjectNode definition) {
    for (JsonNode token : definition.path("added_tokens")) {
      String alias = aliasByText.get(TokenizerFiles.content(token));
      if (alias != null) {
        ((ObjectNode) token)
            .put("content", alias)
            .put("normalized", false)
            .put("single_word", false)
            .put("lstrip", false)
            .put("rstrip", false);
      }
    }
    ObjectNode model = definition.withObjectProperty("model");
    renameIn(model.path("vocab"));
    String unknown = aliasByText.get(model.path("unk_token").asText());
    if (unknown != null) {
      model.put("unk_token", unknown);
    }
    if (model.path("merges") instanceof ArrayNode merges) {
      ArrayNode kept = model.putArray("merges");
      for (JsonNode merge : merges) {
        if (!touchesControlToken(BpeMerge.of(merge))) {
          kept.add(merge);
        }
      }
    }
  }

  private void renameIn(JsonNode vocabulary) {
    if (vocabulary instanceof ObjectNode ids) {
      aliasByText.forEach(
          (text, alias) -> {
            if (ids.has(text)) {
              ids.set(alias, ids.remove(text));
            }
          });
      return;
    }
    for (JsonNode scoredPiece : vocabulary) {
      String alias = aliasByText.get(scoredPiece.path(0).asText());
      if (alias != null) {
        ((ArrayNode) scoredPiece).set(0, alias);
      }
    }
  }

  private boolean touchesControlToken(BpeMerge merge) {
    return aliasByText.containsKey(merge.left())
        || aliasByText.containsKey(merge.right())
        || aliasByText.containsKey(merge.left() + merge.right());
  }
}
