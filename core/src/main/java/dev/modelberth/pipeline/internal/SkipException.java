package dev.modelberth.pipeline.internal;

/** Unwinds a stage that does not apply. Its message is the reason. */
final class SkipException extends RuntimeException {
  private final String reason;

  SkipException(String reason) {
    super(reason, null, false, false);
    this.reason = reason;
  }

  String reason() {
    return reason;
  }
}
