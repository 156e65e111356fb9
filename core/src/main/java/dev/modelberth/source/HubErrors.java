package dev.modelberth.source;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import okhttp3.Response;

/** Turns the Hub's refusals into exceptions that say what to do. */
final class HubErrors {
  /** The Hub counts requests in windows of five minutes. */
  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(6);

  private static final Pattern SECONDS_TO_RESET = Pattern.compile("\\bt=(\\d{1,9})\\b");
  private static final Pattern ABOUT_CREDENTIALS =
      Pattern.compile("(?i)token|credential|expired|password");
  private static final int MAX_REASON_BYTES = 300;

  private final HubClient client;
  private final String repository;
  private final String revision;

  HubErrors(HubClient client, String repository, String revision) {
    this.client = client;
    this.repository = repository;
    this.revision = revision;
  }

  /** Whether a mirror doesn't offer this kind of request, which says nothing of the repository. */
  static boolean isUnsupported(Response response) {
    int status = response.code();
    return (status == 404 || status == 405 || status == 501) && code(response).isEmpty();
  }

  private static String code(Response response) {
    String code = response.header("X-Error-Code");
    return code == null ? "" : code;
  }

  /**
   * Returns if the answer is not an error, and else closes it.
   *
   * @throws IOException if trying again may help
   */
  Response check(Response response) throws IOException {
    if (response.isSuccessful() || response.header("X-Linked-Size") != null) {
      return response;
    }
    String reason;
    try (response) {
      reason = reason(response);
    }
    int status = response.code();
    String answer = response.request().url().host() + " answered " + status + reason;
    if (status == 429 || status == 408 || status >= 500) {
      throw later(response, status == 429 ? "the rate limit is reached: " + answer : answer);
    }
    if (status != 407 && code(response).isEmpty() && !client.isOwn(response.request().url())) {
      throw new IOException(answer); // A signed address may have expired.
    }
    throw refusal(response, reason, answer);
  }

  private RuntimeException refusal(Response response, String reason, String answer) {
    int status = response.code();
    String code = code(response);
    String where = repository + " on " + client.host();
    Optional<HubToken> token = client.token();
    if (status == 401 && token.isPresent() && blamesTheToken(code, reason)) {
      return new ModelAccessException(
          "%s refused %s%s. It may have expired or been revoked: replace it."
              .formatted(client.host(), token.get(), reason.replace(token.get().secret(), "…")));
    }
    if (code.equals("GatedRepo")) {
      return new ModelAccessException(
          where
              + " is gated. Request access on its page, "
              + token
                  .map(it -> "with the account that " + it + " belongs to.")
                  .orElse("and set HF_TOKEN."));
    }
    if (code.equals("RevisionNotFound")) {
      return new ModelNotFoundException(where + " has no revision \"" + revision + "\".");
    }
    if (status == 407) {
      return new ModelAccessException(
          "The proxy for "
              + client.host()
              + " wants a password. Check HTTP_PROXY, as in http://user:password@proxy:3128.");
    }
    if (code.equals("RepoNotFound") || status == 401) {
      return notFound();
    }
    if (status == 404) {
      String name = response.request().url().encodedPath().replaceFirst(".*/", "");
      return new InvalidModelException(where + " has no " + name + ".");
    }
    if (status == 403) {
      return new ModelAccessException(
          "Access to %s was refused (403%s). It may be gated, private or missing there."
              .formatted(where, reason));
    }
    return new ModelReadException("Could not read " + repository + ": " + answer + ".");
  }

  /**
   * To a token that it accepts, the Hub answers 403 or 404. A mirror may answer 401 for every
   * repository that it lacks, and then says nothing of credentials.
   */
  private static boolean blamesTheToken(String code, String reason) {
    return !code.equals("RepoNotFound") || ABOUT_CREDENTIALS.matcher(reason).find();
  }

  ModelNotFoundException notFound() {
    return new ModelNotFoundException(
        "%s was not found on %s. Check the name, or %s if it is private."
            .formatted(
                repository,
                client.host(),
                client.token().map(token -> "the rights of " + token).orElse("set HF_TOKEN")));
  }

  private IOException later(Response response, String message) {
    Duration pause = pause(response);
    if (pause.compareTo(LONGEST_PAUSE) > 0) {
      throw new ModelReadException(
          "Could not read %s: %s, and asks to wait %d s."
              .formatted(repository, message, pause.toSeconds()));
    }
    return new HubRetries.TryLater(message, pause);
  }

  private static Duration pause(Response response) {
    Matcher reset = SECONDS_TO_RESET.matcher(String.valueOf(response.header("RateLimit")));
    if (response.code() == 429 && reset.find()) {
      return Duration.ofSeconds(Long.parseLong(reset.group(1)));
    }
    String after = response.header("Retry-After");
    if (after != null && after.matches("\\d{1,9}")) {
      return Duration.ofSeconds(Long.parseLong(after));
    }
    Instant date = response.headers().getInstant("Retry-After");
    return date == null ? Duration.ZERO : Duration.between(Instant.now(), date);
  }

  /** The server's own words after a colon, or nothing. A page of HTML or XML is left out. */
  private static String reason(Response response) throws IOException {
    String header = response.header("X-Error-Message");
    String text = header == null ? response.peekBody(MAX_REASON_BYTES).string() : header;
    text = text.replaceAll("[\\s\\p{Cntrl}]+", " ").strip().replaceFirst("\\.$", "");
    return text.isEmpty() || text.startsWith("<") ? "" : ": " + text;
  }
}
