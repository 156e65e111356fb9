package dev.modelberth.store.s3;

import static com.github.tomakehurst.wiremock.client.WireMock.aResponse;
import static com.github.tomakehurst.wiremock.client.WireMock.containing;
import static com.github.tomakehurst.wiremock.client.WireMock.equalTo;
import static com.github.tomakehurst.wiremock.client.WireMock.get;
import static com.github.tomakehurst.wiremock.client.WireMock.okJson;
import static com.github.tomakehurst.wiremock.client.WireMock.okXml;
import static com.github.tomakehurst.wiremock.client.WireMock.post;
import static com.github.tomakehurst.wiremock.client.WireMock.urlPathEqualTo;
import static com.github.tomakehurst.wiremock.core.WireMockConfiguration.options;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.tomakehurst.wiremock.junit5.WireMockExtension;
import dev.modelberth.fixtures.JavaProcess;
import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.fixtures.Minio;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.kubernetes.internal.UploadSpec;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.source.ModelSource;
import dev.modelberth.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.sts.StsClient;
import software.amazon.awssdk.services.sts.model.Credentials;

/**
 * Each case runs in a JVM of its own, whose variables are all that it knows. A stand-in for STS and
 * for the SSO portal hands out temporary keys that the real MinIO issued, and checks.
 */
@Tag("integration")
class RoleCredentialsTest {
  private static final String ROLE = "arn:aws:iam::123456789012:role/uploader";

  @RegisterExtension
  static final WireMockExtension AWS =
      WireMockExtension.newInstance()
          .options(options().bindAddress("127.0.0.1").dynamicPort())
          .build();

  @TempDir static Path data;
  @AutoClose static Minio minio;
  static Credentials issued;

  @TempDir Path home;
  String url;
  final Map<String, String> environment = new HashMap<>();

  /** A host that writes one object. */
  static final class Host {
    public static void main(String[] arguments) {
      try (S3Store store = S3Store.fromEnvironment(arguments[0])) {
        store.createIfAbsent("hello", new byte[1]);
      }
    }
  }

  record Ended(int exit, String output) {}

  @BeforeAll
  static void issueKeys() {
    minio = Minio.start(data);
    try (StsClient sts =
        StsClient.builder()
            .endpointOverride(minio.endpoint())
            .region(Region.of(Minio.REGION))
            .credentialsProvider(
                () -> AwsBasicCredentials.create(Minio.ACCESS_KEY, Minio.SECRET_KEY))
            .build()) {
      issued =
          sts.assumeRole(request -> request.roleArn(ROLE).roleSessionName("test")).credentials();
    }
  }

  @BeforeEach
  void describeTheServers() {
    url = "s3://" + minio.newBucket() + "/models";
    environment.put("HOME", home.toString());
    environment.put("AWS_EC2_METADATA_DISABLED", "true");
    environment.put("AWS_REGION", Minio.REGION);
    environment.put("AWS_ENDPOINT_URL", "http://127.0.0.1:" + AWS.getPort());
    environment.put("AWS_ENDPOINT_URL_S3", minio.endpoint().toString());
  }

  @Test
  void aPodsWebIdentityIsUsedInTheHost() throws Exception {
    giveWebIdentity();

    assertThatTheHostWrites();
  }

  @Test
  void aPodsWebIdentityIsUsedInTheUploadJob() throws Exception {
    giveWebIdentity();
    try (LoopbackHub hub =
            LoopbackHub.start().serve("acme/pony", TinyModels.llama(home.resolve("pony")));
        ModelSource source = hub.source();
        S3Store store = minio.store(url).build()) {
      QuantizationPlan plan = Quantizer.create().plan(source.resolve("acme/pony"), Recipe.w4a16());
      environment.put(UploadSpec.VARIABLE, UploadSpec.of(plan, store.s3Location(), 1).toJson());
      environment.put("JOB_COMPLETION_INDEX", "0");

      Ended worker = run(Worker.class);

      assertThat(worker.exit()).as(worker.output()).isZero();
      assertThat(Quantizer.create().commit(plan, store).files()).isNotEmpty();
    }
  }

  @Test
  void aProfileAssumesItsRoleWithTheKeysOfAnother() throws Exception {
    write(".aws/config", "[profile release]\nrole_arn = " + ROLE + "\nsource_profile = me\n");
    write(
        ".aws/credentials",
        "[me]\naws_access_key_id = MYOWNKEY\naws_secret_access_key = made-up\n");
    environment.put("AWS_PROFILE", "release");
    AWS.stubFor(
        post("/")
            .withHeader("Authorization", containing("MYOWNKEY"))
            .withRequestBody(containing("uploader"))
            .willReturn(okXml(keysFrom("AssumeRole"))));

    assertThatTheHostWrites();
  }

