package dev.modelberth.quantize.internal.gguf;

import static dev.modelberth.quantize.internal.gguf.GgufTokenizer.PREFIX;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;

/** Byte-level BPE from tokenizer.json: Llama 3, Qwen, GLM, Mistral Nemo and SmolLM. */
final class ByteLevelVocabulary implements GgufTokenizer.Kind {
  private static final String WORDS = "(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\r\\n\\p{L}\\p{N}]?\\p{L}+";
  private static final String UPPER = "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]";
  private static final String LOWER = "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]";
  private static final String LEAD = "[^\\r\\n\\p{L}\\p{N}]?";
  private static final String ENDINGS = "(?i:'s|'t|'re|'ve|'m|'ll|'d)?";
  private static final String SIGNS = " ?[^\\s\\p{L}\\p{N}]+";
  private static final String SPACES = "\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+";

  static final String TEKKEN_PATTERN =
      String.join(
          "|",
          LEAD + UPPER + "*" + LOWER + "+",
          LEAD + UPPER + "+" + LOWER + "*",
          "\\p{N}",
          SIGNS + "[\\r\\n/]*",
          SPACES);

  /** llama.cpp has each way of splitting text built in, under a name. */
  private static final Map<String, String> NAMES_BY_PATTERN =
      Map.of(
          String.join("|", WORDS, "\\p{N}{1,3}", SIGNS + "[\\r\\n]*", SPACES),
          "llama-bpe",
          String.join("|", WORDS, "\\p{N}", SIGNS + "[\\r\\n]*", SPACES),
          "qwen2",
          TEKKEN_PATTERN,
          "tekken",
          String.join(
              "|",
              LEAD + UPPER + "*" + LOWER + "+" + ENDINGS,
              LEAD + UPPER + "+" + LOWER + "*" + ENDINGS,
              "\\p{N}{1,3}",
              SIGNS + "[\\r\\n/]*",
              SPACES),
          "gpt-4o");

  /** DeepSeek-V3 splits off digits, then Chinese and Japanese, then the rest. */
  private static final List<String> DEEPSEEK_PATTERNS =
      List.of(
          "\\p{N}{1,3}",
          "[一-龥぀-ゟ゠-ヿ]+",
          String.join(
              "|",
              "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+",
              "[^\\r\\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+",
              " ?[\\p{P}\\p{S}]+[\\r\\n]*",
              SPACES),
          "");

  private final TokenizerFiles files;
  private final String architecture;

  ByteLevelVocabulary(TokenizerFiles files, String architecture) {
    this.files = files;
    this.architecture = architecture;
  }

  @Override
  public void describe(Vocabulary vocabulary, GgufMetadata keys) {
    TokenizerJson json = files.json();
    if (json.merges().isEmpty()) {
      throw files.invalid(TokenizerJson.NAME, "has no merges, and byte-level BPE needs them");
    }
    keys.putString(PREFIX + "model", "gpt2");
    keys.putString(PREFIX + "pre", splitter());
    keys.putStrings(PREFIX + "merges", json.merges());
    json.tokens().forEach(token -> vocabulary.put(token.id(), token.text(), Vocabulary.NORMAL));
    if (json.steps("pre_tokenizer", "ByteLevel").get(0).path("add_prefix_space").asBoolean()) {
      files.note("llama.cpp won't put a space before a text as this tokenizer does: send it ids.");
    }
  }

  private String splitter() {
    List<JsonNode> steps = files.json().steps("pre_tokenizer");
    JsonNode first = steps.get(0);
    boolean splitsAsGpt2 = steps.get(steps.size() - 1).path("use_regex").asBoolean(true);
    if (steps.size() == 1 && splitsAsGpt2) {
      return "gpt-2";
    }
    if (steps.size() == 2 && splitsAsGpt2 && first.path("individual_digits").asBoolean()) {
      return "smollm";
    }
    List<String> patterns =
        steps.stream()
            .map(
                step ->
                    step.at("/pattern/Regex").asText().replace("\r", "\\r").replace("\n", "\\n"))
            .toList();
    if (patterns.equals(DEEPSEEK_PATTERNS)) {
      return "deepseek-v3";
    }
    String name = NAMES_BY_PATTERN.get(patterns.get(0));
    if (steps.size() != 2 || name == null) {
      throw files.invalid(
          TokenizerJson.NAME,
          "splits text in a way that is not known, so llama.cpp would tokenize it wrongly."
              + " The pre_tokenizers of GPT-2, SmolLM, Llama 3, Qwen, GLM, Phi-4, DeepSeek-V3"
              + " and tekken are known");
    }
    // Mistral Small 3.1 shipped Llama's pattern in tokenizer.json by mistake.
    if (!name.equals("tekken") && files.snapshot().has(TekkenVocabulary.NAME)) {
      files.note("tokenizer.json splits text otherwise than tekken.json, which llama.cpp follows.");
      return "tekken";
    }
    // These split as Llama 3 does, but merge a word even where it is a token already.
    return name.equals("llama-bpe")
        ? Map.of("glm4moe", "glm4", "phi3", "dbrx").getOrDefault(architecture, name)
        : name;
  }

  @Override
  public boolean addsBos() {
    return false;
  }

  @Override
  public String usualToken(String role) {
    // Given neither, llama.cpp would take token 11.
    return role.equals("bos") || role.equals("eos") ? "<|endoftext|>" : "";
  }
}
