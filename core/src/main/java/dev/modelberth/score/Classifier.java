package dev.modelberth.score;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.internal.Json;
import dev.modelberth.internal.base.TextFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A sequence classifier behind an endpoint. {@link ClassifierReward} makes a reward model of it,
 * and {@link ClassifierScorer} a safety scorer. Thread-safe.
 *
 * <p>llama-server is asked for the pooled vector, and the model's small head is applied here. Any
 * other server is asked on vLLM's {@code /classify}. Given the model's files, a classifier sends
 * token ids; without them it sends text.
 *
 * <p>Its methods throw {@code InferenceException} if the call fails, and {@link ScoringException}
 * if the answer makes no sense.
 */
public final class Classifier implements AutoCloseable {
  /** The files of a model that {@link Builder#model(Map)} reads. A model has some of them. */
  public static final List<String> FILE_NAMES =
      Stream.concat(
              Stream.of(ClassifierConfig.FILE_NAME, ClassifierHead.FILE_NAME),
              Tokenizer.FILE_NAMES.stream())
          .distinct()
          .toList();

  private static final int MAX_FILE_BYTES = 256 << 20;

  private final Optional<LocalModel> model;
  private final List<String> labels;
  private final ScoringServer server;

  private Classifier(Builder builder) {
    boolean pooled = builder.endpoint.dialect() == Dialect.LLAMA_CPP;
    this.model =
        builder.files.isEmpty() && !pooled
            ? Optional.empty()
            : Optional.of(LocalModel.of(builder.files, pooled, builder.contextLength));
    this.labels = model.map(local -> local.config().labels()).orElse(builder.labels);
    this.server = new ScoringServer(builder.endpoint, builder.credentials, builder.timeout);
  }

  public static Builder builder(Endpoint endpoint) {
    return new Builder(endpoint);
  }

  /** The model's labels. Empty for a remote model whose builder was given none. */
  public List<String> labels() {
    return labels;
  }

  /**
   * Classifies plain texts in one request, and returns a result for each.
   *
   * @throws IllegalArgumentException if one is longer than the model's context
   */
  public List<Classification> classify(List<String> texts) {
    if (texts.isEmpty()) {
      return List.of();
    }
    return model.isPresent()
        ? ofIds(model.get(), texts.stream().map(model.get()::encode).toList(), false)
        : ofTexts(texts.stream().map(ControlTokenEscaping::defuse).toList());
  }

  /** A result for each part of a text, which is one unless it is longer than the context. */
  List<Classification> classifyInParts(String text) {
    return model.isPresent()
        ? ofIds(model.get(), model.get().encodeInParts(text), false)
        : classify(List.of(text));
  }

  /** For ranking: a model with a single output gives its logit where it can. */
  List<Classification> classify(
      List<Conversation> conversations, PromptFormatter formatter, int maxInputTokens) {
    Stream<Conversation> each = conversations.stream();
    return model.isPresent()
        ? ofIds(
            model.get(),
            each.map(c -> model.get().encode(c, formatter, maxInputTokens)).toList(),
            labels.size() == 1)
        : ofTexts(each.map(c -> EstimatedTokens.format(c, formatter, maxInputTokens)).toList());
  }

  void requireLabel(String label) {
    if (!labels.isEmpty() && !labels.contains(label)) {
      throw new IllegalArgumentException(
          "The classifier has no label " + label + ". It has " + labels + ".");
    }
  }

  private List<Classification> ofIds(LocalModel local, List<int[]> inputs, boolean needsLogits) {
    ObjectNode request = server.request();
    request.set("input", Json.tree(inputs));
    Stream<double[]> logits;
    if (local.head().isPresent()) {
      logits =
          server
              .post("/v1/embeddings", request.put("embd_normalize", -1), "data", inputs.size())
              .stream()
              .map(entry -> local.head().get().logits(ScoringServer.numbers(entry, "embedding")));
    } else if (needsLogits) {
      // In float32, every reward above 17 has a probability of exactly 1, and they would all tie.
      request.put("add_special_tokens", false).put("use_activation", false);
      logits =
          server.post("/classify", request, "data", inputs.size()).stream()
              .map(entry -> ScoringServer.numbers(entry, "probs"));
    } else {
      return classifiedByServer(request.put("add_special_tokens", false), inputs.size());
    }
    return logits
        .map(each -> new Classification(byLabel(local.config().probabilities(each)), byLabel(each)))
        .toList();
  }

