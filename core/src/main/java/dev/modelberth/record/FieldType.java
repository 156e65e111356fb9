package dev.modelberth.record;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.function.Function;

/**
 * A type of field. A record holds values as trees, so that it writes back what it read.
 *
 * @param read from a text record; throws {@link IllegalArgumentException} for a bad value
 * @param write to a text record, on one line
 */
record FieldType<T>(
    Function<String, JsonNode> read,
    Function<JsonNode, String> write,
    Function<JsonNode, T> decode,
    Function<T, JsonNode> encode) {}
