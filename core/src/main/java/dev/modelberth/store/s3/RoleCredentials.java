package dev.modelberth.store.s3;

import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.ProfileCredentialsProvider;
import software.amazon.awssdk.auth.credentials.WebIdentityTokenFileCredentialsProvider;
import software.amazon.awssdk.core.SdkSystemSetting;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.profiles.Profile;
import software.amazon.awssdk.profiles.ProfileFile;
import software.amazon.awssdk.profiles.ProfileFileSystemSetting;
import software.amazon.awssdk.utils.SdkAutoCloseable;

/**
 * Credentials that are fetched for a role: by a pod's web identity, or as a profile describes.
 *
 * <p>When such a source fails, the SDK's default chain drops the cause and goes on, in the end to
 * the node's own role. Like the AWS CLI, this takes the source that is set up, and fails with it.
 *
 * @param source completes "could not get credentials from"
 */
record RoleCredentials<P extends AwsCredentialsProvider & SdkAutoCloseable>(
    String source, P provider) implements AwsCredentialsProvider, SdkAutoCloseable {

  /** Sets a failure of STS or SSO apart from one of S3, which uses the same error codes. */
  static final class UnavailableException extends SdkClientException {
    private UnavailableException(String source, RuntimeException cause) {
      super(
          SdkClientException.builder()
              .message("got no credentials from " + source + ": " + cause.getMessage())
              .cause(cause));
    }
  }

  /** Empty if no role is set up. */
  static Optional<AwsCredentialsProvider> find(Function<String, Optional<String>> variables) {
    Optional<String> role = variables.apply("AWS_ROLE_ARN");
    Optional<String> token = variables.apply("AWS_WEB_IDENTITY_TOKEN_FILE");
    if (role.isPresent() && token.isPresent()) {
      return Optional.of(
          new RoleCredentials<>(
              "the role " + role.get() + " (AWS_ROLE_ARN) with the token in " + token.get(),
              WebIdentityTokenFileCredentialsProvider.builder()
                  .roleArn(role.get())
                  .webIdentityTokenFile(Path.of(token.get()))
                  .build()));
    }
    // What this process itself was given comes before any profile, and the SDK's chain finds it.
    if (SdkSystemSetting.AWS_ACCESS_KEY_ID.getStringValue().isPresent()
        || SdkSystemSetting.AWS_WEB_IDENTITY_TOKEN_FILE.getStringValue().isPresent()) {
      return Optional.empty();
    }
    String name =
        variables
            .apply("AWS_PROFILE")
            .orElseGet(ProfileFileSystemSetting.AWS_PROFILE::getStringValueOrThrow);
    return ProfileFile.defaultProfileFile()
        .profile(name)
        .filter(RoleCredentials::fetchesCredentials)
        .map(
            profile ->
                new RoleCredentials<>(
                    "the AWS profile " + name, ProfileCredentialsProvider.create(name)));
  }

  private static boolean fetchesCredentials(Profile profile) {
    return Stream.of("role_arn", "sso_account_id", "login_session", "credential_process")
        .anyMatch(profile.properties()::containsKey);
  }

  @Override
  public AwsCredentials resolveCredentials() {
    try {
      return provider.resolveCredentials();
    } catch (RuntimeException e) {
      throw new UnavailableException(source, e);
    }
  }

  @Override
  public void close() {
    provider.close();
  }
}
