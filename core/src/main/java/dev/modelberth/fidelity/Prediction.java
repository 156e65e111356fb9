package dev.modelberth.fidelity;

import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.TokenChance;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/**
 * A model's likeliest next tokens.
 *
 * @param chances probabilities by id, likeliest first
 * @param ceiling no token that is not listed is likelier than this
 */
record Prediction(Map<Integer, Double> chances, double ceiling) {
  /** Servers compute in 32 bits or fewer, so a remainder below this is noise. */
  private static final double LEAST = 1e-6;

  /** A token that comes as text is looked up, and counts among the rest if it is no one token. */
  static Prediction of(List<TokenChance> tokens, Tokenizer tokenizer, Endpoint from) {
    Map<Integer, Double> chances = new LinkedHashMap<>();
    double ceiling = Math.exp(tokens.get(tokens.size() - 1).logProbability());
    for (TokenChance token : tokens) {
      OptionalInt id = token.id().isPresent() ? token.id() : idOf(token.text(), tokenizer);
      double chance = Math.exp(token.logProbability());
      if (id.isPresent()) {
        chances.putIfAbsent(id.getAsInt(), chance);
      } else if (chances.isEmpty()) {
        throw new IllegalArgumentException(
            from
                + " names tokens by text, and its likeliest is no one token of the model's. Set the endpoint's dialect, and compare models that share a tokenizer.");
      } else {
        ceiling = Math.max(ceiling, chance);
      }
    }
    return new Prediction(chances, ceiling);
  }

  private static OptionalInt idOf(String text, Tokenizer tokenizer) {
    int[] ids = tokenizer.encode(text);
    return ids.length == 1 && tokenizer.decode(ids).equals(text)
        ? OptionalInt.of(ids[0])
        : OptionalInt.empty();
  }

  int first() {
    return chances.keySet().iterator().next();
  }

  /**
   * The least KL divergence, in nats, that the other's whole distribution can have from this one's,
   * given the tokens that the two list. Those that it doesn't list share its remainder as they
   * share this one's, but none gets more than its ceiling.
   */
  double divergenceOf(Prediction other) {
    double sum = 0;
    double rest = 1;
    double othersRest = 1;
    List<Double> unlisted = new ArrayList<>();
    for (Map.Entry<Integer, Double> token : chances.entrySet()) {
      Double others = other.chances.get(token.getKey());
      if (others == null) {
        unlisted.add(token.getValue());
      } else {
        sum += term(token.getValue(), others);
        rest -= token.getValue();
        othersRest -= others;
      }
    }
    for (double chance : unlisted) {
      if (chance * othersRest > other.ceiling * rest) {
        sum += term(chance, other.ceiling);
        rest -= chance;
        othersRest -= other.ceiling;
      }
    }
    return Math.max(0, sum + term(rest, Math.max(LEAST, othersRest)));
  }

  private static double term(double p, double q) {
    return p < LEAST ? 0 : p * Math.log(p / Math.max(q, Double.MIN_NORMAL));
  }
}
