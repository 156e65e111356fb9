package dev.modelberth.arena;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.IOException;
import java.io.InputStream;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;

/** Reads votes from JSON objects, one after another or in an array. */
final class JsonVotes {
  private final Map<String, VoteColumn> columns = new HashMap<>();
  private final Map<String, VoteRowParser.Model> models = new HashMap<>();
  private final Map<String, VoteRowParser.WinnerField> winners = new HashMap<>();
  private final Map<VoteColumn, String> fields = new EnumMap<>(VoteColumn.class);

  private JsonVotes() {}

  static void read(InputStream in, long firstLine, VoteRowParser ballots) throws IOException {
    JsonFactory factory =
        JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS, JsonReadFeature.ALLOW_TRAILING_COMMA)
            .build();
    JsonVotes votes = new JsonVotes();
    try (JsonParser json = factory.createParser(in)) {
      try {
        for (JsonToken token = json.nextToken(); token != null; token = json.nextToken()) {
          ballots.line = firstLine - 1 + json.currentTokenLocation().getLineNr();
          if (token == JsonToken.START_OBJECT) {
            votes.count(json, ballots);
          } else if (token.isScalarValue()) {
            throw new IllegalArgumentException("A vote must be a JSON object.");
          }
        }
      } catch (JsonProcessingException e) {
        // An object that was cut short fails on a later line than the one at fault.
        if (!json.getParsingContext().inObject()) {
          ballots.line = firstLine - 1 + json.currentLocation().getLineNr();
        }
        throw new IllegalArgumentException("This is not JSON: " + e.getOriginalMessage(), e);
      }
    }
  }

  private void count(JsonParser json, VoteRowParser ballots) throws IOException {
    fields.clear();
    for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
      VoteColumn column = columns.computeIfAbsent(name, VoteColumn::named);
      JsonToken value = json.nextToken();
      if (column != VoteColumn.OTHER && value.isScalarValue() && value != JsonToken.VALUE_NULL) {
        fields.put(column, json.getText());
      }
      json.skipChildren();
    }
    boolean sides = fields.containsKey(VoteColumn.LEFT) && fields.containsKey(VoteColumn.RIGHT);
    ballots.count(
        models.computeIfAbsent(
            field(sides ? VoteColumn.LEFT : VoteColumn.MODEL_A), VoteRowParser.Model::new),
        models.computeIfAbsent(
            field(sides ? VoteColumn.RIGHT : VoteColumn.MODEL_B), VoteRowParser.Model::new),
        ballots.gap(field(VoteColumn.LEFT_LENGTH), field(VoteColumn.RIGHT_LENGTH)),
        winners.computeIfAbsent(field(VoteColumn.WINNER), VoteRowParser.WinnerField::new));
  }

  private String field(VoteColumn column) {
    return fields.getOrDefault(column, "");
  }
}
