package dev.modelberth.examples.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MainTest {
  @Test
  void anUnknownOptionIsBadInputAndStillOneJsonValue() {
    Cli cli = Cli.run("--no-such-option", "--json");

    assertThat(cli.exit()).isEqualTo(2);
    assertThat(cli.json().get("error").asText()).contains("--no-such-option");
  }
}
