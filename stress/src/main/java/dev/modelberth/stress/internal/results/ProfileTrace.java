package dev.modelberth.stress.internal.results;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.stress.Latencies;
import dev.modelberth.stress.Metric;
import dev.modelberth.stress.Percentile;
import dev.modelberth.stress.internal.JsonValues;
import dev.modelberth.stress.internal.statistics.Timeline;
import java.util.ArrayList;
import java.util.List;

/** What a profile's report shows beyond its steps. Steps that were measured elsewhere have none. */
public record ProfileTrace(
    String model, String url, List<Leg> legs, List<Timeline.Slice> timeline) {
  public static final ProfileTrace NONE = new ProfileTrace("", "", List.of(), List.of());

  /**
   * A step, in the order that they ran.
   *
   * @param from seconds into the timeline
   * @param ladder its latency at each of {@link Percentile#LADDER}, or nothing if all requests
   *     failed
   */
  public record Leg(int concurrency, double from, List<Double> ladder) {}

  public static ProfileTrace of(Endpoint endpoint, List<Figures> steps) {
    List<Leg> legs = new ArrayList<>();
    Timeline timeline = new Timeline();
    double from = 0;
    for (Figures step : steps) {
      Latencies latency = step.time(Metric.LATENCY);
      List<Double> ladder =
          Percentile.LADDER.stream()
              .flatMap(rung -> latency.seconds(rung).stream().boxed())
              .toList();
      legs.add(new Leg((int) step.setup().load().level(), from, ladder));
      for (Timeline.Slice slice : step.timeline()) {
        timeline.add(slice, from);
      }
      from += step.seconds();
    }
    return new ProfileTrace(
        endpoint.model(), endpoint.resolve("").toString(), List.copyOf(legs), timeline.slices());
  }

  public static ProfileTrace read(JsonNode node) {
    return new ProfileTrace(
        node.path("model").asText(),
        node.path("url").asText(),
        JsonValues.list(
            node.path("steps"),
            leg ->
                new Leg(
                    leg.path("batch_size").asInt(),
                    leg.path("from").asDouble(),
                    JsonValues.list(leg.path("ladder"), JsonNode::asDouble))),
        Timeline.read(node.path("timeline")));
  }

  public void write(ObjectNode node) {
    ArrayNode rows = node.put("model", model).put("url", url).putArray("steps");
    for (Leg leg : legs) {
      ObjectNode row = rows.addObject().put("batch_size", leg.concurrency).put("from", leg.from);
      leg.ladder.forEach(row.putArray("ladder")::add);
    }
    Timeline.write(timeline, node.putArray("timeline"));
  }
}
