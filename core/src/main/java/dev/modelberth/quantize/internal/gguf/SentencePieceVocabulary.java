package dev.modelberth.quantize.internal.gguf;

import static dev.modelberth.quantize.internal.gguf.GgufTokenizer.PREFIX;

import java.util.List;
import java.util.Map;

/** SentencePiece BPE, as in Llama 2 and Mistral 7B, from tokenizer.model or tokenizer.json. */
final class SentencePieceVocabulary implements GgufTokenizer.Kind {
  static final Map<String, String> USUAL_TOKENS =
      Map.of("bos", "<s>", "eos", "</s>", "unk", "<unk>");

  private final TokenizerFiles files;

  SentencePieceVocabulary(TokenizerFiles files) {
    this.files = files;
  }

  @Override
  public void describe(Vocabulary vocabulary, GgufMetadata keys) {
    TokenizerJson json = files.json();
    SentencePieceModel model =
        files.snapshot().has(SentencePieceModel.NAME) ? SentencePieceModel.read(files) : null;
    // A fine-tune that grew its vocabulary may have left the base model's file beside its own.
    if (model == null || json.tokens().size() > model.pieces().size()) {
      fromMerges(vocabulary, json);
    } else {
      fromPieces(vocabulary, model);
    }
    boolean addsSpace =
        (model == null || !json.tokens().isEmpty())
            ? addsSpace(json)
            : files.config().path("add_prefix_space").asBoolean(model.addsSpace());
    keys.putString(PREFIX + "model", "llama");
    keys.putString(PREFIX + "pre", "default");
    keys.putBool(PREFIX + "add_space_prefix", addsSpace);
  }

  private void fromPieces(Vocabulary vocabulary, SentencePieceModel model) {
    for (int id = 0; id < model.pieces().size(); id++) {
      SentencePieceModel.Piece piece = model.pieces().get(id);
      vocabulary.put(id, piece.text(), piece.type());
      vocabulary.score(id, piece.score());
    }
    if (!model.bpe()) {
      files.note("tokenizer.model is a unigram model, and llama.cpp will split text as BPE does.");
    }
  }

  /** llama.cpp joins the pair whose result scores highest, so a score is a merge's rank negated. */
  private void fromMerges(Vocabulary vocabulary, TokenizerJson json) {
    List<String> merges = json.merges();
    if (merges.isEmpty()) {
      throw files.invalid(
          TokenizerJson.NAME, "has no merges. Copy tokenizer.model from the base model");
    }
    String unknown = json.setting("model").path("unk_token").asText("<unk>");
    for (TokenizerJson.Token token : json.tokens()) {
      String text = token.text();
      int plain = isByte(text) ? Vocabulary.BYTE : Vocabulary.NORMAL;
      vocabulary.put(token.id(), text, text.equals(unknown) ? Vocabulary.UNKNOWN : plain);
      vocabulary.score(token.id(), -merges.size());
    }
    for (int rank = merges.size() - 1; rank >= 0; rank--) {
      vocabulary.score(vocabulary.id(merges.get(rank).replace(" ", "")).orElse(-1), -rank);
    }
  }

  private static boolean isByte(String text) {
    return text.length() == 6 && text.startsWith("<0x") && text.endsWith(">");
  }

  private static boolean addsSpace(TokenizerJson json) {
    return !json.steps("normalizer", "Prepend").isEmpty()
        || json.steps("pre_tokenizer", "Metaspace").stream()
            .anyMatch(
                step ->
                    step.path("add_prefix_space").asBoolean(true)
                        && !step.path("prepend_scheme").asText().equals("never"));
  }

  @Override
  public boolean addsBos() {
    return !files.snapshot().has(TokenizerJson.NAME);
  }

  @Override
  public String usualToken(String role) {
    return USUAL_TOKENS.getOrDefault(role, "");
  }
}
