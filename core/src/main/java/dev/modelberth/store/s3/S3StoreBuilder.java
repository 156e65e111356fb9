package dev.modelberth.store.s3;

import dev.modelberth.store.StoreConfigurationException;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.regions.providers.AwsProfileRegionProvider;
import software.amazon.awssdk.services.s3.S3Client;

/** The options of an {@link S3Store}. Not thread-safe. */
public final class S3StoreBuilder {
  private static final int MIN_PART_SIZE = 5 << 20;
  private static final int MAX_PART_SIZE = 1 << 30;

  private final String url;
  private @Nullable URI endpoint;
  private @Nullable String region;
  private @Nullable Boolean pathStyle;
  private @Nullable Boolean checksums;
  private @Nullable AwsCredentialsProvider credentials;
  private @Nullable S3Client client;
  private Map<String, String> environment = Map.of();
  private boolean createBucket;
  private int partSize = 16 << 20;
  private int parallelParts = 5;
  private Duration retryFor = Duration.ofMinutes(1);
  private Duration resumeAfter = Duration.ofSeconds(10);

  S3StoreBuilder(String url) {
    this.url = url;
  }

  /**
   * Takes what is not set on this builder from the AWS tools' variables: {@code
   * AWS_ENDPOINT_URL_S3} or {@code AWS_ENDPOINT_URL}, {@code AWS_REGION} or {@code
   * AWS_DEFAULT_REGION}, {@code AWS_ACCESS_KEY_ID}, {@code AWS_SECRET_ACCESS_KEY}, {@code
   * AWS_SESSION_TOKEN}, {@code AWS_ROLE_ARN} with {@code AWS_WEB_IDENTITY_TOKEN_FILE}, {@code
   * AWS_PROFILE} and {@code AWS_REQUEST_CHECKSUM_CALCULATION}.
   */
  public S3StoreBuilder environment(Map<String, String> variables) {
    this.environment = Map.copyOf(variables);
    return this;
  }

  /** A server other than Amazon's, such as {@code http://minio:9000}. */
  public S3StoreBuilder endpoint(URI endpoint) {
    this.endpoint = endpoint;
    return this;
  }

  /** The bucket's region; by default that of the AWS profile, or else {@code us-east-1}. */
  public S3StoreBuilder region(String region) {
    this.region = region;
    return this;
  }

  /** Whether the bucket goes in the path. By default it does when there is an endpoint. */
  public S3StoreBuilder pathStyle(boolean pathStyle) {
    this.pathStyle = pathStyle;
    return this;
  }

  /** A fixed key pair. Without credentials, the AWS SDK looks in its usual places. */
  public S3StoreBuilder credentials(String accessKey, String secretKey) {
    return credentials(
        StaticCredentialsProvider.create(AwsBasicCredentials.create(accessKey, secretKey)));
  }

  /** Any of the AWS SDK's sources of credentials. The store does not close it. */
  public S3StoreBuilder credentials(AwsCredentialsProvider credentials) {
    this.credentials = credentials;
    return this;
  }

  /**
   * The host's own client, which the store does not close. The endpoint, region and path style set
   * here then only describe the store to other processes.
   */
  public S3StoreBuilder client(S3Client client) {
    this.client = client;
    return this;
  }

  /** Whether the first write creates a missing bucket. Off by default. */
  public S3StoreBuilder createBucket(boolean createBucket) {
    this.createBucket = createBucket;
    return this;
  }

  /**
   * Whether uploads carry CRC32 checksums, as they do by default. Turn it off for a server that
   * refuses them: parts then carry Content-MD5, and an unfinished file starts again from its top.
   */
  public S3StoreBuilder checksums(boolean checksums) {
    this.checksums = checksums;
    return this;
  }

