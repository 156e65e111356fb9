package dev.modelberth;

/** Fewer than two chat models are in service, so there can be no battle for now. */
public final class NoOpponentException extends IllegalStateException {
  NoOpponentException(int available) {
    super("A battle needs two deployed chat models that answer, and there are " + available + ".");
  }
}
