package dev.modelberth.inference.internal;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.inference.Input;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Writes request bodies in an endpoint's dialect. Once it is set up, any thread may write. */
public final class RequestWriter {
  /** vLLM's order. llama-server's own applies the temperature last, and has more samplers. */
  private static final List<String> SAMPLERS =
      List.of("penalties", "top_k", "temperature", "min_p", "top_p");

  /**
   * llama-server runs even a plain completion through its parser of chat replies, and answers 500
   * if a sampled byte is not UTF-8. This parser, in its serialized form, matches without reading.
   */
  private static final String NO_PARSER =
      "{\"parsers\":[{\"type\":\"epsilon\"}],\"rules\":{},\"root\":0}";

  private final Endpoint endpoint;
  private final GenerationParams params;
  private boolean sampling = true;
  private boolean stream;
  private boolean logProbabilities;
  private boolean ignoreEos;
  private List<Integer> stopTokenIds = List.of();
  private List<String> keptTokens = List.of();
  private OptionalInt seed = OptionalInt.empty();

  public RequestWriter(Endpoint endpoint, GenerationParams params) {
    this.endpoint = endpoint;
    this.params = params;
  }

  public static String path(Input input) {
    return input instanceof Input.Messages ? "/v1/chat/completions" : "/v1/completions";
  }

  /** If false, only the length and number of the candidates are sent. */
  public RequestWriter sampling(boolean sampling) {
    this.sampling = sampling;
    return this;
  }

  public RequestWriter stream(boolean stream) {
    this.stream = stream;
    return this;
  }

  public RequestWriter logProbabilities(boolean logProbabilities) {
    this.logProbabilities = logProbabilities;
    return this;
  }

  /** If true, nothing but its length ends a reply. */
  public RequestWriter ignoreEos(boolean ignoreEos) {
    this.ignoreEos = ignoreEos;
    return this;
  }

  public RequestWriter stopTokenIds(List<Integer> stopTokenIds) {
    this.stopTokenIds = stopTokenIds;
    return this;
  }

  public RequestWriter keptTokens(List<String> keptTokens) {
    this.keptTokens = keptTokens;
    return this;
  }

  public RequestWriter seed(OptionalInt seed) {
    this.seed = seed;
    return this;
  }

