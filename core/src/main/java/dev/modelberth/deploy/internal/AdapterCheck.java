package dev.modelberth.deploy.internal;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.deploy.DeploymentFailedException;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceException;
import dev.modelberth.inference.TokenChance;
import dev.modelberth.inference.internal.NextTokens;
import dev.modelberth.inference.internal.Transport;
import dev.modelberth.internal.base.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.DoubleStream;

/**
 * Finds out whether a server applies an adapter. Both engines can load one, match none of its
 * tensors, and answer as the base.
 */
public final class AdapterCheck {
  /** A busy server's batches add noise, which can hide a slight adapter on one prompt. */
  private static final List<String> PROMPTS =
      List.of(
          "Hi! How was your day? Well, to be honest,",
          "Yesterday she told me that the",
          "What do you like most about your work? I",
          "The best way to learn anything is to");

  private static final int REPEATS = 3;
  private static final int TOKENS = 20;

  /** How many times the repeats' own spread the difference must be. */
  private static final double MARGIN = 1.5;

  private static final double LEAST_DIFFERENCE = 1e-4;

  /** A cold server fetches the adapter and compiles kernels for its first request. */
  private static final Duration TIMEOUT = Duration.ofMinutes(5);

  /**
   * The least distance between an answer of the adapter and one of the base, and the most between
   * repeats.
   */
  private record Comparison(double difference, double spread) {
    boolean tellsApart() {
      return difference > Math.max(LEAST_DIFFERENCE, MARGIN * spread);
    }

    @Override
    public String toString() {
      return String.format(
          Locale.ROOT,
          "log-probabilities differ from the base's by %.4f, and between repeats by %.4f",
          difference,
          spread);
    }
  }

  private AdapterCheck() {}

  /**
   * Returns the figures as a sentence.
   *
   * @throws DeploymentFailedException unless the adapter's log-probabilities differ from the base's
   *     by more than repeats of one request do
   */
  public static String require(Endpoint base, Endpoint adapter, Credentials credentials)
      throws InterruptedException {
    try (Transport transport = new Transport(credentials)) {
      Comparison comparison = compare(transport, base, adapter, PROMPTS.get(0));
      for (int next = 1; !comparison.tellsApart(); next++) {
        if (next == PROMPTS.size()) {
          throw new DeploymentFailedException(
              "The adapter answers as its base does: "
                  + comparison
                  + ". It is untrained, or the server does not apply it. Release it without a shared base.",
              null);
        }
        comparison = compare(transport, base, adapter, PROMPTS.get(next));
      }
      return comparison.toString();
    } catch (InferenceException e) {
      throw new DeploymentFailedException("The adapter does not answer: " + e.getMessage(), e);
    }
  }

  private static Comparison compare(
      Transport transport, Endpoint base, Endpoint adapter, String prompt)
      throws InterruptedException {
    List<List<TokenChance>> bases = new ArrayList<>();
    List<List<TokenChance>> adapters = new ArrayList<>();
    for (int i = 0; i < REPEATS; i++) {
      // Asked together, the two can share a batch.
      FutureTask<List<TokenChance>> beside =
          new FutureTask<>(() -> likeliest(transport, base, prompt));
      Threads.daemon("adapter-check", beside).start();
      adapters.add(likeliest(transport, adapter, prompt));
      bases.add(await(beside));
    }
    return new Comparison(
        distances(adapters, bases).min().orElseThrow(),
        DoubleStream.concat(distances(adapters, adapters), distances(bases, bases))
            .max()
            .orElseThrow());
  }

  private static <T> T await(Future<T> task) throws InterruptedException {
    try {
      return task.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException failure
          ? failure
          : new IllegalStateException(e);
    }
  }

  private static List<TokenChance> likeliest(
      Transport transport, Endpoint endpoint, String prompt) {
    JsonNode request = NextTokens.request(endpoint, new int[0], TOKENS).put("prompt", prompt);
    return NextTokens.read(
        endpoint, transport.postJson(endpoint, "/v1/completions", request, TIMEOUT), TOKENS);
  }

  private static DoubleStream distances(
      List<List<TokenChance>> these, List<List<TokenChance>> those) {
    return these.stream()
        .flatMapToDouble(one -> those.stream().mapToDouble(other -> distance(one, other)));
  }

  private static double distance(List<TokenChance> one, List<TokenChance> other) {
    return one.stream()
        .mapToDouble(token -> Math.abs(token.logProbability() - logProbabilityIn(other, token)))
        .average()
        .orElseThrow();
  }

  /** A token that is not listed is at most as likely as the last one that is. */
  private static double logProbabilityIn(List<TokenChance> listed, TokenChance token) {
    double floor = listed.get(listed.size() - 1).logProbability();
    return listed.stream()
        .filter(same -> same.id().equals(token.id()) && same.text().equals(token.text()))
        .mapToDouble(TokenChance::logProbability)
        .findFirst()
        .orElse(Math.min(floor, token.logProbability()));
  }
}
