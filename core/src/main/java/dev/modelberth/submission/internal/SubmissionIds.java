package dev.modelberth.submission.internal;

import dev.modelberth.internal.Digests;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Makes ids such as {@code tavern-capitanito-53-1600_v22}. */
public final class SubmissionIds {
  private static final int MAX_LENGTH = 32;
  private static final int HASH_DIGITS = 5;

  private SubmissionIds() {}

  /** The name whose versions are counted: lower-case letters, digits and single hyphens. */
  public static String nameOf(String repository) {
    List<String> parts =
        Stream.of(repository.split("[/\\\\]", -1)).filter(part -> !part.isBlank()).toList();
    // A repository has at most two parts, and all but the last of a longer path say nothing.
    boolean path = parts.size() > 2 || repository.startsWith("/") || repository.startsWith(".");
    String chosen = path && !parts.isEmpty() ? parts.get(parts.size() - 1) : repository;
    String name =
        chosen.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-").replaceAll("^-|-$", "");
    return name.isEmpty() ? "model" : name;
  }

  /** The id of a version. A name that does not fit is cut, and ends in a hash of the whole. */
  public static String of(String name, long version) {
    String suffix = "_v" + version;
    if (name.length() + suffix.length() <= MAX_LENGTH) {
      return name + suffix;
    }
    long hash = Long.parseLong(Digests.sha256(name).substring(0, 12), 16);
    String tail = String.format(Locale.ROOT, "_%0" + HASH_DIGITS + "d%s", hash % 100_000, suffix);
    return name.substring(0, MAX_LENGTH - tail.length()) + tail;
  }
}
