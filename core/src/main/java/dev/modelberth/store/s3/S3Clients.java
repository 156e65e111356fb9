package dev.modelberth.store.s3;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;

/** Builds the SDK's client for a store that retries and checksums by itself. */
final class S3Clients {
  private static final int SPARE_CONNECTIONS = 64;

  private S3Clients() {}

  static S3Client create(
      S3Location location, @Nullable AwsCredentialsProvider credentials, int parallelParts) {
    S3ClientBuilder builder =
        S3Client.builder()
            .region(Region.of(location.region()))
            .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
            .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
            .serviceConfiguration(
                s3 ->
                    s3.pathStyleAccessEnabled(location.pathStyle())
                        // Some servers store the chunks' framing as part of the object.
                        .chunkedEncodingEnabled(false))
            .overrideConfiguration(client -> client.retryStrategy(AwsRetryStrategy.doNotRetry()))
            .httpClientBuilder(
                Apache5HttpClient.builder()
                    .maxConnections(parallelParts + SPARE_CONNECTIONS)
                    .connectionTimeout(Duration.ofSeconds(5))
                    .socketTimeout(Duration.ofSeconds(30))
                    // The reaper is a thread for the whole JVM, which would outlive the store.
                    .useIdleConnectionReaper(false));
    location.endpoint().ifPresent(builder::endpointOverride);
    if (credentials != null) {
      builder.credentialsProvider(credentials);
    }
    return builder.build();
  }
}
