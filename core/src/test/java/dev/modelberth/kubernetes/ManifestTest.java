package dev.modelberth.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.modelberth.kubernetes.internal.client.ResourceKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ManifestTest {
  private final Manifest manifest = new Manifest(ResourceKind.JOB.newObject("models", "pony"));

  /** Examples from appendix A of RFC 7386. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"a":"b"}         | {"a":"c"}                | {"a":"c"}
          {"a":"b","b":"c"} | {"a":null}               | {"b":"c"}
          {"a":"c"}         | {"a":["b"]}              | {"a":["b"]}
          {"a":{"b":"c"}}   | {"a":{"b":"d","c":null}} | {"a":{"b":"d"}}
          {"a":[{"b":"c"}]} | {"a":[1]}                | {"a":[1]}
          {}                | {"a":{"bb":{"ccc":null}}}| {"a":{"bb":{}}}
          """)
  void mergesAsAMergePatchDoes(String original, String patch, String result) {
    manifest.setJson("/spec", original).merge("{\"spec\": " + patch + "}");

    assertThat(manifest.get("/spec")).contains(result);
  }

  @Test
  void setsTextAsTextAndMakesWhatIsAboveIt() {
    manifest
        .set("/metadata/labels/acme.com~1team", "true")
        .set("/spec/args/-", "a")
        .set("/spec/args/-", "b");
    manifest.set("/spec/args/0", "x: y");

    assertThat(manifest.get("/spec/args")).contains("[\"x: y\",\"b\"]");
    assertThat(manifest.toYaml()).contains("acme.com/team: \"true\"");
    assertThat(manifest.get("/spec/absent")).isEmpty();
  }

  @Test
  void anEditThatMakesNoSenseSaysWhere() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> manifest.set("spec.x", "1"))
        .withMessageContaining("JSON Pointer");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> manifest.set("/kind/x", "1"))
        .withMessageContaining("/kind");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> manifest.setJson("/x", "{"))
        .withMessageContaining("not JSON");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> manifest.merge("[1]"))
        .withMessageContaining("must be an object");
  }

  @Test
  void aSizeInMillibytesIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ContainerJob.builder("tool").memory("512m"))
        .withMessageContaining("512Mi");
  }
}