  public byte[] write(Input input) {
    ByteArrayBuilder bytes = new ByteArrayBuilder(2048);
    try (JsonGenerator json = Json.FACTORY.createGenerator(bytes)) {
      json.writeStartObject();
      for (Map.Entry<String, String> field : endpoint.fields().entrySet()) {
        json.writeFieldName(field.getKey());
        json.writeRawValue(field.getValue());
      }
      json.writeStringField("model", endpoint.model());
      writeInput(json, input);
      writeShape(json, input);
      if (endpoint.dialect() == Dialect.LLAMA_CPP && !(input instanceof Input.Messages)) {
        json.writeStringField("chat_parser", NO_PARSER);
      }
      if (sampling) {
        writeSampling(json);
        if (endpoint.dialect() == Dialect.VLLM) {
          writeForVllm(json);
        } else if (endpoint.dialect() == Dialect.LLAMA_CPP) {
          writeForLlamaCpp(json, input);
        }
      }
      json.writeEndObject();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  private static void writeInput(JsonGenerator json, Input input) throws IOException {
    if (input instanceof Input.Text text) {
      json.writeStringField("prompt", text.text());
    } else if (input instanceof Input.Tokens tokens) {
      int[] ids = tokens.ids();
      json.writeFieldName("prompt");
      json.writeArray(ids, 0, ids.length);
    } else if (input instanceof Input.Messages chat) {
      json.writeArrayFieldStart("messages");
      for (Input.Message message : chat.messages()) {
        json.writeStartObject();
        json.writeStringField("role", message.role());
        json.writeStringField("content", message.content());
        json.writeEndObject();
      }
      json.writeEndArray();
    }
  }

  private void writeShape(JsonGenerator json, Input input) throws IOException {
    json.writeNumberField("max_tokens", params.maxOutputTokens());
    if (params.bestOf() > 1) {
      json.writeNumberField("n", params.bestOf());
    }
    json.writeBooleanField("stream", stream);
    if (stream) {
      json.writeObjectFieldStart("stream_options");
      json.writeBooleanField("include_usage", true);
      json.writeEndObject();
    }
    if (logProbabilities && input instanceof Input.Messages) {
      json.writeBooleanField("logprobs", true);
      json.writeNumberField("top_logprobs", 1);
    } else if (logProbabilities) {
      json.writeNumberField("logprobs", 1);
    }
    if (ignoreEos) {
      json.writeBooleanField("ignore_eos", true);
    }
    if (seed.isPresent()) {
      json.writeNumberField("seed", seed.getAsInt());
    }
  }

  private void writeSampling(JsonGenerator json) throws IOException {
    json.writeNumberField("temperature", params.temperature());
    json.writeNumberField("top_p", params.topP());
    json.writeNumberField("presence_penalty", params.presencePenalty());
    json.writeNumberField("frequency_penalty", params.frequencyPenalty());
    if (endpoint.dialect() != Dialect.OPENAI) {
      json.writeNumberField("top_k", params.topK());
      json.writeNumberField("min_p", params.minP());
    }
    if (!ignoreEos) {
      writeStrings(json, "stop", params.stopWords());
    }
  }

  private void writeForVllm(JsonGenerator json) throws IOException {
    json.writeNumberField("repetition_penalty", 1.0); // Else generation_config.json decides.
    json.writeBooleanField("skip_special_tokens", keptTokens.isEmpty());
    if (!keptTokens.isEmpty()) {
      json.writeBooleanField("spaces_between_special_tokens", false);
    }
    if (!ignoreEos && !stopTokenIds.isEmpty()) {
      json.writeFieldName("stop_token_ids");
      json.writeArray(stopTokenIds.stream().mapToInt(id -> id).toArray(), 0, stopTokenIds.size());
    }
  }

  private void writeForLlamaCpp(JsonGenerator json, Input input) throws IOException {
    writeStrings(json, "samplers", SAMPLERS);
    json.writeNumberField("repeat_penalty", 1.0);
    json.writeNumberField("mirostat", 0);
    json.writeNumberField("dynatemp_range", 0);
    // A control token is otherwise dropped from the text before it is searched for stop words.
    writeStrings(
        json,
        "preserved_tokens",
        Stream.concat(params.stopWords().stream(), keptTokens.stream()).toList());
    boolean penalized = params.presencePenalty() != 0 || params.frequencyPenalty() != 0;
    if (penalized && input instanceof Input.Tokens tokens) {
      int[] prompt = tokens.ids();
      json.writeNumberField("repeat_last_n", (long) prompt.length + params.maxOutputTokens());
      writeRefunds(json, prompt);
    } else {
      json.writeNumberField("repeat_last_n", params.maxOutputTokens());
    }
  }

  /**
   * vLLM penalizes the tokens of the reply alone, and llama-server those of the prompt too. A bias
   * gives the prompt's share back. One difference stays: a token that is in the prompt never pays
   * the presence penalty.
   */
  private void writeRefunds(JsonGenerator json, int[] prompt) throws IOException {
    Map<Integer, Integer> counts = new TreeMap<>();
    for (int id : prompt) {
      counts.merge(id, 1, Integer::sum);
    }
    json.writeObjectFieldStart("logit_bias");
    for (Map.Entry<Integer, Integer> token : counts.entrySet()) {
      json.writeNumberField(
          token.getKey().toString(),
          params.presencePenalty() + params.frequencyPenalty() * token.getValue());
    }
    json.writeEndObject();
  }

  private static void writeStrings(JsonGenerator json, String name, List<String> values)
      throws IOException {
    if (!values.isEmpty()) {
      json.writeFieldName(name);
      json.writeArray(values.toArray(String[]::new), 0, values.size());
    }
  }
}
