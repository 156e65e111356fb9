package dev.modelberth.deploy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.deploy.internal.LlamaArguments;
import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.internal.JsonFormat;
import dev.modelberth.internal.ProcessId;
import java.nio.file.Path;
import java.util.List;

/**
 * What is noted about a llama-server before it may run.
 *
 * @param command its command line, less the port
 */
record ServerRecord(ProcessId process, int port, List<String> command, boolean classifier) {
  private static final JsonFormat FORMAT = new JsonFormat("A local server's record", 1);

  static ServerRecord parse(String json, Path file) {
    JsonNode node = new JsonFormat(file.toString(), FORMAT.version()).parse(json);
    return new ServerRecord(
        new ProcessId(node.required("pid").asLong(), node.required("started").asText()),
        node.required("port").asInt(),
        node.required("command").valueStream().map(JsonNode::asText).toList(),
        node.required("classifier").asBoolean());
  }

  String toJson() {
    ObjectNode json =
        FORMAT
            .start()
            .put("pid", process.pid())
            .put("started", process.started())
            .put("port", port)
            .put("classifier", classifier);
    command.forEach(json.putArray("command")::add);
    return json.toPrettyString();
  }

  Endpoint endpoint(String model) {
    Endpoint server =
        Endpoint.builder("http://" + LlamaCommand.HOST + ":" + port, model)
            .dialect(Dialect.LLAMA_CPP)
            .build();
    return command.contains(LlamaArguments.ADAPTERS_OFF)
        ? LlamaArguments.applying(server, 0, 0)
        : server;
  }
}
