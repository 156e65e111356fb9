package dev.modelberth.score;

import dev.modelberth.format.Conversation;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.format.Turn;
import java.util.List;
import java.util.Optional;

/**
 * A reward model that shows a classifier the conversation with a candidate as its last turn.
 *
 * <p>The reward is the probability of one label: the last, unless another is named. A model with a
 * single output gives its logit instead, where the server lets us see it. Immutable.
 */
public final class ClassifierReward implements RewardModel {
  private final Classifier classifier;
  private final PromptFormatter formatter;
  private final int maxInputTokens;
  private final Optional<String> label;

  private ClassifierReward(
      Classifier classifier,
      PromptFormatter formatter,
      int maxInputTokens,
      Optional<String> label) {
    this.classifier = classifier;
    this.formatter = formatter;
    this.maxInputTokens = maxInputTokens;
    this.label = label;
  }

  /**
   * A reward model with its own formatter and budget. It never closes the classifier.
   *
   * @param formatter as the model was trained, such as {@link PromptFormatter#history()}. Its
   *     response template is left out, since nothing is generated
   * @param maxInputTokens the budget. Without the model's files, three bytes count as a token
   */
  public static ClassifierReward of(
      Classifier classifier, PromptFormatter formatter, int maxInputTokens) {
    if (maxInputTokens < 1) {
      throw new IllegalArgumentException(
          "A reward model's budget must be at least 1 token, but is " + maxInputTokens + ".");
    }
    PromptFormatter withoutCue =
        (formatter.usesModelTemplate()
                ? formatter.toBuilder().variable("add_generation_prompt", false)
                : formatter.toBuilder().responseTemplate(""))
            .build();
    return new ClassifierReward(classifier, withoutCue, maxInputTokens, Optional.empty());
  }

  /** A copy that rewards this label. */
  public ClassifierReward withLabel(String label) {
    classifier.requireLabel(label);
    return new ClassifierReward(classifier, formatter, maxInputTokens, Optional.of(label));
  }

  @Override
  public List<Double> score(Conversation conversation, List<Candidate> candidates) {
    List<String> texts = candidates.stream().map(Candidate::text).distinct().toList();
    List<Conversation> endings = texts.stream().map(Turn::bot).map(conversation::with).toList();
    List<Classification> results = classifier.classify(endings, formatter, maxInputTokens);
    return candidates.stream()
        .map(each -> reward(results.get(texts.indexOf(each.text()))))
        .toList();
  }

  private double reward(Classification result) {
    if (result.logits().size() == 1) {
      return result.logits().values().iterator().next();
    }
    List<String> labels = List.copyOf(result.probabilities().keySet());
    return result.probability(label.orElse(labels.get(labels.size() - 1)));
  }
}
