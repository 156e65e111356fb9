package dev.modelberth.deploy.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.modelberth.deploy.DeploymentRefusedException;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.inference.CompletionRequest;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.inference.InferenceException;
import dev.modelberth.inference.InferenceException.Reason;
import dev.modelberth.inference.Input;
import dev.modelberth.inference.ServedModel;
import dev.modelberth.inference.internal.Transport;
import dev.modelberth.source.ModelInfo;
import java.time.Duration;
import java.util.List;

/**
 * Asks a server whether it really serves a model. A health route proves nothing of the kind, and
 * llama-server answers to any model name. Every failure is an {@link InferenceException}.
 */
public final class Readiness implements AutoCloseable {
  private static final String PROMPT = "Hello";
  private static final int MAX_NAMES_SHOWN = 10;
  private static final int MAX_VLLM_TEMPERATURE = 2;

  private final Credentials credentials;
  private final InferenceClient client;

  /** A checker that holds connections until it is closed. */
  public Readiness(Credentials credentials) {
    this.credentials = credentials;
    this.client = InferenceClient.create(credentials);
  }

  /** Whether the request is for a model that scores text. */
  public static boolean isClassifier(DeploymentRequest request) {
    return request.model().filter(ModelInfo::classifier).isPresent();
  }

  /** Refuses a chat model whose context can't hold the request. A context of 0 is unknown. */
  public static void requireContext(DeploymentRequest request, int context, String holder) {
    GenerationParams generation = request.generation();
    long needed = (long) generation.maxInputTokens() + generation.maxOutputTokens();
    if (!isClassifier(request) && context > 0 && needed > context) {
      throw new DeploymentRefusedException(
          ("%s has a context of %d tokens, too small for %d in and %d out. Lower max_input_tokens"
                  + " or max_output_tokens.")
              .formatted(
                  holder, context, generation.maxInputTokens(), generation.maxOutputTokens()));
    }
  }

  /** Refuses sampling for which the server would answer every request with an error. */
  public static void requireSampling(DeploymentRequest request, Dialect dialect) {
    double temperature = request.generation().temperature();
    if (dialect == Dialect.VLLM && !isClassifier(request) && temperature > MAX_VLLM_TEMPERATURE) {
      throw new DeploymentRefusedException(
          "vLLM takes a temperature of at most %s, and this one is %s. Lower it, or serve with llama.cpp."
              .formatted(MAX_VLLM_TEMPERATURE, temperature));
    }
  }

  /** The endpoint's model, as the server lists it. */
  public ServedModel listed(Endpoint endpoint, Duration timeout) throws InterruptedException {
    List<ServedModel> models;
    try {
      models = client.models(endpoint, timeout);
    } catch (InferenceException e) {
      throw unlessInterrupted(e);
    }
    return models.stream()
        .filter(model -> model.name().equals(endpoint.model()))
        .findFirst()
        .orElseThrow(() -> notListed(endpoint, models));
  }

  /** Has the model generate a token for each candidate, or classify a word. */
  public void answer(Endpoint endpoint, boolean classifier, int candidates, Duration timeout)
      throws InterruptedException {
    try {
      if (classifier) {
        classify(endpoint, timeout);
      } else {
        GenerationParams generation =
            GenerationParams.builder().maxOutputTokens(1).bestOf(candidates).build();
        client.complete(
            endpoint,
            CompletionRequest.builder(Input.text(PROMPT))
                .generation(generation)
                .timeout(timeout)
                .build());
      }
    } catch (InferenceException e) {
      throw unlessInterrupted(e);
    }
  }

  /** Whether the model is listed and answers, each within the timeout. */
  public boolean isServing(Endpoint endpoint, boolean classifier, Duration timeout)
      throws InterruptedException {
    try {
      listed(endpoint, timeout);
      answer(endpoint, classifier, 1, timeout);
      return true;
    } catch (InferenceException notServing) {
      return false;
    }
  }

  @Override
  public void close() {
    client.close();
  }

  private void classify(Endpoint endpoint, Duration timeout) {
    boolean pooled = endpoint.dialect() == Dialect.LLAMA_CPP;
    String route = pooled ? "/v1/embeddings" : "/classify";
    JsonNode body =
        JsonNodeFactory.instance.objectNode().put("model", endpoint.model()).put("input", PROMPT);
    try (Transport transport = new Transport(credentials)) {
      JsonNode first = transport.postJson(endpoint, route, body, timeout).path("data").path(0);
      if (!first.path(pooled ? "embedding" : "probs").path(0).isNumber()) {
        throw new InferenceException(
            Reason.MALFORMED, endpoint.resolve(route) + " answered without any numbers.");
      }
    }
  }

  private static InferenceException unlessInterrupted(InferenceException failure)
      throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException(failure.getMessage());
    }
    return failure;
  }

  private static InferenceException notListed(Endpoint endpoint, List<ServedModel> models) {
    List<String> names = models.stream().map(ServedModel::name).limit(MAX_NAMES_SHOWN).toList();
    return new InferenceException(
        Reason.REJECTED,
        "%s does not serve a model named %s. It serves: %s."
            .formatted(
                endpoint.url(),
                endpoint.model(),
                names.isEmpty() ? "nothing" : String.join(", ", names)));
  }
}
