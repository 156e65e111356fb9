package dev.modelberth.format;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The built-in formatters. Those of a model family use its markers, keep the speakers' names inside
 * the turns, and leave the BOS to the tokenizer.
 */
final class Presets {
  static final PromptFormatter CHAT_ML =
      PromptFormatter.builder()
          .memoryTemplate("<|im_start|>system\n{memory}<|im_end|>\n")
          .promptTemplate("<|im_start|>user\n{prompt}<|im_end|>\n")
          .botTemplate("<|im_start|>assistant\n{bot_name}: {message}<|im_end|>\n")
          .userTemplate("<|im_start|>user\n{user_name}: {message}<|im_end|>\n")
          .responseTemplate("<|im_start|>assistant\n{bot_name}:")
          .stopWords("<|im_end|>", "<|im_start|>")
          .build();

  static final PromptFormatter LLAMA_3 =
      PromptFormatter.builder()
          .memoryTemplate(llamaHeader("system") + "{memory}<|eot_id|>")
          .promptTemplate(llamaHeader("user") + "{prompt}<|eot_id|>")
          .botTemplate(llamaHeader("assistant") + "{bot_name}: {message}<|eot_id|>")
          .userTemplate(llamaHeader("user") + "{user_name}: {message}<|eot_id|>")
          .responseTemplate(llamaHeader("assistant") + "{bot_name}:")
          .stopWords("<|eot_id|>", "<|end_of_text|>")
          .build();

  /** Mistral NeMo's form. It has no system turn, so the memory opens the first instruction. */
  static final PromptFormatter MISTRAL =
      PromptFormatter.builder()
          .memoryTemplate("[INST]{memory}\n\n")
          .promptTemplate("{prompt}[/INST]")
          .botTemplate("{bot_name}: {message}</s>")
          .userTemplate("[INST]{user_name}: {message}[/INST]")
          .responseTemplate("{bot_name}:")
          .stopWords("</s>", "[INST]")
          .build();

  /** Gemma has no system turn either. */
  static final PromptFormatter GEMMA =
      PromptFormatter.builder()
          .memoryTemplate("<start_of_turn>user\n{memory}\n\n")
          .promptTemplate("{prompt}<end_of_turn>\n")
          .botTemplate("<start_of_turn>model\n{bot_name}: {message}<end_of_turn>\n")
          .userTemplate("<start_of_turn>user\n{user_name}: {message}<end_of_turn>\n")
          .responseTemplate("<start_of_turn>model\n{bot_name}:")
          .stopWords("<end_of_turn>", "<eos>")
          .build();

  /** GLM ends a turn by opening the next. Not all its tokenizers add the two opening tokens. */
  static final PromptFormatter GLM_4 =
      PromptFormatter.builder()
          .memoryTemplate("[gMASK]<sop><|system|>\n{memory}")
          .promptTemplate("<|user|>\n{prompt}")
          .botTemplate("<|assistant|>\n{bot_name}: {message}")
          .userTemplate("<|user|>\n{user_name}: {message}")
          .responseTemplate("<|assistant|>\n{bot_name}:")
          .stopWords("<|user|>", "<|assistant|>", "<|observation|>", "<|endoftext|>")
          .build();

  static final PromptFormatter VICUNA =
      PromptFormatter.builder()
          .memoryTemplate("{memory}\n\n")
          .promptTemplate("{prompt}\n\n")
          .botTemplate("ASSISTANT: {bot_name}: {message}</s>\n")
          .userTemplate("USER: {user_name}: {message}\n")
          .responseTemplate("ASSISTANT: {bot_name}:")
          .stopWords("</s>", "\nUSER:")
          .build();

  static final PromptFormatter HISTORY =
      PromptFormatter.builder()
          .botTemplate("{bot_name}: {message}\n")
          .userTemplate("{user_name}: {message}\n")
          .stopWords("\n")
          .build();

  static final PromptFormatter PYGMALION =
      HISTORY.toBuilder()
          .memoryTemplate("{bot_name}'s Persona: {memory}\n####\n")
          .promptTemplate("{prompt}\n<START>\n")
          .responseTemplate("{bot_name}:")
          .build();

  static final Map<String, PromptFormatter> BY_NAME = byName();

  private Presets() {}

  private static String llamaHeader(String role) {
    return "<|start_header_id|>" + role + "<|end_header_id|>\n\n";
  }

  private static Map<String, PromptFormatter> byName() {
    Map<String, PromptFormatter> presets = new LinkedHashMap<>();
    presets.put("chatml", CHAT_ML);
    presets.put("llama3", LLAMA_3);
    presets.put("mistral", MISTRAL);
    presets.put("gemma", GEMMA);
    presets.put("glm4", GLM_4);
    presets.put("vicuna", VICUNA);
    presets.put("pygmalion", PYGMALION);
    presets.put("history", HISTORY);
    return Collections.unmodifiableMap(presets);
  }
}
