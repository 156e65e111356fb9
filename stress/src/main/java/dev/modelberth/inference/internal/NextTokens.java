package dev.modelberth.inference.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceException;
import dev.modelberth.inference.InferenceException.Reason;
import dev.modelberth.inference.TokenChance;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Asks for the likeliest next tokens, and reads them from any server's shape of reply. */
public final class NextTokens {
  private static final Pattern VLLM_ID = Pattern.compile("token_id:(\\d{1,9})");

  /** Leaves room for probabilities that were computed in 16 bits. */
  private static final double MOST_TOTAL = 1.05;

  private NextTokens() {}

  public static ObjectNode request(Endpoint endpoint, int[] prompt, int count) {
    ObjectNode body = Json.object().put("model", endpoint.model());
    Arrays.stream(prompt).forEach(body.putArray("prompt")::add);
    endpoint.fields().forEach((name, value) -> body.putRawValue(name, new RawValue(value)));
    body.put("max_tokens", 1).put("logprobs", count).put("temperature", 1.0).put("top_p", 1.0);
    if (endpoint.dialect() == Dialect.VLLM) {
      body.put("return_tokens_as_token_ids", true);
    } else if (endpoint.dialect() == Dialect.LLAMA_CPP) {
      // It reports nothing for a token that ends inside a character, so it is made to pick another.
      body.putArray("logit_bias").addArray().add("a").add(1000);
    }
    return body;
  }

  /** Likeliest first, and never empty. */
  public static List<TokenChance> read(Endpoint endpoint, JsonNode reply, int count) {
    JsonNode reported = reply.at("/choices/0/logprobs");
    List<TokenChance> tokens = new ArrayList<>();
    for (JsonNode token : reported.at("/content/0/top_logprobs")) {
      OptionalInt id =
          token.path("id").isInt()
              ? OptionalInt.of(token.get("id").intValue())
              : OptionalInt.empty();
      tokens.add(new TokenChance(id, token.path("token").asText(), number(token.path("logprob"))));
    }
    for (Map.Entry<String, JsonNode> token : reported.at("/top_logprobs/0").properties()) {
      Matcher id = VLLM_ID.matcher(token.getKey());
      tokens.add(
          id.matches()
              ? new TokenChance(
                  OptionalInt.of(Integer.parseInt(id.group(1))), "", number(token.getValue()))
              : new TokenChance(OptionalInt.empty(), token.getKey(), number(token.getValue())));
    }
    double total = tokens.stream().mapToDouble(token -> Math.exp(token.logProbability())).sum();
    if (!(total > 0 && total <= MOST_TOTAL)) {
      String fault =
          tokens.isEmpty() ? "no log-probabilities" : "probabilities that add up to " + total;
      throw new InferenceException(Reason.MALFORMED, endpoint + " answered with " + fault + ".");
    }
    tokens.sort(Comparator.comparingDouble(TokenChance::logProbability).reversed());
    return List.copyOf(tokens.subList(0, Math.min(count, tokens.size())));
  }

  private static double number(JsonNode value) {
    return value.isNumber() ? value.doubleValue() : Double.NaN;
  }
}
