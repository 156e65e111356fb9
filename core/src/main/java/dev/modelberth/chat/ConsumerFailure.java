package dev.modelberth.chat;

import java.util.function.Consumer;

/** Carries what a host's consumer threw past the code that handles a model's failures. */
final class ConsumerFailure extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final RuntimeException original;

  private ConsumerFailure(RuntimeException original) {
    super(original);
    this.original = original;
  }

  static void deliver(String piece, Consumer<String> consumer) {
    try {
      consumer.accept(piece);
    } catch (RuntimeException e) {
      throw new ConsumerFailure(e);
    }
  }

  RuntimeException original() {
    return original;
  }
}
