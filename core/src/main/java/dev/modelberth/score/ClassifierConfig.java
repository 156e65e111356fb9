package dev.modelberth.score;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.internal.Json;
import dev.modelberth.internal.base.TextFiles;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * What a classifier's config.json says about reading its outputs.
 *
 * @param independent whether each label has a sigmoid of its own, where others share a softmax
 * @param padding the token that a decoder skips when it looks for its input's last token
 */
record ClassifierConfig(
    List<String> labels, boolean independent, int contextLength, OptionalInt padding) {
  static final String FILE_NAME = "config.json";

  static ClassifierConfig parse(byte[] file) {
    JsonNode config = Json.parse(FILE_NAME, TextFiles.decode(file, FILE_NAME));
    String architecture = config.path("architectures").path(0).asText("of no architecture");
    if (!architecture.endsWith("ForSequenceClassification")) {
      throw new IllegalArgumentException(
          "The model is " + architecture + ", but a classifier is …ForSequenceClassification.");
    }
    JsonNode names = config.path("id2label");
    int count = names.isEmpty() ? config.path("num_labels").asInt(2) : names.size();
    JsonNode padding = config.path("pad_token_id");
    boolean encoder = config.path("model_type").asText().endsWith("bert");
    return new ClassifierConfig(
        IntStream.range(0, count)
            .mapToObj(i -> names.path(Integer.toString(i)).asText(defaultLabel(i)))
            .toList(),
        count == 1 || config.path("problem_type").asText().equals("multi_label_classification"),
        config.path("max_position_embeddings").asInt(Integer.MAX_VALUE),
        padding.isInt() && !encoder ? OptionalInt.of(padding.asInt()) : OptionalInt.empty());
  }

  static String defaultLabel(int index) {
    return "LABEL_" + index;
  }

  /** transformers pools the last token that is not padding, and many pad with the end of a turn. */
  int[] withoutPadding(int[] ids) {
    int end = ids.length;
    while (end > 1 && padding.isPresent() && ids[end - 1] == padding.getAsInt()) {
      end--;
    }
    return Arrays.copyOf(ids, end);
  }

  double[] probabilities(double[] logits) {
    if (independent) {
      return Arrays.stream(logits).map(logit -> 1 / (1 + Math.exp(-logit))).toArray();
    }
    double largest = Arrays.stream(logits).max().orElse(0);
    double[] weights = Arrays.stream(logits).map(logit -> Math.exp(logit - largest)).toArray();
    double sum = Arrays.stream(weights).sum();
    return Arrays.stream(weights).map(weight -> weight / sum).toArray();
  }
}
