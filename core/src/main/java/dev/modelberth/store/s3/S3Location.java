package dev.modelberth.store.s3;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.internal.JsonFormat;
import dev.modelberth.store.StoreConfigurationException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * All that another process needs to open the same {@link S3Store}, except the credentials.
 *
 * @param url {@code s3://bucket/prefix/}; the closing slash is added if it is missing
 * @param endpoint the server, or empty for Amazon's own
 * @param region the region that requests are signed for
 * @param pathStyle whether the bucket goes in the path and not in the host name
 * @param checksums whether uploads carry CRC32 checksums, or else the older Content-MD5
 */
public record S3Location(
    String url, Optional<URI> endpoint, String region, boolean pathStyle, boolean checksums) {

  private static final JsonFormat FORMAT = new JsonFormat("The S3 location", 1);
  private static final String SCHEME = "s3://";
  private static final Pattern URL =
      Pattern.compile("(?i:s3)://([a-z0-9][a-z0-9.-]{1,61}[a-z0-9])(?:/(.{0,512}))?");
  private static final Pattern FOLDER = Pattern.compile("(?!\\.\\.?$)[^\\\\?#\\p{Cntrl}]+");

  /** Refuses a malformed URL, endpoint or region. */
  public S3Location {
    url = normalize(url);
    endpoint.ifPresent(uri -> parseEndpoint(uri.toString()));
    if (!region.matches("[A-Za-z0-9_-]+")) {
      throw new StoreConfigurationException("'" + region + "' is not a region, such as us-east-1.");
    }
  }

  /** Reads what {@link #toJson} wrote. */
  public static S3Location parse(String json) {
    JsonNode node = FORMAT.parse(json);
    return new S3Location(
        node.path("url").asText(),
        Optional.ofNullable(node.path("endpoint").textValue()).map(S3Location::parseEndpoint),
        node.path("region").asText(),
        node.path("path_style").asBoolean(),
        node.path("checksums").asBoolean(true));
  }

  /** The bucket's name. */
  public String bucket() {
    return url.substring(SCHEME.length(), url.indexOf('/', SCHEME.length()));
  }

  /** What every key starts with: empty, or ending in a slash. */
  public String prefix() {
    return url.substring(SCHEME.length() + bucket().length() + 1);
  }

  /** The same store by another address, such as the one that a cluster's pods reach it by. */
  public S3Location withEndpoint(URI other) {
    return new S3Location(url, Optional.of(other), region, pathStyle, checksums);
  }

  /** The location as versioned JSON. */
  public String toJson() {
    return FORMAT
        .start()
        .put("url", url)
        .put("endpoint", endpoint.map(URI::toString).orElse(null))
        .put("region", region)
        .put("path_style", pathStyle)
        .put("checksums", checksums)
        .toString();
  }

  static URI parseEndpoint(String text) {
    if (text.contains("@")) {
      throw new StoreConfigurationException(
          "An S3 endpoint can't hold credentials. Use AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.");
    }
    String problem = "'" + text + "' is not an S3 endpoint, such as http://127.0.0.1:9000.";
    try {
      URI uri = new URI(text);
      if (uri.getHost() == null || !String.valueOf(uri.getScheme()).matches("https?")) {
        throw new StoreConfigurationException(problem);
      }
      return uri;
    } catch (URISyntaxException e) {
      throw new StoreConfigurationException(problem, e);
    }
  }

  private static String normalize(String url) {
    Matcher parts = URL.matcher(url.strip());
    if (!parts.matches()) {
      throw new StoreConfigurationException(
          ("'%s' is not an S3 URL. Use s3://bucket/prefix, where the bucket has 3 to 63 lower-case"
                  + " letters, digits, dots and hyphens.")
              .formatted(url.replaceFirst("//.*@", "//***@")));
    }
    StringBuilder normal = new StringBuilder(SCHEME).append(parts.group(1)).append('/');
    for (String folder : Optional.ofNullable(parts.group(2)).orElse("").split("/", -1)) {
      if (FOLDER.matcher(folder).matches()) {
        normal.append(folder).append('/');
      } else if (!folder.isEmpty()) {
        throw new StoreConfigurationException(
            "'%s' can't be part of the prefix in %s.".formatted(folder, url));
      }
    }
    return normal.toString();
  }
}
