package dev.modelberth.pipeline;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Names a typed value that stages pass on. The journal stores the name, the version and text, never
 * a class name, so classes can move and be renamed. Keys are immutable, and equal when their names
 * are.
 */
public final class StageKey<T> {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][\\w.-]{0,99}");

  private final String name;
  private final int version;
  private final @Nullable Codec<T> codec;

  private StageKey(String name, int version, @Nullable Codec<T> codec) {
    if (!NAME.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "'"
              + name
              + "' can't name a key. Use up to 100 letters, digits, dots, hyphens and underscores, as in acme.tone.");
    }
    this.name = name;
    this.version = version;
    this.codec = codec;
  }

  /**
   * Returns a key for a plain value: a string, number, boolean, enum, {@code Duration}, {@code
   * Instant}, {@code URI} or {@code UUID}, or a record of those and of lists, sets and string-keyed
   * maps of them.
   *
   * @throws IllegalArgumentException if the type is any other
   */
  public static <T> StageKey<T> of(String name, Class<T> type) {
    return of(name, new PlainCodec<>(name, type));
  }

  /** Returns a key for values that the codec stores. */
  public static <T> StageKey<T> of(String name, Codec<T> codec) {
    return new StageKey<>(name, 1, requireNonNull(codec));
  }

  /**
   * Returns a key for a value that lives in memory alone, such as a fact that a stage {@linkplain
   * PlanContext#publish publishes} while planning. No stage can produce it.
   */
  public static <T> StageKey<T> unstored(String name) {
    return new StageKey<>(name, 1, null);
  }

  /**
   * Returns this key at another version; the first is 1. Raise it when the stored text changes its
   * meaning. A value is only ever read at the version that wrote it.
   */
  public StageKey<T> withVersion(int version) {
    if (version < 1) {
      throw new IllegalArgumentException(
          "The version of key " + name + " must be at least 1, not " + version + ".");
    }
    return new StageKey<>(name, version, codec);
  }

  /** Returns a key for the same type of value under another name. */
  public StageKey<T> withName(String name) {
    return new StageKey<>(name, version, codec);
  }

  public String name() {
    return name;
  }

  public int version() {
    return version;
  }

  /** The codec, or empty for an {@linkplain #unstored unstored} key. */
  public Optional<Codec<T>> codec() {
    return Optional.ofNullable(codec);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof StageKey<?> key && name.equals(key.name);
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }

  @Override
  public String toString() {
    return version == 1 ? name : name + "@" + version;
  }
}
