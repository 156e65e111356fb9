package dev.modelberth.record;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.internal.Json;
import dev.modelberth.internal.base.PythonLiteral;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The types that a record's fields have. */
final class FieldTypes {
  static final FieldType<String> TEXT =
      new FieldType<>(
          text -> TextNode.valueOf(Scalars.text(text)),
          value -> Scalars.writeText(value.asText()),
          JsonNode::asText,
          TextNode::valueOf);

  static final FieldType<Long> COUNT = count("");

  static final FieldType<Long> COUNT_AS_FLOAT = count(".0");

  static final FieldType<Double> NUMBER =
      new FieldType<>(
          text -> DoubleNode.valueOf(Scalars.number(text)),
          PythonLiteral::write,
          JsonNode::asDouble,
          DoubleNode::valueOf);

  static final FieldType<Boolean> FLAG =
      new FieldType<>(
          text -> BooleanNode.valueOf(Scalars.flag(text)),
          PythonLiteral::write,
          JsonNode::asBoolean,
          BooleanNode::valueOf);

  static final FieldType<Instant> TIME =
      printed(text -> Scalars.time(text).toInstant(), Scalars::writeTime);

  static final FieldType<LocalDate> DATE = printed(Scalars::date, LocalDate::toString);

  static final FieldType<List<ProfileRow>> PROFILE =
      literal(true, FieldTypes::rows, FieldTypes::encodeRows);

  static final FieldType<Map<String, Long>> COUNTS =
      literal(true, FieldTypes::counts, FieldTypes::encodeCounts);

  // These two are checked when they are asked for, so that a record whose settings this library
  // would refuse can still be read.
  static final FieldType<GenerationParams> GENERATION =
      literal(
          false,
          value -> GenerationParams.parse(value.toString()),
          params -> unversioned(params.toJson()));

  static final FieldType<PromptFormatter> FORMATTER =
      literal(
          false,
          value -> PromptFormatter.parse(value.toString()),
          formatter -> unversioned(formatter.toJson()));

  private FieldTypes() {}

  private static FieldType<Long> count(String suffix) {
    return new FieldType<>(
        text -> LongNode.valueOf(Scalars.count(text)),
        value -> value.asText() + suffix,
        JsonNode::asLong,
        LongNode::valueOf);
  }

  private static <T> FieldType<T> printed(Function<String, T> parse, Function<T, String> print) {
    return new FieldType<>(
        parse.andThen(print).andThen(TextNode::valueOf),
        JsonNode::asText,
        value -> parse.apply(value.asText()),
        print.andThen(TextNode::valueOf));
  }

  private static <T> FieldType<T> literal(
      boolean checkNow, Function<JsonNode, T> decode, Function<T, JsonNode> encode) {
    return new FieldType<>(
        text -> {
          JsonNode value = PythonLiteral.parse(text);
          if (checkNow) {
            T unused = decode.apply(value);
          } else if (!value.isObject()) {
            throw Scalars.expected("a dictionary", text);
          }
          return value;
        },
        PythonLiteral::write,
        decode,
        encode);
  }

  private static JsonNode unversioned(String json) {
    return ((ObjectNode) Json.parse(json)).without("version");
  }

  private static List<ProfileRow> rows(JsonNode value) {
    if (!value.isArray()) {
      throw Scalars.expected("a list", value);
    }
    List<ProfileRow> rows = new ArrayList<>();
    for (JsonNode row : value) {
      rows.add(
          new ProfileRow(
              (int) number(row, "batch_size"),
              number(row, "throughput"),
              number(row, "latency_mean"),
              number(row, "latency_p50"),
              number(row, "latency_p90")));
    }
    return List.copyOf(rows);
  }

  private static JsonNode encodeRows(List<ProfileRow> rows) {
    ArrayNode array = Json.object().arrayNode();
    for (ProfileRow row : rows) {
      array
          .addObject()
          .put("batch_size", row.batchSize())
          .put("throughput", row.throughput())
          .put("latency_mean", row.latencyMean())
          .put("latency_p50", row.latencyP50())
          .put("latency_p90", row.latencyP90());
    }
    return array;
  }

  private static Map<String, Long> counts(JsonNode value) {
    if (!value.isObject()) {
      throw Scalars.expected("a dictionary", value);
    }
    Map<String, Long> counts = new LinkedHashMap<>();
    value.properties().forEach(e -> counts.put(e.getKey(), Scalars.count(e.getValue().asText())));
    return Collections.unmodifiableMap(counts);
  }

  private static JsonNode encodeCounts(Map<String, Long> counts) {
    ObjectNode object = Json.object();
    counts.forEach(object::put);
    return object;
  }

  private static double number(JsonNode row, String name) {
    JsonNode value = row.path(name);
    if (!value.isNumber() || !(value.asDouble() >= 0 && Double.isFinite(value.asDouble()))) {
      throw new IllegalArgumentException("Each step needs a " + name + " from 0 up.");
    }
    return value.asDouble();
  }
}
