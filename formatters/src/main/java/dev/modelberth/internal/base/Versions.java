package dev.modelberth.internal.base;

import java.util.function.Function;

/** The rule of every stored format: what a newer release wrote is refused by name. */
public final class Versions {
  private Versions() {}

  /** Takes what an error is to call the data, at the start of a sentence. */
  public static void require(String name, int found, int known) {
    require(name, found, known, IllegalArgumentException::new);
  }

  public static void require(
      String name, int found, int known, Function<String, RuntimeException> refusal) {
    if (found < 1) {
      throw refusal.apply(name + " has no version, so Modelberth did not write it.");
    }
    if (found > known) {
      throw refusal.apply(
          "%s has version %s, and this Modelberth reads up to version %s. Upgrade Modelberth."
              .formatted(name, found, known));
    }
  }
}
