package dev.modelberth.quantize.internal.gguf;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.checkpoint.Checkpoint;
import dev.modelberth.source.internal.config.ModelConfig;
import dev.modelberth.source.internal.families.GgufProfile;
import dev.modelberth.source.internal.files.ChatTemplate;
import dev.modelberth.source.internal.files.JsonFiles;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;

/** Writes a model's tokenizer as the keys under "tokenizer.". */
final class GgufTokenizer {
  static final String PREFIX = "tokenizer.ggml.";

  /** One kind of tokenizer. */
  interface Kind {
    /** Fills in the tokens that are not added ones, and writes the keys of this kind alone. */
    void describe(Vocabulary vocabulary, GgufMetadata keys);

    /** Whether a text starts with BOS where no file says. */
    boolean addsBos();

    /** The usual text of the token with a role such as "bos", or an empty string. */
    String usualToken(String role);
  }

  private final ModelConfig config;
  private final TokenizerFiles files;
  private final Vocabulary vocabulary;
  private final GgufMetadata keys;
  private final Kind kind;

  private GgufTokenizer(Checkpoint checkpoint, String architecture, GgufMetadata keys) {
    this.config = checkpoint.config();
    this.files = new TokenizerFiles(checkpoint.snapshot());
    this.vocabulary = new Vocabulary(config.vocabularySize());
    this.keys = keys;
    this.kind = kindOf(architecture);
  }

  /** Adds the keys, and returns the notes for the user. */
  static List<String> describe(Checkpoint checkpoint, GgufProfile profile, GgufMetadata keys) {
    String architecture = profile.name();
    GgufTokenizer tokenizer = new GgufTokenizer(checkpoint, architecture, keys);
    tokenizer.putTokens(profile.corrections());
    tokenizer.putSpecialTokens(architecture);
    ChatTemplate.of(checkpoint.snapshot())
        .ifPresent(template -> keys.putString("tokenizer.chat_template", template));
    return tokenizer.files.notes();
  }

  private Kind kindOf(String architecture) {
    ModelSnapshot snapshot = files.snapshot();
    TokenizerJson json = files.json();
    if (architecture.equals("bert")) {
      return new WordPieceVocabulary(files, config.either("type_vocab_size").asInt());
    }
    if (!json.steps("pre_tokenizer", "ByteLevel").isEmpty()) {
      return new ByteLevelVocabulary(files, architecture);
    }
    if (snapshot.has(SentencePieceModel.NAME)
        || json.setting("model").path("byte_fallback").asBoolean()) {
      return new SentencePieceVocabulary(files);
    }
    if (snapshot.has(TekkenVocabulary.NAME)) {
      return new TekkenVocabulary(files);
    }
    if (snapshot.has(TokenizerJson.NAME)) {
      throw files.invalid(
          TokenizerJson.NAME,
          "is neither byte-level BPE nor SentencePiece BPE with byte fallback, so GGUF can't hold it");
    }
    throw new InvalidModelException(
        snapshot.repository()
            + " has no tokenizer. GGUF needs tokenizer.json, tokenizer.model, tekken.json, or"
            + " vocab.json with merges.txt:"
            + " copy it from the base model.");
  }

  private void putTokens(Set<String> corrections) {
    kind.describe(vocabulary, keys);
    if (vocabulary.isEmpty()) {
      throw new InvalidModelException(
          "The tokenizer of " + files.snapshot().repository() + " has an empty vocabulary.");
    }
    if (vocabulary.overflow() > 0) {
      throw config.invalid(
          "has a vocab_size of %d, and the tokenizer has %d more tokens than that"
              .formatted(vocabulary.rows(), vocabulary.overflow()));
    }
    files.addTokensTo(vocabulary);
    if (vocabulary.overflow() > 0) {
      files.note(
          "The embedding has no row for %d of the added tokens, so they are left out."
              .formatted(vocabulary.overflow()));
    }
    if (kind instanceof SentencePieceVocabulary && vocabulary.spellOutSpaces()) {
      corrections.add("spaces in added tokens");
    }
    keys.putStrings(PREFIX + "tokens", vocabulary.texts());
    keys.putI32s(PREFIX + "token_type", vocabulary.types());
    if (kind instanceof SentencePieceVocabulary) {
      keys.putF32s(PREFIX + "scores", vocabulary.scores());
    }
  }

  private void putSpecialTokens(String architecture) {
    putId("unknown", special("unk"));
    putId("padding", special("pad"));
    if (kind instanceof WordPieceVocabulary) {
      putId("bos", special("cls"));
      putId("seperator", special("sep")); // llama.cpp's spelling
      putId("mask", special("mask"));
      return;
    }
    boolean glm = architecture.equals("glm4moe");
    JsonNode template = files.json().template().orElse(null);
    OptionalInt leading = template == null ? OptionalInt.empty() : tokenAt(template, 0);
    OptionalInt bos = first(leading, special("bos"), glm ? vocabulary.id("[gMASK]") : leading);
    boolean addsBos =
        template == null
            ? files.config().path("add_bos_token").asBoolean(kind.addsBos())
            : leading.isPresent();
    putId("bos", bos);
    keys.putBool(PREFIX + "add_bos_token", addsBos && bos.isPresent());
    keys.putBool(
        PREFIX + "add_eos_token",
        template == null
            ? files.config().path("add_eos_token").asBoolean()
            : tokenAt(template, template.size() - 1).isPresent());
    List<Integer> ends = endTokens(glm);
    List<String> roles = List.of("eos", "eot", "eom");
    for (int i = 0; i < Math.min(ends.size(), roles.size()); i++) {
      putId(roles.get(i), OptionalInt.of(ends.get(i)));
    }
  }

  /** Every token that ends a reply, the tokenizer's own first. GGUF has room for three. */
  private List<Integer> endTokens(boolean glm) {
    Set<Integer> ends = new LinkedHashSet<>();
    special("eos").ifPresent(ends::add);
    if (glm) {
      vocabulary.id("<|user|>").ifPresent(ends::add);
      vocabulary.id("<|observation|>").ifPresent(ends::add);
    }
    JsonNode generation = JsonFiles.objectOrEmpty(files.snapshot(), "generation_config.json");
    ids(generation.path("eos_token_id")).forEach(ends::add);
    ids(config.either("eos_token_id")).forEach(ends::add);
    return new ArrayList<>(ends);
  }

  private OptionalInt special(String role) {
    return first(
        vocabulary.id(files.named(role).orElse("")),
        ids(config.either(role + "_token_id")).findFirst(),
        vocabulary.id(kind.usualToken(role)));
  }

  private OptionalInt tokenAt(JsonNode template, int index) {
    return vocabulary.id(template.path(index).path("SpecialToken").path("id").asText());
  }

  /** One id or a list of them, without those that have no row. */
  private IntStream ids(JsonNode value) {
    IntStream ids =
        value.isArray()
            ? IntStream.range(0, value.size()).map(i -> value.get(i).asInt(-1))
            : IntStream.of(value.asInt(-1));
    return ids.filter(id -> id >= 0 && id < vocabulary.rows());
  }

  private static OptionalInt first(OptionalInt... choices) {
    return List.of(choices).stream().flatMapToInt(OptionalInt::stream).findFirst();
  }

  private void putId(String role, OptionalInt id) {
    id.ifPresent(value -> keys.putU32(PREFIX + role + "_token_id", value));
  }
}