  private List<Classification> ofTexts(List<String> texts) {
    ObjectNode request = server.request();
    texts.forEach(request.putArray("input")::add);
    return classifiedByServer(request, texts.size());
  }

  private List<Classification> classifiedByServer(ObjectNode request, int inputs) {
    return server.post("/classify", request, "data", inputs).stream()
        .map(entry -> new Classification(byLabel(ScoringServer.numbers(entry, "probs")), Map.of()))
        .toList();
  }

  private Map<String, Double> byLabel(double[] values) {
    if (!labels.isEmpty() && labels.size() != values.length) {
      throw new ScoringException(
          "The model gave " + values.length + " values, but its labels are " + labels + ".");
    }
    Map<String, Double> byLabel = new LinkedHashMap<>();
    IntStream.range(0, values.length)
        .forEach(
            i ->
                byLabel.put(
                    labels.isEmpty() ? ClassifierConfig.defaultLabel(i) : labels.get(i),
                    values[i]));
    return byLabel;
  }

  /** Cancels the calls in progress, and frees the connections and the tokenizer. */
  @Override
  public void close() {
    server.close();
    model.ifPresent(local -> local.tokenizer().close());
  }

  /** The options of a classifier. Not thread-safe. */
  public static final class Builder {
    private final Endpoint endpoint;
    private Map<String, byte[]> files = Map.of();
    private List<String> labels = List.of();
    private int contextLength = Integer.MAX_VALUE;
    private Credentials credentials = Credentials.environment();
    private Duration timeout = Duration.ofSeconds(30);

    private Builder(Endpoint endpoint) {
      this.endpoint = endpoint;
    }

    /** The model's {@link #FILE_NAMES}, by name. llama-server needs those of a GGUF artifact. */
    public Builder model(Map<String, byte[]> filesByName) {
      if (!filesByName.containsKey(ClassifierConfig.FILE_NAME)) {
        throw new IllegalArgumentException("The classifier's files include no config.json.");
      }
      this.files = Map.copyOf(filesByName);
      return this;
    }

    /** The same, from a folder. */
    public Builder model(Path folder) {
      Map<String, byte[]> found = new HashMap<>();
      for (String name : FILE_NAMES) {
        if (name.equals(ClassifierConfig.FILE_NAME) || Files.exists(folder.resolve(name))) {
          found.put(name, TextFiles.readBytes(folder.resolve(name), MAX_FILE_BYTES));
        }
      }
      return model(found);
    }

    /** Names the outputs of a model whose files are not given. Default: LABEL_0, LABEL_1… */
    public Builder labels(String... labels) {
      this.labels = List.of(labels);
      return this;
    }

    /** The longest input that the server takes, in tokens, where that is less than the model's. */
    public Builder contextLength(int tokens) {
      if (tokens < LocalModel.SMALLEST_CONTEXT) {
        throw new IllegalArgumentException("A context of " + tokens + " tokens holds no text.");
      }
      this.contextLength = tokens;
      return this;
    }

    /** Where the endpoint's credential is found. Default: environment variables. */
    public Builder credentials(Credentials credentials) {
      this.credentials = credentials;
      return this;
    }

    /** For each request. Default: 30 seconds. */
    public Builder timeout(Duration timeout) {
      this.timeout = timeout;
      return this;
    }

    /** Loads the tokenizer and the head. It does not call the server. */
    public Classifier build() {
      if (!files.isEmpty() && !labels.isEmpty()) {
        throw new IllegalArgumentException(
            "Give labels or a model, whose config.json has its own.");
      }
      return new Classifier(this);
    }
  }
}
