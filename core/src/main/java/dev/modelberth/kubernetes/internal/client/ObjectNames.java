package dev.modelberth.kubernetes.internal.client;

import dev.modelberth.internal.Digests;
import dev.modelberth.kubernetes.ClusterSetupException;
import java.util.Locale;
import java.util.regex.Pattern;

/** Turns the host's names into ones that Kubernetes takes. */
public final class ObjectNames {
  public static final int MAX_LENGTH = 63;

  private static final Pattern NAMESPACE = Pattern.compile("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?");
  private static final Pattern LABEL_VALUE =
      Pattern.compile("[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?");

  private ObjectNames() {}

  /** {@code acme-pony_v4} becomes {@code acme-pony-v4}. The length is the caller's to check. */
  public static String object(String name) {
    String plain =
        name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "-").replaceAll("^-+|-+$", "");
    if (plain.isEmpty()) {
      throw new ClusterSetupException(
          "'"
              + name
              + "' can't name a Kubernetes object: it needs a letter from a to z or a digit.");
    }
    // KServe, and the Services behind it, want a letter first.
    return Character.isDigit(plain.charAt(0)) ? "m" + plain : plain;
  }

  /** The text itself where it is a valid label value, and otherwise its hash. */
  public static String labelValue(String text) {
    return LABEL_VALUE.matcher(text).matches() ? text : hash(text);
  }

  public static String checkNamespace(String namespace) {
    if (!NAMESPACE.matcher(namespace).matches()) {
      throw new ClusterSetupException(
          "'%s' is not a namespace's name: use up to 63 lower-case letters, digits and hyphens."
              .formatted(namespace));
    }
    return namespace;
  }

  public static String hash(String text) {
    return Digests.sha256(text).substring(0, 24);
  }
}
