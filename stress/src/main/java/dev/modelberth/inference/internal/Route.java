package dev.modelberth.inference.internal;

import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import java.net.URI;
import okhttp3.Headers;
import okhttp3.HttpUrl;

/** An address with its headers, the secret among them, ready for any number of requests. */
public final class Route {
  private static final int MAX_MESSAGE = 500;

  final HttpUrl url;
  final Headers headers;
  private final String secret;

  Route(Endpoint endpoint, URI address, Credentials credentials) {
    url = HttpUrl.get(address.toString());
    secret = endpoint.credential().map(name -> secret(name, endpoint, credentials)).orElse("");
    // A proxy that compresses holds tokens back until it has a block of them.
    Headers.Builder all =
        new Headers.Builder().set("Accept-Encoding", "identity").set("User-Agent", "modelberth");
    endpoint.headers().forEach(all::set);
    if (!secret.isEmpty()) {
      endpoint
          .credentialHeader()
          .ifPresentOrElse(
              name -> all.set(name, secret), () -> all.set("Authorization", "Bearer " + secret));
    }
    headers = all.build();
  }

  /** One short line about this address that is safe to print, whatever the server put in it. */
  String sentence(String predicate) {
    String hidden = secret.isEmpty() ? predicate : predicate.replace(secret, "[secret]");
    String line = hidden.replaceAll("[\\s\\p{Cc}\\p{Cf}]+", " ").strip();
    if (line.length() > MAX_MESSAGE) {
      line = line.substring(0, line.offsetByCodePoints(MAX_MESSAGE, -1)) + "...";
    }
    return url + " " + line + (line.endsWith(".") ? "" : ".");
  }

  private static String secret(String name, Endpoint endpoint, Credentials credentials) {
    String secret = credentials.find(name).orElse("").strip();
    if (secret.isEmpty()) {
      throw new IllegalArgumentException(
          "The credential " + name + " is not set, and " + endpoint + " needs it.");
    }
    if (!secret.chars().allMatch(c -> c >= ' ' && c <= '~')) {
      throw new IllegalArgumentException("The credential " + name + " is not one line of ASCII.");
    }
    return secret;
  }
}
