package dev.modelberth.openai;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.modelberth.chat.ChatRequest;
import dev.modelberth.inference.GenerationParams;
import java.io.CharConversionException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.StreamSupport;

/**
 * The body of a call to {@code /v1/chat/completions}. A field that would change the reply is
 * honoured or refused, never ignored.
 *
 * @param request without a deadline or consumers
 */
record CompletionCall(
    String model,
    ChatRequest request,
    Optional<Duration> deadline,
    boolean stream,
    boolean streamUsage) {
  private static final int MOST_STOP_WORDS = 16;
  private static final int LONGEST_STOP_WORD = 256;

  private static final ObjectMapper MAPPER =
      new ObjectMapper(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxNestingDepth(32).build())
                  .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                  .build())
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  private static final Set<String> READ =
      Set.of(
          "model",
          "messages",
          "stream",
          "stream_options",
          "temperature",
          "top_p",
          "top_k",
          "min_p",
          "presence_penalty",
          "frequency_penalty",
          "max_tokens",
          "max_completion_tokens",
          "stop",
          "seed",
          "user",
          "prompt_cache_key",
          "safety_identifier",
          "deadline");

  private static final Set<String> WITHOUT_EFFECT =
      Set.of("metadata", "service_tier", "parallel_tool_calls", "prompt_cache_retention");

  /**
   * What can't be done, each with the values in JSON that ask for none of it. Clients send those
   * unasked.
   */
  private static final Map<String, Set<String>> ONLY_AS =
      Map.ofEntries(
          Map.entry("n", Set.of("1")),
          Map.entry("tools", Set.of("[]")),
          Map.entry("functions", Set.of("[]")),
          Map.entry("tool_choice", Set.of("\"none\"", "\"auto\"")),
          Map.entry("function_call", Set.of("\"none\"", "\"auto\"")),
          Map.entry("response_format", Set.of("{\"type\":\"text\"}")),
          Map.entry("modalities", Set.of("[\"text\"]")),
          Map.entry("logit_bias", Set.of("{}")),
          Map.entry("logprobs", Set.of("false")),
          Map.entry("top_logprobs", Set.of("0")),
          Map.entry("store", Set.of("false")));

  static CompletionCall parse(byte[] json) throws IOException {
    Fields body = new Fields(object(json), "");
    body.object().properties().forEach(field -> requireSupported(field.getKey(), field.getValue()));
    ChatRequest.Builder request = ChatRequest.builder(Messages.read(body));
    List<Consumer<GenerationParams.Builder>> settings = settings(body);
    if (!settings.isEmpty()) {
      request.generation(
          generation -> {
            settings.forEach(setting -> setting.accept(generation));
            return generation;
          });
    }
    // llama-server takes -1 to mean no seed.
    body.whole("seed").ifPresent(seed -> request.seed(Long.hashCode(seed) & Integer.MAX_VALUE));
    body.text("prompt_cache_key")
        .or(() -> body.text("user"))
        .or(() -> body.text("safety_identifier"))
        .filter(key -> !key.isEmpty())
        .ifPresent(request::key);
    return new CompletionCall(
        body.requiredText("model"),
        request.build(),
        deadline(body),
        body.flag("stream"),
        body.find("stream_options")
            .filter(options -> Fields.of(options, "stream_options").flag("include_usage"))
            .isPresent());
  }

  private static JsonNode object(byte[] json) throws IOException {
    try {
      JsonNode body = MAPPER.readTree(json);
      if (!body.isObject()) {
        throw ApiError.invalid(null, "The body must be a JSON object.");
      }
      return body;
    } catch (JsonProcessingException e) {
      throw ApiError.invalid(null, "The body is not JSON: " + e.getOriginalMessage());
    } catch (CharConversionException e) {
      throw ApiError.invalid(null, "The body is not UTF-8.");
    }
  }

  private static void requireSupported(String name, JsonNode value) {
    Set<String> harmless = ONLY_AS.getOrDefault(name, Set.of());
    if (!(value.isNull()
        || READ.contains(name)
        || WITHOUT_EFFECT.contains(name)
        || harmless.contains(value.toString()))) {
      throw ApiError.unsupported(
          name,
          harmless.isEmpty()
              ? name
              : name + ", except as " + String.join(" or ", new TreeSet<>(harmless)));
    }
  }

  private static List<Consumer<GenerationParams.Builder>> settings(Fields body) {
    List<Consumer<GenerationParams.Builder>> settings = new ArrayList<>();
    body.number("temperature").ifPresent(value -> settings.add(g -> g.temperature(value)));
    body.number("top_p").ifPresent(value -> settings.add(g -> g.topP(value)));
    body.number("min_p").ifPresent(value -> settings.add(g -> g.minP(value)));
    body.number("presence_penalty").ifPresent(value -> settings.add(g -> g.presencePenalty(value)));
    body.number("frequency_penalty")
        .ifPresent(value -> settings.add(g -> g.frequencyPenalty(value)));
    count(body, "top_k", 0).ifPresent(value -> settings.add(g -> g.topK(value)));
    count(body, "max_completion_tokens", 1)
        .or(() -> count(body, "max_tokens", 1))
        .ifPresent(value -> settings.add(g -> g.maxOutputTokens(value)));
    body.find("stop")
        .map(stop -> stopWords(body, stop))
        .ifPresent(words -> settings.add(g -> g.stopWords(words)));
    return settings;
  }

  private static Optional<Integer> count(Fields body, String name, int least) {
    Optional<Long> count = body.whole(name);
    if (count.filter(value -> value < least).isPresent()) {
      throw body.invalid(name, "must be at least " + least);
    }
    return count.map(value -> (int) Math.min(value, Integer.MAX_VALUE));
  }

  private static List<String> stopWords(Fields body, JsonNode stop) {
    List<JsonNode> words =
        stop.isArray() ? StreamSupport.stream(stop.spliterator(), false).toList() : List.of(stop);
    if (words.size() > MOST_STOP_WORDS
        || !words.stream()
            .allMatch(
                word ->
                    word.isTextual()
                        && !word.textValue().isEmpty()
                        && word.textValue().length() <= LONGEST_STOP_WORD)) {
      throw body.invalid(
          "stop",
          "must be up to %d strings, each of 1 to %d characters"
              .formatted(MOST_STOP_WORDS, LONGEST_STOP_WORD));
    }
    return words.stream().map(JsonNode::textValue).toList();
  }

  private static Optional<Duration> deadline(Fields body) {
    Optional<Duration> deadline =
        body.number("deadline").map(seconds -> Duration.ofMillis(Math.round(seconds * 1000)));
    if (deadline.filter(time -> time.toMillis() < 1).isPresent()) {
      throw body.invalid("deadline", "must be at least 0.001 seconds");
    }
    return deadline;
  }
}
