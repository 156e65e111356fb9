package dev.modelberth.inference;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.inference.internal.Json;
import dev.modelberth.internal.base.PythonLiteral;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleConsumer;
import java.util.function.IntConsumer;
import java.util.regex.Pattern;

/** Reads {@link GenerationParams}, and goes on past a fault so that all are reported together. */
final class GenerationParamsReader {
  private static final int MAX_CHARACTERS = 64 * 1024;
  private static final Pattern PYTHON = Pattern.compile("['(\\uFEFF]|True|False|None|,\\s*[\\]}]");

  private final GenerationParams.Builder builder = GenerationParams.builder();
  private final List<String> faults = new ArrayList<>();

  private GenerationParamsReader() {}

  static GenerationParams read(String text) {
    if (text.length() > MAX_CHARACTERS) {
      throw new IllegalArgumentException("The generation parameters are over the limit of 64 KB.");
    }
    GenerationParamsReader reader = new GenerationParamsReader();
    object(text).properties().forEach(entry -> reader.accept(entry.getKey(), entry.getValue()));
    return reader.builder.build(reader.faults);
  }

  private static JsonNode object(String text) {
    try {
      return Json.readObject(text, "generation parameters");
    } catch (IllegalArgumentException notJson) {
      // Only Python's spelling has these, so without them the complaint about JSON is the one to
      // make.
      if (!text.matches("(?s)[\\s\\uFEFF]*\\{.*") || !PYTHON.matcher(text).find()) {
        throw notJson;
      }
      JsonNode literal = PythonLiteral.parse(text);
      if (!literal.isObject()) {
        throw notJson;
      }
      return literal;
    }
  }

  private void accept(String key, JsonNode value) {
    if (value.isNull()) {
      return;
    }
    switch (key) {
      case "temperature" -> number(key, value, builder::temperature);
      case "top_p" -> number(key, value, builder::topP);
      case "min_p" -> number(key, value, builder::minP);
      case "top_k" -> whole(key, value, builder::topK);
      case "presence_penalty" -> number(key, value, builder::presencePenalty);
      case "frequency_penalty" -> number(key, value, builder::frequencyPenalty);
      case "stopping_words" -> words(key, value);
      case "max_input_tokens" -> whole(key, value, builder::maxInputTokens);
      case "best_of" -> whole(key, value, builder::bestOf);
      case "max_output_tokens" -> whole(key, value, builder::maxOutputTokens);
      default -> faults.add(key + " is not a generation parameter");
    }
  }

  private void number(String key, JsonNode value, DoubleConsumer setter) {
    if (value.isNumber()) {
      setter.accept(value.doubleValue());
    } else {
      faults.add(key + " is " + value + " but must be a number");
    }
  }

  private void whole(String key, JsonNode value, IntConsumer setter) {
    if (value.canConvertToExactIntegral() && value.canConvertToInt()) {
      setter.accept(value.intValue());
    } else {
      faults.add(key + " is " + value + " but must be a whole number");
    }
  }

  private void words(String key, JsonNode value) {
    List<String> words = new ArrayList<>();
    value.forEach(word -> words.add(word.textValue()));
    if (value.isArray() && !words.contains(null)) {
      builder.stopWords(words);
    } else {
      faults.add(key + " is " + value + " but must be a list of strings");
    }
  }
}
