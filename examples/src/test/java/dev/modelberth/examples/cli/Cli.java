package dev.modelberth.examples.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.Arrays;

/** One invocation of the command line in this JVM, and what it printed. */
record Cli(int exit, String out, String err) {
  static Cli run(Object... args) {
    return runTyping("", args);
  }

  static Cli runTyping(String input, Object... args) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    Terminal terminal =
        new Terminal(
            new ByteArrayInputStream(input.getBytes(UTF_8)),
            new PrintStream(out, true, UTF_8),
            new PrintStream(err, true, UTF_8),
            false);
    int exit = Main.run(terminal, Arrays.stream(args).map(String::valueOf).toArray(String[]::new));
    return new Cli(exit, out.toString(UTF_8), err.toString(UTF_8));
  }

  /** Standard output, which must be exactly one JSON value. */
  JsonNode json() {
    try {
      return new ObjectMapper()
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .readTree(out);
    } catch (JsonProcessingException e) {
      throw new AssertionError("Not one JSON value: " + out + err, e);
    }
  }
}
