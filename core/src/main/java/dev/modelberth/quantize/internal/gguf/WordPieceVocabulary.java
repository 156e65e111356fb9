package dev.modelberth.quantize.internal.gguf;

import static dev.modelberth.quantize.internal.gguf.GgufTokenizer.PREFIX;

import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.internal.files.JsonFiles;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** BERT's WordPiece. It marks the pieces that continue a word; llama.cpp, those that start one. */
final class WordPieceVocabulary implements GgufTokenizer.Kind {
  private static final String NAME = "vocab.txt";
  private static final String CONTINUATION = "##";
  private static final String WORD_START = "▁";

  private final TokenizerFiles files;
  private final int tokenTypes;

  WordPieceVocabulary(TokenizerFiles files, int tokenTypes) {
    this.tokenTypes = tokenTypes;
    this.files = files;
  }

  @Override
  public void describe(Vocabulary vocabulary, GgufMetadata keys) {
    Set<String> specials =
        Stream.of("cls", "sep", "pad", "unk", "mask")
            .map(role -> files.named(role).orElse(usualToken(role)))
            .collect(Collectors.toSet());
    for (TokenizerJson.Token token : tokens()) {
      String text = token.text();
      if (specials.contains(text)) {
        vocabulary.put(token.id(), text, Vocabulary.CONTROL);
      } else if (text.startsWith(CONTINUATION) && text.length() > CONTINUATION.length()) {
        vocabulary.put(token.id(), text.substring(CONTINUATION.length()), Vocabulary.NORMAL);
      } else {
        vocabulary.put(token.id(), WORD_START + text, Vocabulary.NORMAL);
      }
    }
    keys.putString(PREFIX + "model", "bert");
    keys.putU32(PREFIX + "token_type_count", tokenTypes);
    if (!files.config().path("do_lower_case").asBoolean(true)) {
      files.note("The tokenizer keeps case, and llama.cpp lowers it: send the server ids.");
    }
  }

  private List<TokenizerJson.Token> tokens() {
    if (files.json().setting("model").has("continuing_subword_prefix")) {
      return files.json().tokens();
    }
    if (!files.snapshot().has(NAME)) {
      throw new InvalidModelException(
          files.snapshot().repository() + " needs vocab.txt, or WordPiece in tokenizer.json.");
    }
    List<String> lines =
        JsonFiles.text(files.snapshot(), NAME).lines().map(String::stripTrailing).toList();
    return IntStream.range(0, lines.size())
        .filter(id -> !lines.get(id).isEmpty())
        .mapToObj(id -> new TokenizerJson.Token(id, lines.get(id)))
        .toList();
  }

  @Override
  public boolean addsBos() {
    return true;
  }

  @Override
  public String usualToken(String role) {
    return "[" + role.toUpperCase(Locale.ROOT) + "]";
  }
}
