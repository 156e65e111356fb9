package dev.modelberth.store.s3;

import static com.github.tomakehurst.wiremock.client.WireMock.aResponse;
import static com.github.tomakehurst.wiremock.client.WireMock.any;
import static com.github.tomakehurst.wiremock.client.WireMock.anyUrl;
import static com.github.tomakehurst.wiremock.client.WireMock.get;
import static com.github.tomakehurst.wiremock.client.WireMock.ok;
import static com.github.tomakehurst.wiremock.client.WireMock.post;
import static com.github.tomakehurst.wiremock.client.WireMock.put;
import static com.github.tomakehurst.wiremock.client.WireMock.urlMatching;
import static com.github.tomakehurst.wiremock.core.WireMockConfiguration.options;
import static com.github.tomakehurst.wiremock.stubbing.Scenario.STARTED;
import static dev.modelberth.store.Contents.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.tomakehurst.wiremock.WireMockServer;
import com.github.tomakehurst.wiremock.client.MappingBuilder;
import com.github.tomakehurst.wiremock.client.ResponseDefinitionBuilder;
import com.github.tomakehurst.wiremock.extension.ResponseTransformerV2;
import com.github.tomakehurst.wiremock.http.Fault;
import com.github.tomakehurst.wiremock.http.Response;
import com.github.tomakehurst.wiremock.stubbing.ServeEvent;
import com.github.tomakehurst.wiremock.verification.LoggedRequest;
import dev.modelberth.fixtures.Minio;
import dev.modelberth.store.ArtifactFormat;
import dev.modelberth.store.ArtifactUpload;
import dev.modelberth.store.ArtifactWriter;
import dev.modelberth.store.Artifacts;
import dev.modelberth.store.Contents;
import dev.modelberth.store.StoreConfigurationException;
import dev.modelberth.store.StoreException;
import dev.modelberth.store.StoreFullException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.model.S3Object;

/** The store behind WireMock, which passes requests on to a real MinIO except where it errs. */
@Tag("integration")
class S3FaultsTest {
  private static final byte[] WEIGHTS = Contents.random(5 * MIB + 1000, 5);
  private static final String KEY = "model/model.gguf";
  private static final String PART = ".*/model/model.gguf\\?.*partNumber=";
  private static final String UPLOAD = ".*/model/model.gguf\\?uploadId=[^&]*";
  private static final String LOSE_ANSWER = "lose-answer";

  private static Minio minio;
  private static WireMockServer proxy;

  private String bucket;
  private S3Store store;

  @BeforeAll
  static void start(@TempDir Path folder) {
    minio = Minio.start(folder);
    proxy =
        new WireMockServer(
            options()
                .bindAddress("127.0.0.1")
                .dynamicPort()
                .gzipDisabled(true)
                .preserveHostHeader(true)
                .extensions(new LoseAnswer()));
    proxy.start();
  }

  @AfterAll
  static void stop() {
    proxy.stop();
    minio.close();
  }

  @BeforeEach
  void open() {
    bucket = minio.newBucket();
    proxy.resetAll();
    proxy.stubFor(any(anyUrl()).atPriority(10).willReturn(passOn()));
    store = open(builder -> builder);
  }

  @AfterEach
  void close() {
    store.close();
  }

  /** aws/aws-sdk-java-v2#6518 */
  @Test
  void declaresChecksumsAndEchoesThemAtComplete() {
    write(store);

    assertThat(requests("POST", ".*\\?uploads.*"))
        .singleElement()
        .satisfies(r -> assertThat(r.getHeader("x-amz-checksum-algorithm")).isEqualTo("CRC32"));
    String complete = requests("POST", UPLOAD).get(0).getBodyAsString();
    assertThat(requests("PUT", PART + ".*"))
        .hasSize(2)
        .allSatisfy(
            part ->
                assertThat(complete)
                    .contains("<ChecksumCRC32>" + part.getHeader("x-amz-checksum-crc32") + "<"));
    assertStored();
  }

  /** aws/aws-sdk-java-v2#6518 */
  @Test
  void sendsOnlyContentMd5WhenChecksumsAreOff() {
    try (S3Store plain = open(builder -> builder.checksums(false))) {
      write(plain);
    }

    assertThat(requests("PUT", ".*")).allMatch(request -> request.containsHeader("Content-MD5"));
    assertThat(proxy.getAllServeEvents())
        .flatMap(event -> event.getRequest().getAllHeaderKeys())
        .noneMatch(header -> header.contains("checksum"));
    assertStored();
  }

