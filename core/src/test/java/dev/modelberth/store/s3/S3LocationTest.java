package dev.modelberth.store.s3;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.store.StoreConfigurationException;
import java.net.URI;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class S3LocationTest {
  @ParameterizedTest
  @CsvSource({
    "s3://models, s3://models/, ''",
    "s3://models/, s3://models/, ''",
    "' S3://models/a//b c ', s3://models/a/b c/, a/b c/"
  })
  void endsEveryPrefixWithOneSlash(String given, String url, String prefix) {
    S3Location location = at(given);

    assertThat(location.url()).isEqualTo(url);
    assertThat(location.bucket()).isEqualTo("models");
    assertThat(location.prefix()).isEqualTo(prefix);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "s3://",
        "s3:///a",
        "models/a",
        "s3://Models",
        "s3://models/../a",
        "s3://k:hunter2@b"
      })
  void refusesAMalformedUrl(String url) {
    assertThatThrownBy(() -> at(url))
        .isInstanceOf(StoreConfigurationException.class)
        .hasMessageNotContaining("hunter2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"localhost:9000", "ftp://127.0.0.1", "http://k:hunter2@127.0.0.1", "a b"})
  void refusesAMalformedEndpoint(String endpoint) {
    S3StoreBuilder builder =
        S3Store.builder("s3://models").environment(Map.of("AWS_ENDPOINT_URL", endpoint));

    assertThatThrownBy(builder::build)
        .isInstanceOf(StoreConfigurationException.class)
        .hasMessageContaining("S3 endpoint")
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void prefersTheBuilderThenTheMoreSpecificVariable() {
    Map<String, String> variables =
        Map.of(
            "AWS_ENDPOINT_URL", "http://general.invalid",
            "AWS_ENDPOINT_URL_S3", "http://specific.invalid",
            "AWS_REGION", "eu-west-1",
            "AWS_REQUEST_CHECKSUM_CALCULATION", "WHEN_REQUIRED",
            "AWS_ACCESS_KEY_ID", "a",
            "AWS_SECRET_ACCESS_KEY", "b");

    try (S3Store store =
        S3Store.builder("s3://models").region("eu-west-2").environment(variables).build()) {
      Optional<URI> endpoint = Optional.of(URI.create("http://specific.invalid"));
      assertThat(store.s3Location())
          .isEqualTo(new S3Location("s3://models/", endpoint, "eu-west-2", true, false));
    }
  }

  @Test
  void refusesHalfAKeyPair() {
    S3StoreBuilder builder =
        S3Store.builder("s3://models")
            .region("us-east-1")
            .environment(Map.of("AWS_ACCESS_KEY_ID", "a"));

    assertThatThrownBy(builder::build).hasMessageContaining("AWS_SECRET_ACCESS_KEY");
  }

  @Test
  void readsItsOwnJsonAndRefusesANewerVersion() {
    String json = at("s3://models/a").toJson();

    assertThat(S3Location.parse(json)).isEqualTo(at("s3://models/a"));
    assertThatThrownBy(() -> S3Location.parse(json.replace("\"version\":1", "\"version\":2")))
        .hasMessageContaining("has version 2");
  }

  private static S3Location at(String url) {
    return new S3Location(url, Optional.empty(), "us-east-1", false, true);
  }
}
