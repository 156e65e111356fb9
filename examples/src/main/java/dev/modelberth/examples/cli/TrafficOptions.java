package dev.modelberth.examples.cli;

import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.stress.Protocol;
import dev.modelberth.stress.StressCheck;
import dev.modelberth.stress.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What {@code stress} and {@code profile} share: where requests go, and what they hold. */
final class TrafficOptions {
  private static final int MAX_SETTLING_REQUESTS = 100;

  @Parameters(paramLabel = "URL", description = "The server's base, with or without /v1.")
  private String url = "";

  @Option(
      names = "--model",
      required = true,
      paramLabel = "NAME",
      description = "The model's name on the server.")
  private String model = "";

  @Option(
      names = "--require",
      split = ",",
      paramLabel = "TARGET",
      description =
          "Such as p90=3s, mean=2s, ttft.p99=250ms, tpot.p50=20ms, throughput=10, tokens=500, goodput=8 or failures=1%%. Repeatable.")
  private List<String> targets = new ArrayList<>();

  @Option(
      names = "--confidence",
      paramLabel = "LEVEL",
      description = "Judge targets on confidence bounds at this level, such as 0.95.")
  private @Nullable Double confidence;

  @Option(names = "--stream", description = "Stream the replies, and time their tokens.")
  private boolean stream;

  @Option(
      names = "--warmup",
      paramLabel = "N",
      description = "Requests to send first, or 'auto' for until latency settles. Default: 0")
  private String warmUp = "0";

  @Option(names = "--timeout", paramLabel = "TIME", description = "Of one request. Default: 60s")
  private @Nullable Duration timeout;

  @Option(
      names = "--stall-timeout",
      paramLabel = "TIME",
      description = "The longest pause between two pieces of a stream's text.")
  private @Nullable Duration stallTimeout;

  @Option(
      names = "--input-tokens",
      paramLabel = "N",
      description = "About how long a prompt is. Default: 128")
  private @Nullable Integer inputTokens;

  @Option(
      names = "--output-tokens",
      paramLabel = "N",
      description = "The most that a reply is. Default: 64")
  private @Nullable Integer outputTokens;

  @Option(names = "--ignore-eos", description = "Have every reply run to its full length.")
  private boolean ignoreEos;

  @Option(
      names = "--generation",
      paramLabel = "JSON",
      description = "Generation parameters, such as {\"best_of\": 4}. Default: the server's")
  private @Nullable String generation;

  @Option(names = "--seed", paramLabel = "N", description = "Repeat the prompts of an earlier run.")
  private @Nullable Long seed;

  @Option(names = "--chat", description = "Call /v1/chat/completions.")
  private boolean chat;

  @Option(
      names = "--dialect",
      paramLabel = "NAME",
      description = "openai, vllm or llama.cpp. Default: openai")
  private String dialect = "openai";

  @Option(names = "--header", paramLabel = "'NAME: VALUE'", description = "Repeatable.")
  private List<String> headers = new ArrayList<>();

  @Option(
      names = "--api-key-env",
      paramLabel = "VARIABLE",
      description = "The environment variable that holds the bearer token.")
  private @Nullable String keyVariable;

  Endpoint endpoint() {
    Endpoint.Builder endpoint = Endpoint.builder(url, model).dialect(dialect());
    for (String header : headers) {
      String[] parts = header.split(":", 2);
      if (parts.length < 2) {
        throw new IllegalArgumentException("Write a --header as 'NAME: VALUE'.");
      }
      if (parts[0].strip().equalsIgnoreCase("authorization")) {
        throw new IllegalArgumentException(
            "Put the key in an environment variable, and name that with --api-key-env.");
      }
      endpoint.header(parts[0].strip(), parts[1]);
    }
    return (keyVariable == null ? endpoint : endpoint.credential(keyVariable)).build();
  }

  boolean hasTargets() {
    return !targets.isEmpty() || confidence != null;
  }

  StressCheck.Builder check() {
    StressCheck.Builder check = StressCheck.builder().stream(stream).ignoreEos(ignoreEos);
    check.protocol(chat ? Protocol.chat() : Protocol.completions());
    targets.forEach(target -> check.require(Target.parse(target)));
    if (warmUp.equals("auto")) {
      check.warmUpUntilSettled(MAX_SETTLING_REQUESTS);
    } else if (warmUp.matches("-?\\d{1,9}")) {
      check.warmUp(Integer.parseInt(warmUp));
    } else {
      throw new IllegalArgumentException(
          "--warmup takes a number or 'auto', not '" + warmUp + "'.");
    }
    GenerationParams params = GenerationParams.builder().maxInputTokens(128).build();
    if (generation != null) {
      params = GenerationParams.parse(generation);
      check.generation(params);
    }
    check.tokens(
        Objects.requireNonNullElse(inputTokens, params.maxInputTokens()),
        Objects.requireNonNullElse(outputTokens, params.maxOutputTokens()));
    if (confidence != null) {
      check.confidence(confidence);
    }
    if (timeout != null) {
      check.timeout(timeout);
    }
    if (stallTimeout != null) {
      check.stallTimeout(stallTimeout);
    }
    return seed == null ? check : check.seed(seed);
  }

  private Dialect dialect() {
    return switch (dialect.toLowerCase(Locale.ROOT)) {
      case "openai" -> Dialect.OPENAI;
      case "vllm" -> Dialect.VLLM;
      case "llama.cpp", "llama_cpp" -> Dialect.LLAMA_CPP;
      default ->
          throw new IllegalArgumentException(
              "--dialect is openai, vllm or llama.cpp, not '" + dialect + "'.");
    };
  }
}