  /** aws/aws-sdk-java-v2#4910 */
  @Test
  void sendsAWholePartAgainAfterItsConnectionBreaks() {
    once(put(urlMatching(PART + "1.*")), aResponse().withFault(Fault.CONNECTION_RESET_BY_PEER));
    once(put(urlMatching(PART + "2.*")), error(503, "SlowDown"));

    write(store);

    assertThat(requests("PUT", PART + ".*")).hasSize(4);
    assertStored();
  }

  /** minio/minio#13318 */
  @Test
  void looksAtTheObjectWhenARepeatedCompleteFindsNoUpload() {
    once(post(urlMatching(UPLOAD)), passOn().withTransformers(LOSE_ANSWER));

    write(store);

    assertThat(requests("POST", UPLOAD)).hasSize(2);
    assertStored();
  }

  /** minio/minio#13318 */
  @Test
  void doesNotTakeAnOlderObjectOfTheSameSizeForItsOwn() {
    putDirectly(new byte[WEIGHTS.length]);
    proxy.stubFor(post(urlMatching(UPLOAD)).willReturn(error(404, "NoSuchUpload")));

    assertThatThrownBy(() -> write(store)).hasMessageContaining("aborted on the server");
    assertThat(Artifacts.in(store).upload("model").finished("model.gguf")).isEmpty();
  }

  /** scylladb/scylladb#19533 */
  @Test
  void repeatsACompleteThatAnswers200WithAnError() {
    once(post(urlMatching(UPLOAD)), error(200, "InternalError"));

    write(store);

    assertThat(requests("POST", UPLOAD)).hasSize(2);
    assertStored();
  }

  @Test
  void commitsOnceWhenTheManifestsAnswerIsLost() {
    once(put(urlMatching(".*/manifest.json")), passOn().withTransformers(LOSE_ANSWER));
    ArtifactUpload upload = Artifacts.in(store).upload("model");
    upload.write("config.json", new byte[3]);

    assertThat(upload.commit(ArtifactFormat.GGUF, List.of("config.json"), Map.of()))
        .isEqualTo(Artifacts.in(store).find("model").orElseThrow());
    assertThat(requests("PUT", ".*/manifest.json"))
        .hasSize(2)
        .allMatch(request -> request.getHeader("If-None-Match").equals("*"));
  }

  @Test
  void skipsThePartsThatADeadWriterStored() {
    leaveFirstPartBehind(WEIGHTS);

    try (S3Store successor = open(builder -> builder.resumeAfter(Duration.ofMinutes(-1)))) {
      write(successor);
    }

    assertThat(requests("PUT", PART + "1.*")).isEmpty();
    assertStored();
  }

  @Test
  void replacesADeadWritersPartThatHasOtherBytes() {
    leaveFirstPartBehind(new byte[WEIGHTS.length]);

    try (S3Store successor = open(builder -> builder.resumeAfter(Duration.ofMinutes(-1)))) {
      write(successor);
    }

    assertThat(requests("POST", ".*\\?uploads.*")).isEmpty();
    assertStored();
  }

  @Test
  void abortsOnlyAfterThePartOnItsWayHasLanded() {
    once(put(urlMatching(PART + "1.*")), passOn().withFixedDelay(500));

    try (ArtifactWriter writer =
        Artifacts.in(store).upload("model").create("model.gguf", WEIGHTS.length)) {
      writer.write(WEIGHTS, 0, WEIGHTS.length - 1);
    }

    Instant sent = requests("PUT", PART + "1.*").get(0).getLoggedDate().toInstant();
    assertThat(requests("DELETE", UPLOAD).get(0).getLoggedDate().toInstant())
        .isAfterOrEqualTo(sent.plusMillis(500));
  }

  @Test
  void givesUpOnAListingThatRepeatsItsPage() {
    proxy.stubFor(
        get(urlMatching(".*list-type=2.*"))
            .willReturn(
                ok(
                    "<ListBucketResult><IsTruncated>true</IsTruncated>"
                        + "<NextContinuationToken>a</NextContinuationToken></ListBucketResult>")));

    assertThatThrownBy(() -> store.list("")).hasMessageContaining("repeats a page");
  }

  @Test
  void continuesADownloadFromWhereItBroke() throws IOException {
    putDirectly(WEIGHTS);
    once(
        get(urlMatching(".*/model.gguf")),
        ok().withHeader("Content-Length", Integer.toString(WEIGHTS.length))
            .withHeader("Connection", "close")
            .withHeader("ETag", minio.client().headObject(r -> r.bucket(bucket).key(KEY)).eTag())
            .withBody(Arrays.copyOf(WEIGHTS, MIB)));

    try (InputStream in = store.open(KEY).orElseThrow()) {
      assertThat(in.readAllBytes()).isEqualTo(WEIGHTS);
    }
    assertThat(requests("GET", ".*/model.gguf")).anyMatch(r -> r.containsHeader("Range"));
  }

