package dev.modelberth.inference;

import java.util.Optional;

/**
 * Turns the name of a credential into its secret, so that an {@link Endpoint} can be stored and
 * logged. It is asked for each call, from any thread, so a secret may be rotated.
 */
@FunctionalInterface
public interface Credentials {
  /** Returns the secret with this name, if there is one. */
  Optional<String> find(String name);

  /** Takes a name as that of an environment variable. This is the default everywhere. */
  static Credentials environment() {
    return name -> Optional.ofNullable(System.getenv(name));
  }
}
