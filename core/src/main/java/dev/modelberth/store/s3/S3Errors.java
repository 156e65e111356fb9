package dev.modelberth.store.s3;

import dev.modelberth.store.StoreConfigurationException;
import dev.modelberth.store.StoreException;
import dev.modelberth.store.StoreFullException;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.Objects;
import java.util.Set;
import javax.net.ssl.SSLHandshakeException;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.exception.SdkException;

/** Tells the SDK's failures apart, and words them for whoever has to fix them. */
final class S3Errors {
  private static final Set<Integer> TRANSIENT_STATUSES = Set.of(408, 429, 500, 502, 503, 504);
  private static final Set<String> TRANSIENT_CODES =
      Set.of(
          "BadDigest",
          "ConditionalRequestConflict",
          "IncompleteBody",
          "InternalError",
          "OperationAborted",
          "RequestTimeout",
          "SlowDown",
          "XAmzContentChecksumMismatch",
          "XAmzContentSHA256Mismatch");

  private S3Errors() {}

  static String code(Throwable failure) {
    return failure instanceof AwsServiceException answer && answer.awsErrorDetails() != null
        ? Objects.requireNonNullElse(answer.awsErrorDetails().errorCode(), "")
        : "";
  }

  static int status(Throwable failure) {
    return failure instanceof AwsServiceException answer ? answer.statusCode() : 0;
  }

  static boolean isTransient(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof AwsServiceException) {
        return TRANSIENT_STATUSES.contains(status(cause)) || TRANSIENT_CODES.contains(code(cause));
      }
      if (cause instanceof IOException) {
        // A token file that is missing now stays missing.
        return !(cause instanceof SSLHandshakeException || cause instanceof FileSystemException);
      }
    }
    return false;
  }

  /** {@code action} completes "Could not …", as in "write s3://models/a". */
  static RuntimeException translate(SdkException failure, String action, S3Location location) {
    String server = location.endpoint().map(Object::toString).orElse("Amazon S3");
    String start = "Could not " + action + ": ";
    if (Thread.currentThread().isInterrupted()) {
      return new StoreException(start + "interrupted.", failure);
    }
    if (status(failure) == 507 || code(failure).endsWith("QuotaExceeded")) {
      return new StoreFullException(
          start + "the store is full. " + server + " has no space left for the bucket.", failure);
    }
    if (failure instanceof RoleCredentials.UnavailableException) {
      return isTransient(failure)
          ? new StoreException(start + failure.getMessage(), failure)
          : new StoreConfigurationException(start + failure.getMessage(), failure);
    }
    String fix = misconfiguration(failure, server, location);
    if (!fix.isEmpty()) {
      return new StoreConfigurationException(start + fix, failure);
    }
    if (failure instanceof AwsServiceException answer) {
      return new StoreException(start + server + " answered " + describe(answer), failure);
    }
    Throwable cause = Objects.requireNonNullElse(failure.getCause(), failure);
    return new StoreException(
        start + "no answer from " + server + " (" + cause.getMessage() + ").", failure);
  }

  private static String misconfiguration(SdkException failure, String server, S3Location location) {
    if (String.valueOf(failure.getMessage()).startsWith("Unable to load credentials")) {
      return "found no credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE. The AWS SDK says: "
          + String.valueOf(failure.getMessage()).replaceFirst("(?s).*?\\) : ", "");
    }
    return switch (code(failure)) {
      case "InvalidAccessKeyId" ->
          server + " does not know the access key. Check the credentials (AWS_ACCESS_KEY_ID).";
      case "SignatureDoesNotMatch" ->
          server + " rejected the secret key. Check the credentials (AWS_SECRET_ACCESS_KEY).";
      case "ExpiredToken", "InvalidToken", "InvalidTokenId" ->
          "the session token is expired or wrong. Renew the credentials (AWS_SESSION_TOKEN).";
      case "AccessDenied" ->
          "access denied. The credentials need permission to list, read, write and delete under "
              + location.url();
      case "NoSuchBucket" ->
          "%s has no bucket named %s. Create it, or use createBucket(true)."
              .formatted(server, location.bucket());
      case "PermanentRedirect", "AuthorizationHeaderMalformed", "InvalidRegion" ->
          "the bucket is not in the region %s. Set the region (AWS_REGION) to %s."
              .formatted(location.region(), bucketRegion(failure));
      case "RequestTimeTooSkewed" -> "this machine's clock is too far from that of " + server + ".";
      default -> "";
    };
  }

  private static String bucketRegion(SdkException failure) {
    return ((AwsServiceException) failure)
        .awsErrorDetails()
        .sdkHttpResponse()
        .firstMatchingHeader("x-amz-bucket-region")
        .orElse("the bucket's");
  }

  private static String describe(AwsServiceException answer) {
    return code(answer).isEmpty()
        ? answer.statusCode() + "."
        : "%d %s: %s"
            .formatted(answer.statusCode(), code(answer), answer.awsErrorDetails().errorMessage());
  }
}