  @Test
  void namesAFullStoreAndGivesBackWhatItTook() {
    Artifacts.in(store).upload("model").write("config.json", new byte[3]);
    proxy.stubFor(put(urlMatching(PART + ".*")).willReturn(error(507, "XMinioStorageFull")));

    assertThatThrownBy(() -> write(store))
        .isInstanceOf(StoreFullException.class)
        .hasMessageContaining("no space left");
    assertThat(minio.client().listObjectsV2(r -> r.bucket(bucket)).contents())
        .extracting(S3Object::key)
        .isEmpty();
  }

  @Test
  void namesCredentialsThatMayReadButNotWrite() {
    proxy.stubFor(post(anyUrl()).willReturn(error(403, "AccessDenied")));

    assertThatThrownBy(store::check)
        .isInstanceOf(StoreConfigurationException.class)
        .hasMessageContainingAll("Could not write to s3://" + bucket, "need permission");
  }

  @Test
  void namesTheRegionThatTheBucketIsIn() {
    proxy.stubFor(
        get(anyUrl())
            .willReturn(
                error(301, "PermanentRedirect").withHeader("x-amz-bucket-region", "eu-west-2")));

    assertThatThrownBy(store::check).hasMessageContaining("(AWS_REGION) to eu-west-2");
  }

  @Test
  void soonGivesUpOnAServerThatHasNeverAnswered() {
    proxy.stubFor(get(anyUrl()).willReturn(aResponse().withFault(Fault.EMPTY_RESPONSE)));

    assertThatThrownBy(store::check)
        .isInstanceOf(StoreException.class)
        .hasMessageContaining("no answer from http://127.0.0.1:" + proxy.port());
    assertThat(proxy.getAllServeEvents()).hasSize(3);
  }

  private S3Store open(UnaryOperator<S3StoreBuilder> change) {
    URI endpoint = URI.create("http://127.0.0.1:" + proxy.port());
    return change.apply(minio.store("s3://" + bucket).endpoint(endpoint).partSize(5 * MIB)).build();
  }

  /** Fails an upload at its second part, in a way that also keeps it from cleaning up. */
  private void leaveFirstPartBehind(byte[] content) {
    once(put(urlMatching(PART + "2.*")), error(400, "Unexpected"));
    once(any(urlMatching(UPLOAD)), error(400, "Unexpected"));
    try (ArtifactWriter writer =
        Artifacts.in(store).upload("model").create("model.gguf", content.length)) {
      writer.write(content, 0, content.length);
      assertThatThrownBy(writer::finish).hasMessageContaining("answered 400 Unexpected");
    }
    proxy.resetRequests();
  }

  private static void write(S3Store store) {
    Contents.stream(Artifacts.in(store).upload("model"), "model.gguf", WEIGHTS);
  }

  private void putDirectly(byte[] content) {
    minio.client().putObject(r -> r.bucket(bucket).key(KEY), RequestBody.fromBytes(content));
  }

  private void assertStored() {
    assertThat(minio.client().getObjectAsBytes(r -> r.bucket(bucket).key(KEY)).asByteArray())
        .isEqualTo(WEIGHTS);
    assertThat(minio.client().listMultipartUploads(r -> r.bucket(bucket).prefix(KEY)).uploads())
        .isEmpty();
  }

  private static void once(MappingBuilder request, ResponseDefinitionBuilder answer) {
    proxy.stubFor(
        request
            .inScenario("fault " + proxy.getStubMappings().size())
            .whenScenarioStateIs(STARTED)
            .willSetStateTo("over")
            .willReturn(answer));
  }

  private static ResponseDefinitionBuilder passOn() {
    return aResponse().proxiedFrom(minio.endpoint().toString());
  }

  private static ResponseDefinitionBuilder error(int status, String code) {
    String body = "<Error><Code>%s</Code><Message>Injected.</Message></Error>".formatted(code);
    return aResponse().withStatus(status).withBody(body.getBytes(UTF_8));
  }

  private static List<LoggedRequest> requests(String method, String url) {
    return proxy.getAllServeEvents().stream()
        .map(ServeEvent::getRequest)
        .filter(request -> request.getMethod().value().equals(method))
        .filter(request -> request.getUrl().matches(url))
        .toList();
  }

  /** Drops the connection after MinIO has done what was asked. */
  private static final class LoseAnswer implements ResponseTransformerV2 {
    @Override
    public Response transform(Response response, ServeEvent event) {
      return Response.response().fault(Fault.EMPTY_RESPONSE).build();
    }

    @Override
    public boolean applyGlobally() {
      return false;
    }

    @Override
    public String getName() {
      return LOSE_ANSWER;
    }
  }
}
