package dev.modelberth.pipeline;

import java.util.function.Function;

/**
 * Turns a stage's result into the text that the journal stores, and back. The text must hold no
 * secret.
 */
public interface Codec<T> {
  /** Returns text from which {@link #decode} makes an equal value, in any process. */
  String encode(T value);

  /** Reads what {@link #encode} wrote. */
  T decode(String text);

  /** Returns a codec of two functions. */
  static <T> Codec<T> of(Function<T, String> encoder, Function<String, T> decoder) {
    return new Codec<>() {
      @Override
      public String encode(T value) {
        return encoder.apply(value);
      }

      @Override
      public T decode(String text) {
        return decoder.apply(text);
      }
    };
  }
}
