package dev.modelberth.pipeline.internal;

/** Unwinds a stage that does not apply. Its message is the reason. */
final class Skip extends RuntimeException {
  private final String reason;

  Skip(String reason) {
    super(reason, null, false, false);
    this.reason = reason;
  }

  String reason() {
    return reason;
  }
}
