package dev.modelberth.inference;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.modelberth.inference.internal.Json;
import java.net.URI;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import okhttp3.HttpUrl;
import org.jspecify.annotations.Nullable;

/**
 * Where a model is served. It is immutable and safe to store or log: it holds the name of its
 * credential, never the secret.
 */
public final class Endpoint {
  private static final int VERSION = 2;
  private static final Pattern HEADER_NAME = Pattern.compile("[A-Za-z0-9!#$%&'*+.^_`|~-]+");
  private static final Pattern HEADER_VALUE = Pattern.compile("[\\t\\x20-\\x7e]*");
  private static final Pattern PATH = Pattern.compile("(/[A-Za-z0-9._~:@%-]+)*");
  private static final Set<String> SECRET_HEADERS =
      Set.of("authorization", "proxy-authorization", "api-key", "x-api-key");

  private final URI url;
  private final String model;
  private final Dialect dialect;
  private final String pathPrefix;
  private final Map<String, String> headers;
  private final Map<String, String> fields;
  private final @Nullable String credential;
  private final @Nullable String credentialHeader;

  private Endpoint(Builder builder) {
    url = builder.url;
    model = builder.model;
    dialect = builder.dialect;
    pathPrefix = builder.pathPrefix;
    headers = Collections.unmodifiableMap(new TreeMap<>(builder.headers));
    fields = Collections.unmodifiableMap(new TreeMap<>(builder.fields));
    credential = builder.credential;
    credentialHeader = builder.credentialHeader;
  }

  /** An endpoint in the {@link Dialect#OPENAI} dialect, with no credential. */
  public static Endpoint of(String url, String model) {
    return builder(url, model).build();
  }

  /**
   * Starts an endpoint.
   *
   * @param url the server's base, such as {@code http://localhost:8000}. A final {@code /v1},
   *     {@code /v1/completions} or {@code /v1/chat/completions} is dropped.
   * @param model the name that the server knows the model by
   * @throws IllegalArgumentException if the URL is not HTTP, or holds a password or a query
   */
  public static Builder builder(String url, String model) {
    return new Builder(base(url), model);
  }

  /** Reads what {@link #toJson} wrote. */
  public static Endpoint parse(String json) {
    JsonNode node = Json.readVersioned(json, "endpoint", VERSION);
    Builder builder =
        builder(node.path("url").asText(), node.path("model").asText())
            .dialect(Json.constant(Dialect.class, node.path("dialect").asText("openai")))
            .pathPrefix(node.path("path_prefix").asText(""));
    node.path("headers")
        .properties()
        .forEach(h -> builder.header(h.getKey(), h.getValue().asText()));
    node.path("fields")
        .properties()
        .forEach(f -> builder.field(f.getKey(), f.getValue().toString()));
    builder.credential = node.path("credential").textValue();
    if (node.hasNonNull("credential_header")) {
      builder.credentialHeader = headerName(node.path("credential_header").asText());
    }
    return builder.build();
  }

  /** The server's base, with no final slash. */
  public URI url() {
    return url;
  }

  public String model() {
    return model;
  }

  public Dialect dialect() {
    return dialect;
  }

  /** What comes between the base and {@code /v1}: empty, or a path such as {@code /openai}. */
  public String pathPrefix() {
    return pathPrefix;
  }

  /** The headers of every request, by lower-case name. */
  public Map<String, String> headers() {
    return headers;
  }

  /** What is added to the body of every request for a completion: JSON values by name. */
  public Map<String, String> fields() {
    return fields;
  }

  /** The name that {@link Credentials} are asked for. */
  public Optional<String> credential() {
    return Optional.ofNullable(credential);
  }

  /** The header that carries the bare secret. If empty, the secret is sent as a bearer token. */
  public Optional<String> credentialHeader() {
    return Optional.ofNullable(credentialHeader);
  }

  /** The address of a route such as {@code /v1/completions}, under the path prefix. */
  public URI resolve(String route) {
    return URI.create(url + pathPrefix + route);
  }

  public Builder toBuilder() {
    Builder builder = new Builder(url, model).dialect(dialect).pathPrefix(pathPrefix);
    builder.headers.putAll(headers);
    builder.fields.putAll(fields);
    builder.credential = credential;
    builder.credentialHeader = credentialHeader;
    return builder;
  }

