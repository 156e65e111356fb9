package dev.modelberth.source.internal.checkpoint;

import dev.modelberth.source.internal.config.ModelConfig;
import dev.modelberth.source.internal.families.Architecture;
import dev.modelberth.source.internal.weights.StoredTensor;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Corrects what a config says where transformers goes by something else, or the tensors settle it.
 */
final class StaleConfig {
  private static final String CLASSIFIER = "ForSequenceClassification";

  /** A head that no family describes, though its tensors may be named like a classifier's. */
  private static final Pattern OTHER_TASK =
      Pattern.compile(".*For(TokenClassification|QuestionAnswering|MultipleChoice|RewardModel.*)");

  private StaleConfig() {}

  /** Returns what a user should hear of it, as sentences. */
  static List<String> settle(
      ModelConfig config, Architecture family, Map<String, StoredTensor> tensors) {
    List<String> notes = new ArrayList<>();
    StoredTensor embedding = tensors.get(StoredModel.EMBEDDING);
    StoredTensor score = tensors.getOrDefault("score.weight", tensors.get("classifier.weight"));
    boolean hasOutput = tensors.containsKey(StoredModel.OUTPUT);
    String stated = config.architecture();
    boolean ownCode =
        config.either("auto_map").toString().contains(stated)
            && !family.classNames().contains(stated);
    if (ownCode || OTHER_TASK.matcher(stated).matches() || (embedding == null && score == null)) {
      return notes;
    }
    boolean classifier = (score == null) == hasOutput ? score != null : stated.endsWith(CLASSIFIER);
    String actual =
        family.classNames().stream()
            .filter(name -> name.endsWith(CLASSIFIER) == classifier)
            .findFirst()
            .orElse(stated);
    if (!actual.equals(stated)) {
      config.correctArchitecture(actual);
      notes.add(
          "config.json names %s, but its model_type and tensors are those of %s."
              .formatted(stated, actual));
    }
    if (embedding != null
        && isMatrix(embedding)
        && embedding.rows() != config.count("vocab_size", 0)) {
      config.correct("vocab_size", embedding.rows());
      notes.add(
          "The embedding has %d rows, so that is the vocab_size.".formatted(embedding.rows()));
    }
    if (classifier && score != null && isMatrix(score) && score.rows() != config.labels()) {
      config.correctLabels(score.rows());
      notes.add(
          "The classifier has %d outputs, so it gets that many labels.".formatted(score.rows()));
    }
    return notes;
  }

  private static boolean isMatrix(StoredTensor tensor) {
    return tensor.shape().size() == 2 && tensor.length() > 0;
  }
}
