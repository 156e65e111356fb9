package dev.modelberth.examples.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/**
 * What every command shares. {@link #call} returns an {@link Exit} code. An exception that it
 * throws is shown as its message alone: an {@link IllegalArgumentException} is bad input, and any
 * other is a failure.
 */
abstract class Subcommand implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // Set by picocli.
  @Spec
  private CommandSpec spec;

  private Main main() {
    return (Main) spec.root().userObject();
  }

  final boolean json() {
    return main().json;
  }

  final Path home() {
    return main().home;
  }

  final Terminal terminal() {
    return main().terminal;
  }

  /** The result, and nothing else. */
  final PrintStream out() {
    return terminal().out();
  }

  /** Progress and logs. */
  final PrintStream err() {
    return terminal().err();
  }

  final void print(JsonNode value) {
    out().println(value.toPrettyString());
  }

  static ObjectNode object() {
    return JsonNodeFactory.instance.objectNode();
  }

  static ArrayNode array() {
    return JsonNodeFactory.instance.arrayNode();
  }
}