  /** One line of versioned JSON. */
  public String toJson() {
    ObjectNode node =
        Json.object()
            // A reader that knows no fields would call another model, so it must refuse them.
            .put("version", fields.isEmpty() ? 1 : VERSION)
            .put("url", url.toString())
            .put("model", model)
            .put("dialect", Json.name(dialect))
            .put("path_prefix", pathPrefix)
            .put("credential", credential)
            .put("credential_header", credentialHeader);
    headers.forEach(node.putObject("headers")::put);
    fields.forEach(
        (name, json) -> node.withObjectProperty("fields").putRawValue(name, new RawValue(json)));
    return node.toString();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Endpoint that
        && url.equals(that.url)
        && model.equals(that.model)
        && dialect == that.dialect
        && pathPrefix.equals(that.pathPrefix)
        && headers.equals(that.headers)
        && fields.equals(that.fields)
        && Objects.equals(credential, that.credential)
        && Objects.equals(credentialHeader, that.credentialHeader);
  }

  @Override
  public int hashCode() {
    return Objects.hash(
        url, model, dialect, pathPrefix, headers, fields, credential, credentialHeader);
  }

  @Override
  public String toString() {
    return model + " at " + url + pathPrefix;
  }

  private static URI base(String text) {
    HttpUrl url = HttpUrl.parse(text.strip());
    if (url == null) {
      throw new IllegalArgumentException(
          "'"
              + text.replaceAll("[^/]*@|\\?.*", "")
              + "' is not an HTTP URL. Write it as http://localhost:8000.");
    }
    if (!url.username().isEmpty() || !url.password().isEmpty() || url.query() != null) {
      throw new IllegalArgumentException(
          "The URL of "
              + url.host()
              + " holds a user, a password or a query. An endpoint is stored"
              + " and logged, so give its base alone, and name a credential.");
    }
    String whole = url.newBuilder().fragment(null).build().uri().toString();
    int path = whole.indexOf('/', url.scheme().length() + "://".length());
    return URI.create(
        whole.substring(0, path)
            + whole.substring(path).replaceFirst("(/v1(/chat)?/completions|/v1)?/*$", ""));
  }

  private static String headerName(String name) {
    if (!HEADER_NAME.matcher(name).matches()) {
      throw new IllegalArgumentException("'" + name + "' is not the name of an HTTP header.");
    }
    return name.toLowerCase(Locale.ROOT);
  }

  /** Builds an {@link Endpoint}. Each method refuses a bad value at once. */
  public static final class Builder {
    private final URI url;
    private String model;
    private final Map<String, String> headers = new TreeMap<>();
    private final Map<String, String> fields = new TreeMap<>();
    private Dialect dialect = Dialect.OPENAI;
    private String pathPrefix = "";
    private @Nullable String credential;
    private @Nullable String credentialHeader;

    private Builder(URI url, String model) {
      this.url = url;
      this.model = requireName(model);
    }

    /** Names another model of the same server. */
    public Builder model(String model) {
      this.model = requireName(model);
      return this;
    }

    private String requireName(String model) {
      if (model.isBlank()) {
        throw new IllegalArgumentException("The endpoint at " + url + " needs a model name.");
      }
      return model;
    }

    /** The default is {@link Dialect#OPENAI}. */
    public Builder dialect(Dialect dialect) {
      this.dialect = Objects.requireNonNull(dialect);
      return this;
    }

    /** Puts a path before {@code /v1}. KServe serves OpenAI's routes under {@code /openai}. */
    public Builder pathPrefix(String prefix) {
      String path = ("/" + prefix + "/").replaceAll("/+", "/").replaceFirst("/$", "");
      if (!PATH.matcher(path).matches()) {
        throw new IllegalArgumentException("'" + prefix + "' is not a path such as /openai.");
      }
      pathPrefix = path;
      return this;
    }

    /** Sends a header with every request. It is stored with the endpoint, so it is no secret. */
    public Builder header(String name, String value) {
      String key = headerName(name);
      if (SECRET_HEADERS.contains(key)) {
        throw new IllegalArgumentException(
            "The "
                + name
                + " header holds a secret, and an endpoint's headers are stored."
                + " Name a credential instead.");
      }
      if (!HEADER_VALUE.matcher(value).matches()) {
        throw new IllegalArgumentException("The " + name + " header must be one line of ASCII.");
      }
      headers.put(key, value.strip());
      return this;
    }

    /**
     * Adds a field to the body of every request for a completion, such as llama-server's {@code
     * lora}. It is for fields that the client does not write itself.
     *
     * @param json one JSON value
     */
    public Builder field(String name, String json) {
      JsonNode holder = Json.readObject("{\"value\":" + json + "}", "field " + name);
      fields.put(name, holder.required("value").toString());
      return this;
    }

    /** Names the secret to send as a bearer token: by default, an environment variable. */
    public Builder credential(String name) {
      credential = Objects.requireNonNull(name);
      credentialHeader = null;
      return this;
    }

    /** Names the secret to send as the whole value of a header, such as {@code x-api-key}. */
    public Builder credential(String name, String header) {
      credential = Objects.requireNonNull(name);
      credentialHeader = headerName(header);
      return this;
    }

    public Endpoint build() {
      return new Endpoint(this);
    }
  }
}
