package dev.modelberth.openai;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * The fields of one of a request's objects. A null counts as absent, and a wrong type is refused by
 * name.
 */
record Fields(JsonNode object, String prefix) {
  static Fields of(JsonNode node, String name) {
    if (!node.isObject()) {
      throw ApiError.invalid(name, name + " must be an object.");
    }
    return new Fields(node, name + ".");
  }

  Optional<JsonNode> find(String name) {
    return Optional.ofNullable(object.get(name)).filter(value -> !value.isNull());
  }

  Optional<String> text(String name) {
    return typed(name, JsonNode::isTextual, "a string").map(JsonNode::textValue);
  }

  String requiredText(String name) {
    return text(name).orElseThrow(() -> invalid(name, "is missing"));
  }

  Optional<Double> number(String name) {
    return typed(name, JsonNode::isNumber, "a number").map(JsonNode::doubleValue);
  }

  Optional<Long> whole(String name) {
    return typed(
            name,
            value -> value.canConvertToExactIntegral() && value.canConvertToLong(),
            "a whole number")
        .map(JsonNode::longValue);
  }

  boolean flag(String name) {
    return typed(name, JsonNode::isBoolean, "true or false")
        .map(JsonNode::booleanValue)
        .orElse(false);
  }

  ApiError invalid(String name, String fault) {
    return ApiError.invalid(prefix + name, prefix + name + " " + fault + ".");
  }

  private Optional<JsonNode> typed(String name, Predicate<JsonNode> isRight, String type) {
    Optional<JsonNode> value = find(name);
    if (value.filter(isRight.negate()).isPresent()) {
      throw invalid(name, "must be " + type);
    }
    return value;
  }
}
