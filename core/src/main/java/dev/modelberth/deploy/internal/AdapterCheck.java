package dev.modelberth.deploy.internal;

import dev.modelberth.deploy.DeploymentFailedException;
import dev.modelberth.inference.CompletionRequest;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.inference.InferenceException;
import dev.modelberth.inference.Input;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * Finds out whether a server applies an adapter. Both engines can load one, match none of its
 * tensors, and answer as the base.
 */
public final class AdapterCheck {
  private static final List<String> PROMPTS =
      List.of("My favourite thing about the", "Yesterday she told me that", "def main(");
  private static final int REPEATS = 3;

  /** How many times the repeats' own spread the difference must be. */
  private static final double MARGIN = 2;

  private static final double LEAST_DIFFERENCE = 1e-4;

  /** A cold server fetches the adapter and compiles kernels for its first request. */
  private static final Duration TIMEOUT = Duration.ofMinutes(5);

  private static final GenerationParams LIKELIEST_TOKEN =
      GenerationParams.builder().temperature(0).maxOutputTokens(1).stopWords(List.of()).build();

  private AdapterCheck() {}

  /**
   * Returns the figures as a sentence.
   *
   * @throws DeploymentFailedException unless the adapter's log-probabilities differ from the base's
   *     by more than repeats of one request do
   */
  public static String require(Endpoint base, Endpoint adapter, Credentials credentials) {
    List<double[]> bases = new ArrayList<>();
    List<double[]> adapters = new ArrayList<>();
    try (InferenceClient client = InferenceClient.create(credentials)) {
      for (int i = 0; i < REPEATS; i++) {
        adapters.add(logProbabilities(client, adapter));
        bases.add(logProbabilities(client, base));
      }
    } catch (InferenceException e) {
      throw new DeploymentFailedException("The adapter does not answer: " + e.getMessage(), e);
    }
    double difference = distances(adapters, bases).min().orElseThrow();
    double spread =
        DoubleStream.concat(distances(adapters, adapters), distances(bases, bases))
            .max()
            .orElseThrow();
    String figures =
        String.format(
            Locale.ROOT,
            "log-probabilities differ from the base's by %.4f, and between repeats by %.4f",
            difference,
            spread);
    if (difference <= Math.max(LEAST_DIFFERENCE, MARGIN * spread)) {
      throw new DeploymentFailedException(
          "The adapter answers as its base does: "
              + figures
              + ". It is untrained, or the server does not apply it. Release it without a shared base.",
          null);
    }
    return figures;
  }

  private static double[] logProbabilities(InferenceClient client, Endpoint endpoint) {
    return PROMPTS.stream()
        .map(prompt -> CompletionRequest.builder(Input.text(prompt)).generation(LIKELIEST_TOKEN))
        .map(request -> request.logProbabilities(true).timeout(TIMEOUT).build())
        .map(request -> client.complete(endpoint, request).candidates().get(0))
        // llama-server gives none for a token that ends the text, or for half a character.
        .mapToDouble(token -> token.meanLogProbability().orElse(0))
        .toArray();
  }

  private static DoubleStream distances(List<double[]> these, List<double[]> those) {
    return these.stream()
        .flatMapToDouble(one -> those.stream().mapToDouble(other -> distance(one, other)));
  }

  private static double distance(double[] one, double[] other) {
    return IntStream.range(0, one.length)
        .mapToDouble(i -> Math.abs(one[i] - other[i]))
        .average()
        .orElseThrow();
  }
}