  /** Bytes in a part, from 5 MiB to 1 GiB; 16 MiB by default. More if 10,000 parts are too few. */
  public S3StoreBuilder partSize(int bytes) {
    if (bytes < MIN_PART_SIZE || bytes > MAX_PART_SIZE) {
      throw new StoreConfigurationException("A part has 5 MiB to 1 GiB, not " + bytes + " bytes.");
    }
    this.partSize = bytes;
    return this;
  }

  /** How many parts are sent at once, over all files; 5 by default. Each is held in memory. */
  public S3StoreBuilder parallelParts(int count) {
    if (count < 1) {
      throw new StoreConfigurationException("parallelParts must be at least 1, not " + count + ".");
    }
    this.parallelParts = count;
    return this;
  }

  /** How long in all to wait between a request's attempts; a minute by default. */
  public S3StoreBuilder retryFor(Duration retryFor) {
    this.retryFor = retryFor;
    return this;
  }

  /** How long an upload must be idle before a new writer takes it over; 10 s by default. */
  public S3StoreBuilder resumeAfter(Duration idle) {
    this.resumeAfter = idle;
    return this;
  }

  /**
   * The store.
   *
   * @throws StoreConfigurationException if an option is malformed or two conflict
   */
  public S3Store build() {
    if (client != null && credentials != null) {
      throw new StoreConfigurationException(
          "Set client or credentials, not both: a client brings its own credentials.");
    }
    S3Location location = location();
    S3Client s3 =
        client != null ? client : S3Clients.create(location, chosenCredentials(), parallelParts);
    return new S3Store(
        location,
        new Bucket(s3, location, createBucket, retryFor),
        new PartPool(partSize, parallelParts),
        resumeAfter,
        client == null ? Optional.of(s3) : Optional.empty());
  }

  private S3Location location() {
    Optional<URI> server =
        Optional.ofNullable(endpoint)
            .or(
                () ->
                    variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
                        .map(S3Location::parseEndpoint));
    boolean onlyWhenRequired =
        variable("AWS_REQUEST_CHECKSUM_CALCULATION").orElse("").equalsIgnoreCase("when_required");
    return new S3Location(
        url,
        server,
        Optional.ofNullable(region)
            .or(() -> variable("AWS_REGION", "AWS_DEFAULT_REGION"))
            .orElseGet(S3StoreBuilder::profileRegion),
        Objects.requireNonNullElse(pathStyle, server.isPresent()),
        Objects.requireNonNullElse(checksums, !onlyWhenRequired));
  }

  @SuppressWarnings("UnnecessaryMethodReference") // It hides the provider's close().
  private @Nullable AwsCredentialsProvider chosenCredentials() {
    Optional<String> access = variable("AWS_ACCESS_KEY_ID");
    Optional<String> secret = variable("AWS_SECRET_ACCESS_KEY");
    if (credentials != null) {
      // The SDK's client would close a provider that can be closed, and this one is the host's.
      return credentials::resolveCredentials;
    }
    if (access.isEmpty() && secret.isEmpty()) {
      return RoleCredentials.find(this::variable).orElse(null);
    }
    if (access.isEmpty() || secret.isEmpty()) {
      throw new StoreConfigurationException(
          "The credentials are incomplete. Set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.");
    }
    Optional<String> token = variable("AWS_SESSION_TOKEN");
    return StaticCredentialsProvider.create(
        token.isPresent()
            ? AwsSessionCredentials.create(access.get(), secret.get(), token.get())
            : AwsBasicCredentials.create(access.get(), secret.get()));
  }

  /** The first that is set. Values from a Secret or a file often end in a line break. */
  private Optional<String> variable(String... names) {
    return Arrays.stream(names)
        .map(name -> environment.getOrDefault(name, "").strip())
        .filter(value -> !value.isEmpty())
        .findFirst();
  }

  private static String profileRegion() {
    try {
      return new AwsProfileRegionProvider().getRegion().id();
    } catch (SdkClientException noProfile) {
      return "us-east-1";
    }
  }
}
