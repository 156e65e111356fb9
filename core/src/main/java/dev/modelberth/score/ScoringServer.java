package dev.modelberth.score;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.internal.Transport;
import dev.modelberth.internal.Json;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/** The routes of a server that answer a batch of inputs with an indexed list. */
final class ScoringServer implements AutoCloseable {
  private final Endpoint endpoint;
  private final Transport transport;
  private final Duration timeout;

  ScoringServer(Endpoint endpoint, Credentials credentials, Duration timeout) {
    this.endpoint = endpoint;
    this.transport = new Transport(credentials);
    this.timeout = timeout;
  }

  ObjectNode request() {
    return Json.object().put("model", endpoint.model());
  }

  /** The entries of the answer's {@code list}, in the order of the inputs whatever theirs was. */
  List<JsonNode> post(String path, ObjectNode request, String list, int inputs) {
    JsonNode answer = transport.postJson(endpoint, path, request, timeout);
    JsonNode[] entries = new JsonNode[inputs];
    for (JsonNode entry : answer.path(list)) {
      int index = entry.path("index").asInt(-1);
      if (index >= 0 && index < inputs) {
        entries[index] = entry;
      }
    }
    if (answer.path(list).size() != inputs || Arrays.asList(entries).contains(null)) {
      throw ScoringException.unexpected(inputs + " results from " + endpoint.resolve(path), answer);
    }
    return List.of(entries);
  }

  static double number(JsonNode value) {
    if (!value.isNumber()) {
      throw ScoringException.unexpected("a number", value.isMissingNode() ? "nothing" : value);
    }
    return value.asDouble();
  }

  static double[] numbers(JsonNode entry, String field) {
    if (!entry.path(field).isArray() || entry.path(field).isEmpty()) {
      throw ScoringException.unexpected("a list of numbers as " + field, entry);
    }
    return entry.path(field).valueStream().mapToDouble(ScoringServer::number).toArray();
  }

  @Override
  public void close() {
    transport.close();
  }
}
