package dev.modelberth.source;

import dev.modelberth.internal.base.TextFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import okhttp3.HttpUrl;
import okhttp3.OkHttpClient;
import org.jspecify.annotations.Nullable;

/**
 * Models on the Hugging Face Hub or a mirror of it. Nothing is kept on disk.
 *
 * <p>A revision is pinned to its commit when it is resolved. A read that breaks or stalls goes on
 * from the byte that it reached, and a rate limit is waited out. The token is sent to the endpoint
 * alone, never to a host that it redirects to. Interrupting a thread ends its read.
 */
public final class HubSource implements ModelSource {
  private static final String NAME = "(\\w[\\w.-]{0,95}/)?\\w[\\w.-]{0,95}";

  private final HubClient client;

  private HubSource(HubClient client) {
    this.client = client;
  }

  /** Starts from huggingface.co without a token. See {@link Builder#environment}. */
  public static Builder builder() {
    return new Builder();
  }

  static boolean isRepositoryName(String name) {
    return name.matches(NAME) && !name.contains("..");
  }

  @Override
  public ModelSnapshot resolve(String repository, @Nullable String revision) {
    if (!isRepositoryName(repository)) {
      throw new ModelNotFoundException(
          "\"" + repository + "\" is not the name of a Hub repository, such as owner/model.");
    }
    if (revision != null && revision.matches("\\s*|\\.\\.?")) {
      throw new ModelNotFoundException("\"" + revision + "\" is not a branch, tag or commit.");
    }
    return HubListing.resolve(client, repository, revision == null ? "main" : revision);
  }

  @Override
  public boolean exists(String repository) {
    return isRepositoryName(repository) && ModelSource.super.exists(repository);
  }

  /** Ends reads in progress, and closes the connections unless the client is the host's. */
  @Override
  public void close() {
    client.close();
  }

  /** Options of a Hub source. Not thread-safe. */
  public static final class Builder {
    private HttpUrl endpoint = HttpUrl.get("https://huggingface.co");
    private @Nullable HubToken token;
    private HubProxies proxies = HubProxies.NONE;
    private @Nullable OkHttpClient http;
    private int attempts = 6;
    private Duration firstWait = Duration.ofMillis(250);
    private Duration stallTimeout = Duration.ofSeconds(30);

    private Builder() {}

    /**
     * Takes what is set of the Hub's usual variables: HF_ENDPOINT; the token from HF_TOKEN,
     * HUGGING_FACE_HUB_TOKEN, or the file at HF_TOKEN_PATH or in HF_HOME; and HTTPS_PROXY,
     * HTTP_PROXY, ALL_PROXY and NO_PROXY.
     */
    public Builder environment(Map<String, String> variables) {
      variable(variables, "HF_ENDPOINT").ifPresent(this::endpoint);
      Stream.of("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN")
          .flatMap(name -> variable(variables, name).map(it -> new HubToken(it, name)).stream())
          .findFirst()
          .or(() -> tokenFile(variables).flatMap(Builder::readToken))
          .ifPresent(found -> token = found);
      proxies = new HubProxies(variables);
      return this;
    }

    /** The address of the Hub or a mirror, with any path that comes before "/api". */
    public Builder endpoint(String url) {
      HttpUrl parsed = HttpUrl.parse(url.strip());
      if (parsed == null) {
        throw new IllegalArgumentException(
            "The Hub's endpoint must be an http or https URL, and is \"" + url + "\".");
      }
      this.endpoint = parsed;
      return this;
    }

    /** An access token, for private and gated repositories and a higher rate limit. */
    public Builder token(String token) {
      this.token = new HubToken(token, "HubSource.Builder.token");
      return this;
    }

    /**
     * How often a request is tried in a row without progress, and the first wait between two tries,
     * which then doubles. The defaults are 6 and 250 ms.
     */
    public Builder attempts(int attempts, Duration firstWait) {
      if (attempts < 1 || firstWait.isNegative()) {
        throw new IllegalArgumentException("Retries need an attempt and a wait of zero or more.");
      }
      this.attempts = attempts;
      this.firstWait = firstWait;
      return this;
    }

    /** How long the server may send nothing before the request is made again. 30 s by default. */
    public Builder stallTimeout(Duration timeout) {
      if (timeout.toMillis() < 1) {
        throw new IllegalArgumentException("The stall timeout must be at least 1 ms.");
      }
      this.stallTimeout = timeout;
      return this;
    }

    /** The host's own client, with its proxy and certificates. It is never closed. */
    public Builder client(OkHttpClient client) {
      this.http = client;
      return this;
    }

    public HubSource build() {
      return new HubSource(
          new HubClient(
              endpoint, token, proxies, http, stallTimeout, new HubRetries(attempts, firstWait)));
    }

    private static Optional<String> variable(Map<String, String> variables, String name) {
      return Optional.ofNullable(variables.get(name)).filter(value -> !value.isBlank());
    }

    private static Optional<Path> tokenFile(Map<String, String> variables) {
      return Stream.of(
              variable(variables, "HF_TOKEN_PATH").map(Path::of),
              variable(variables, "HF_HOME").map(it -> Path.of(it, "token")),
              variable(variables, "XDG_CACHE_HOME").map(it -> Path.of(it, "huggingface/token")),
              variable(variables, "HOME")
                  .or(() -> variable(variables, "USERPROFILE"))
                  .map(it -> Path.of(it, ".cache/huggingface/token")))
          .flatMap(Optional::stream)
          .findFirst();
    }

    private static Optional<HubToken> readToken(Path file) {
      if (!Files.isRegularFile(file)) {
        return Optional.empty();
      }
      return Optional.of(TextFiles.read(file, 1 << 16))
          .filter(token -> !token.isBlank())
          .map(token -> new HubToken(token, file.toString()));
    }
  }
}
