package dev.modelberth.inference;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EndpointTest {
  @ParameterizedTest
  @CsvSource({
    "http://host:8000, http://host:8000",
    "http://host:8000/v1/, http://host:8000",
    "HTTPS://Host/ns/name/v1/chat/completions, https://host/ns/name",
    "http://v1, http://v1",
    "http://host/apiv1, http://host/apiv1",
    "http://my_service:80/a b, http://my_service/a%20b",
    "'http://[::1]:8000/v1', 'http://[::1]:8000'",
  })
  void findsTheBaseOfAUrl(String url, String base) {
    assertThat(Endpoint.of(url, "m").resolve("/v1/completions"))
        .hasToString(base + "/v1/completions");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "host:8000",
        "ftp://me:hunter2@host",
        "http://me:hunter2@host",
        "http://host?key=hunter2",
        "host?key=hunter2"
      })
  void refusesAUrlThatIsNotABareBaseWithoutRepeatingItsSecret(String url) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Endpoint.of(url, "m"))
        .withMessageNotContaining("hunter2");
  }

  @Test
  void refusesHeadersThatHoldASecretOrASecondLine() {
    Endpoint.Builder endpoint = Endpoint.builder("http://host", "m");

    assertThatIllegalArgumentException()
        .isThrownBy(() -> endpoint.header("Authorization", "Bearer x"))
        .withMessageContaining("credential");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> endpoint.header("X-A", "1\r\nX-B: 2"))
        .withMessageContaining("one line");
  }

  @Test
  void survivesStorageAndRefusesANewerVersion() {
    Endpoint endpoint =
        Endpoint.builder("http://host", "m")
            .dialect(Dialect.VLLM)
            .pathPrefix("openai/")
            .header("Host", "a.example")
            .credential("KEY", "X-Api-Key")
            .build();

    assertThat(Endpoint.parse(endpoint.toJson()))
        .isEqualTo(endpoint)
        .isEqualTo(endpoint.toBuilder().build());
    assertThatIllegalArgumentException()
        .isThrownBy(
            () -> Endpoint.parse(endpoint.toJson().replace("\"version\":1", "\"version\":7")))
        .withMessageContaining("endpoint has version 7");
  }

  @Test
  void fieldsAreStoredInAVersionThatOlderReadersRefuse() {
    Endpoint plain = Endpoint.of("http://127.0.0.1:1", "model");
    Endpoint adapted = plain.toBuilder().field("lora", "[ {\"id\": 2} ]").build();

    assertThat(plain.toJson()).startsWith("{\"version\":1,");
    assertThat(adapted.toJson()).startsWith("{\"version\":2,");
    assertThat(Endpoint.parse(adapted.toJson())).isEqualTo(adapted).isNotEqualTo(plain);
    assertThat(adapted.fields()).containsEntry("lora", "[{\"id\":2}]");
    assertThatThrownBy(() -> plain.toBuilder().field("lora", "["))
        .hasMessageContaining("field lora");
  }
}