  @Test
  void anSsoProfileUsesTheTokenOfTheLastLogin() throws Exception {
    giveSsoProfile();
    // The AWS CLI names the file by the SHA-1 of the session's name.
    write(
        ".aws/sso/cache/293abb6b76d7791c0732cc517d38c4b5c734b87f.json",
        "{\"accessToken\": \"logged-in\", \"expiresAt\": \"2999-01-01T00:00:00Z\"}");
    AWS.stubFor(
        get(urlPathEqualTo("/federation/credentials"))
            .withHeader("x-amz-sso_bearer_token", equalTo("logged-in"))
            .willReturn(
                okJson(
                    """
                {"roleCredentials": {"accessKeyId": "%s", "secretAccessKey": "%s", "sessionToken": "%s", "expiration": %s}}"""
                        .formatted(
                            issued.accessKeyId(),
                            issued.secretAccessKey(),
                            issued.sessionToken(),
                            issued.expiration().toEpochMilli()))));

    assertThatTheHostWrites();
  }

  @Test
  void anSsoProfileWithNoLoginIsNamed() throws Exception {
    giveSsoProfile();

    assertThat(run(Host.class).output())
        .contains(
            "StoreConfigurationException",
            "got no credentials from the AWS profile default",
            "SSO token");
  }

  @Test
  void aRoleThatStsRefusesIsReportedWithItsWordsAndNoOtherKeysAreTried() throws Exception {
    giveWebIdentity();
    write(
        ".aws/credentials",
        "[default]\naws_access_key_id = %s\naws_secret_access_key = %s\n"
            .formatted(Minio.ACCESS_KEY, Minio.SECRET_KEY));
    AWS.stubFor(
        post("/")
            .willReturn(
                aResponse()
                    .withStatus(403)
                    .withBody(
                        "<ErrorResponse><Error><Code>AccessDenied</Code><Message>Not authorized to assume it</Message></Error></ErrorResponse>")));

    assertThat(run(Host.class).output())
        .contains(
            "StoreConfigurationException",
            "got no credentials from the role " + ROLE,
            "Not authorized to assume it")
        .contains("Caused by: software.amazon.awssdk.services.sts.model.StsException");
  }

  @Test
  void withNoCredentialsAtAllTheSdkSaysWhereItLooked() throws Exception {
    assertThat(run(Host.class).output().lines().findFirst().orElseThrow())
        .contains("found no credentials", "ProfileCredentialsProvider");
  }

  private void giveWebIdentity() throws IOException {
    environment.put("AWS_ROLE_ARN", ROLE);
    environment.put("AWS_WEB_IDENTITY_TOKEN_FILE", write("token", "the-pods-token").toString());
    AWS.stubFor(
        post("/")
            .withRequestBody(containing("WebIdentityToken=the-pods-token"))
            .willReturn(okXml(keysFrom("AssumeRoleWithWebIdentity"))));
  }

  private void giveSsoProfile() throws IOException {
    write(
        ".aws/config",
        """
        [default]
        sso_session = acme
        sso_account_id = 123456789012
        sso_role_name = uploader
        [sso-session acme]
        sso_region = us-east-1
        sso_start_url = http://127.0.0.1/start
        """);
  }

  private static String keysFrom(String action) {
    return """
        <%1$sResponse><%1$sResult><Credentials>
        <AccessKeyId>%2$s</AccessKeyId><SecretAccessKey>%3$s</SecretAccessKey>
        <SessionToken>%4$s</SessionToken><Expiration>%5$s</Expiration>
        </Credentials><AssumedRoleUser><Arn>%6$s</Arn></AssumedRoleUser></%1$sResult></%1$sResponse>"""
        .formatted(
            action,
            issued.accessKeyId(),
            issued.secretAccessKey(),
            issued.sessionToken(),
            issued.expiration(),
            ROLE);
  }

  private void assertThatTheHostWrites() throws Exception {
    Ended host = run(Host.class);

    assertThat(host.exit()).as(host.output()).isZero();
    try (S3Store store = minio.store(url).build()) {
      assertThat(store.list("hello")).hasSize(1);
    }
  }

  private Ended run(Class<?> main) throws Exception {
    ProcessBuilder command = JavaProcess.of(main, url).redirectErrorStream(true);
    command.environment().clear();
    command.environment().putAll(environment);
    Process process = command.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    return new Ended(process.waitFor(), output);
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(home.resolve(name).getParent());
    return Files.writeString(home.resolve(name), text);
  }
}
