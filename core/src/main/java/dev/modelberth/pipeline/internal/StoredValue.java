package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.Codec;
import dev.modelberth.pipeline.StageKey;
import java.util.Optional;

/** A result as the journal keeps it. */
public record StoredValue(String key, int version, String text) {
  public static <T> StoredValue of(StageKey<T> key, T value) {
    Codec<T> codec =
        key.codec().orElseThrow(() -> new IllegalArgumentException(key + " is an unstored key."));
    return new StoredValue(key.name(), key.version(), codec.encode(value));
  }

  /** Reads the value. */
  public <T> T as(StageKey<T> wanted) {
    Optional<Codec<T>> codec = wanted.codec();
    if (codec.isEmpty() || wanted.version() != version) {
      throw new IllegalStateException(
          "%s was stored at version %d, and can't be read as %s.".formatted(key, version, wanted));
    }
    return codec.get().decode(text);
  }
}
