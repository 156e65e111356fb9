package dev.modelberth.source;

/** There is no such folder, repository or revision. The Hub says the same of a private one. */
public final class ModelNotFoundException extends IllegalArgumentException {
  public ModelNotFoundException(String message) {
    super(message);
  }
}
