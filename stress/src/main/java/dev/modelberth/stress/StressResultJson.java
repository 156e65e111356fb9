package dev.modelberth.stress;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.inference.internal.Json;
import dev.modelberth.stress.internal.JsonValues;
import dev.modelberth.stress.internal.Units;
import dev.modelberth.stress.internal.load.Load;
import dev.modelberth.stress.internal.results.Figures;
import dev.modelberth.stress.internal.statistics.Histogram;
import dev.modelberth.stress.internal.statistics.Timeline;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** The stored form of a {@link StressResult}, with what people read first at the top. */
final class StressResultJson {
  private static final int VERSION = 1;

  private StressResultJson() {}

  static String write(StressResult result) {
    Figures figures = result.figures;
    Figures.Rates rates = figures.rates();
    ObjectNode root = Json.object().put("version", VERSION);
    put(root, result.verdict())
        .put("interrupted", result.interrupted())
        .put("requests", result.requests())
        .put("failed", result.failed())
        .put("seconds", figures.seconds())
        .put("throughput", rates.throughput())
        .put("steady_throughput", JsonValues.orNull(rates.steadyThroughput()))
        .put("goodput", JsonValues.orNull(rates.goodput()))
        .put("token_throughput", JsonValues.orNull(rates.tokens()))
        .put("cached_share", JsonValues.orNull(rates.cachedShare()));
    ObjectNode spread = Json.object();
    for (Metric metric : Metric.values()) {
      boolean measured = metric == Metric.LATENCY || figures.setup().stream();
      root.set(Json.name(metric), measured ? figures.time(metric).summary() : null);
      spread.set(Json.name(metric), figures.time(metric).spread());
    }
    ArrayNode targets = root.putArray("targets");
    result
        .targets()
        .forEach(
            (target, verdict) ->
                put(targets.addObject().put("target", target.toString()), verdict));
    ArrayNode failures = root.putArray("failures");
    for (Failure failure : figures.failures()) {
      failures
          .addObject()
          .put("cause", Json.name(failure.cause()))
          .put("count", failure.count())
          .put("example", failure.example());
    }
    result.warnings().forEach(root.putArray("warnings")::add);
    WarmUp warmUp = figures.warmUp();
    root.putObject("warmup")
        .put("requests", warmUp.requests())
        .put("failed", warmUp.failed())
        .put("settled", warmUp.settled())
        .set("latency", warmUp.latency().summary());
    spread.set("warmup", warmUp.latency().spread());
    writeSetup(root.putObject("setup"), figures.setup());
    writeClient(root.putObject("client"), figures.client());
    root.set("spread", spread);
    writeCharts(root, figures);
    return root.toString();
  }

  static StressResult read(String json) {
    JsonNode root = Json.readVersioned(json, "stress result", VERSION);
    Map<Metric, Latencies> times = new EnumMap<>(Metric.class);
    for (Metric metric : Metric.values()) {
      times.put(
          metric,
          Latencies.read(
              root.path(Json.name(metric)), root.path("spread").path(Json.name(metric))));
    }
    JsonNode warmUp = root.path("warmup");
    JsonNode histogram = root.path("histogram");
    Figures figures =
        new Figures(
            readSetup(root.path("setup")),
            root.path("requests").asLong(),
            JsonValues.list(root.path("failures"), StressResultJson::readFailure),
            root.path("seconds").asDouble(),
            new Figures.Rates(
                JsonValues.read(root, "throughput"),
                JsonValues.read(root, "steady_throughput"),
                JsonValues.read(root, "goodput"),
                JsonValues.read(root, "token_throughput"),
                JsonValues.read(root, "cached_share")),
            times,
            readClient(root.path("client")),
            new WarmUp(
                warmUp.path("requests").asLong(),
                warmUp.path("failed").asLong(),
                Latencies.read(warmUp.path("latency"), root.path("spread").path("warmup")),
                warmUp.path("settled").asBoolean()),
            new Histogram(
                histogram.path("from").asDouble(),
                histogram.path("to").asDouble(),
                JsonValues.list(histogram.path("counts"), JsonNode::asLong)),
            Timeline.read(root.path("timeline")),
            JsonValues.list(
                root.path("request_latencies"), seconds -> Units.duration(seconds.asDouble())));
    Map<Target, Verdict> targets = new LinkedHashMap<>();
    root.path("targets")
        .forEach(node -> targets.put(Target.parse(node.path("target").asText()), verdict(node)));
    return new StressResult(
        figures,
        root.path("interrupted").asBoolean(),
        verdict(root),
        targets,
        JsonValues.list(root.path("warnings"), JsonNode::asText));
  }

  static ObjectNode put(ObjectNode node, Verdict verdict) {
    return node.put("verdict", verdict.outcome().toString()).put("reason", verdict.reason());
  }

  static Verdict verdict(JsonNode node) {
    return new Verdict(
        Json.constant(Verdict.Outcome.class, node.path("verdict").asText()),
        node.path("reason").asText());
  }

  private static void writeSetup(ObjectNode node, Figures.Setup setup) {
    node.put("model", setup.model())
        .put("url", setup.url())
        .put("started_at", setup.startedAt().toString())
        .put("load", Json.name(setup.load().kind()))
        .put("level", setup.load().level())
        .put("stream", setup.stream())
        .put("seed", setup.seed())
        .put("confidence", setup.confidence());
    if (setup.neighbours() > 0) {
      node.put("neighbours", setup.neighbours());
    }
  }

  private static Figures.Setup readSetup(JsonNode node) {
    try {
      return new Figures.Setup(
          node.path("model").asText(),
          node.path("url").asText(),
          Instant.parse(node.path("started_at").asText()),
          new Load(
              Json.constant(Load.Kind.class, node.path("load").asText()),
              node.path("level").asDouble()),
          node.path("stream").asBoolean(),
          node.path("seed").asLong(),
          node.path("confidence").asDouble(),
          node.path("neighbours").asInt());
    } catch (DateTimeParseException e) {
      throw new IllegalArgumentException("This is no stored stress result: it has no start.", e);
    }
  }

  private static void writeClient(ObjectNode node, Figures.Client client) {
    node.put("peak_concurrency", client.peakConcurrency())
        .put("mean_concurrency", JsonValues.orNull(client.meanConcurrency()))
        .put("connections", client.connections())
        .put("mean_delay", JsonValues.orNull(client.meanDelay()))
        .put("cpu_share", JsonValues.orNull(client.cpuShare()));
  }

  private static Figures.Client readClient(JsonNode node) {
    return new Figures.Client(
        node.path("peak_concurrency").asInt(),
        JsonValues.read(node, "mean_concurrency"),
        node.path("connections").asLong(),
        JsonValues.read(node, "mean_delay"),
        JsonValues.read(node, "cpu_share"));
  }

  private static Failure readFailure(JsonNode node) {
    return new Failure(
        Json.constant(Failure.Cause.class, node.path("cause").asText()),
        node.path("count").asLong(),
        node.path("example").asText());
  }

  private static void writeCharts(ObjectNode root, Figures figures) {
    Histogram histogram = figures.histogram();
    ObjectNode bins =
        root.putObject("histogram").put("from", histogram.from()).put("to", histogram.to());
    histogram.counts().forEach(bins.putArray("counts")::add);
    Timeline.write(figures.timeline(), root.putArray("timeline"));
    ArrayNode latencies = root.putArray("request_latencies");
    figures.latencies().forEach(latency -> latencies.add(latency.toNanos() / 1e9));
  }
}
