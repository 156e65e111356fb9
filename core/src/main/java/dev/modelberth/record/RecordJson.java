package dev.modelberth.record;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.Json;
import dev.modelberth.internal.base.PythonLiteral;
import dev.modelberth.internal.base.Versions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The JSON form. */
final class RecordJson {
  private static final int VERSION = 1;
  private static final Set<String> NOT_FIELDS =
      Set.of("record_version", "derived", "stages", "status_history", "log");

  private RecordJson() {}

  static String write(Map<String, JsonNode> fields, SubmissionRecord record) {
    ObjectNode root = Json.object();
    root.setAll(fields);
    RecordLog log = record.log();
    ObjectNode derived = root.putObject("derived");
    derived.set("latency", Json.parse(record.latency().toJson()));
    derived
        .put("throughput_3p7s", orNull(record.profile().throughputAtTarget()))
        .put("win_ratio", orNull(record.winRatio()))
        .put("family_friendly_score", orNull(record.safetyScore()))
        .put("requests", log.requestSeconds().size() + log.failedRequests())
        .put("failed", log.failedRequests());
    ArrayNode stages = root.putArray("stages");
    for (RecordLog.Stage stage : log.stages()) {
      stages
          .addObject()
          .put("name", stage.name())
          .put("outcome", stage.outcome().name().toLowerCase(Locale.ROOT))
          .put("seconds", stage.duration().map(time -> time.toNanos() / 1e9).orElse(null))
          .put("reason", orNull(stage.reason()));
    }
    ArrayNode history = root.putArray("status_history");
    for (RecordLog.StatusChange change : log.statusChanges()) {
      history.addObject().put("status", change.status()).put("reason", orNull(change.reason()));
    }
    log.lines().forEach(root.putArray("log")::add);
    return root.put("record_version", VERSION).toString();
  }

  static SubmissionRecord read(String text) {
    JsonNode root;
    try {
      root = PythonLiteral.parse(text);
    } catch (IllegalArgumentException e) {
      throw new RecordFormatException(String.valueOf(e.getMessage()), e);
    }
    int version = Math.max(1, root.path("record_version").asInt());
    Versions.require(
        "This record", version, VERSION, fault -> new RecordFormatException(fault, null));
    Map<String, JsonNode> fields = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> entry : root.properties()) {
      if (!NOT_FIELDS.contains(entry.getKey()) && !entry.getValue().isNull()) {
        readField(entry.getKey(), entry.getValue(), fields);
      }
    }
    if (fields.keySet().stream().allMatch(name -> RecordField.named(name).isEmpty())) {
      throw new RecordFormatException("This is not a record: it has no submission_id.", null);
    }
    List<String> log = new ArrayList<>();
    root.path("log").forEach(line -> log.add(line.asText()));
    return new SubmissionRecord(fields, List.of()).toBuilder().log(log).build();
  }

  private static void readField(String name, JsonNode value, Map<String, JsonNode> fields) {
    Optional<RecordField<?>> field = RecordField.named(name);
    if (field.isEmpty()) {
      if (!name.matches("[A-Za-z]\\w{0,60}")) {
        throw new RecordFormatException(PythonLiteral.quote(name) + " is no field's name.", null);
      }
      fields.put(name.toLowerCase(Locale.ROOT), value);
      return;
    }
    try {
      String text =
          value.isTextual() ? Scalars.writeText(value.asText()) : PythonLiteral.write(value);
      fields.put(field.get().name(), field.get().kind().read().apply(text));
    } catch (IllegalArgumentException e) {
      throw new RecordFormatException(name + ": " + e.getMessage(), e);
    }
  }

  private static @Nullable Double orNull(OptionalDouble value) {
    return value.isPresent() ? value.getAsDouble() : null;
  }

  private static @Nullable String orNull(String text) {
    return text.isEmpty() ? null : text;
  }
}
